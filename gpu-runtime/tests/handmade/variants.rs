//! A kernel whose variants differ in how many blocks the device holds.

use gpu_abi::manifest::{Image, SmallLaunch, Variant};
use gpu_runtime::ErrorKind::{InvalidInput, Unsupported};
use gpu_runtime::launch::Kernel;
use gpu_runtime::{Device, Grid, Result};

use crate::{assert_fails, kernel, queue};

/// A kernel that synchronises the grid and counts its threads, with a variant for every launch here.
fn with_variant(edit: impl FnOnce(&mut Image, &mut Image)) -> &'static Kernel {
    kernel("red.global.add.u32 [%out], 1;", |manifest| {
        let general = &mut manifest.images[0];
        general.cooperative = true;
        let mut image = general.clone();
        edit(general, &mut image);
        let limits = SmallLaunch { max_blocks: 1 << 20, flat: [false; 2], words: Vec::new() };
        general.narrow = Some(Box::new(Variant { limits, proof: None, image }));
    })
}

#[test]
fn resident_blocks_is_the_limit_whichever_variant_runs() -> Result<()> {
    let gpu = Device::open()?;
    let enlarge = |image: &mut Image| (image.shared.external, image.shared.total) = (40_000, 40_000);
    for kernel in [with_variant(|_, variant| enlarge(variant)), with_variant(|general, _| enlarge(general))] {
        let max_blocks = kernel.resident_blocks(&gpu)?;
        assert_eq!(queue(&gpu, kernel, Grid::blocks(max_blocks))?.to_vec()?, [max_blocks as u32 * 32]);
        assert_fails(
            queue(&gpu, kernel, Grid::blocks(max_blocks + 1)),
            InvalidInput,
            &[&format!("holds {max_blocks};")],
        );
    }
    Ok(())
}

#[test]
fn preloading_loads_every_variant() -> Result<()> {
    let simulator = Device::simulator()?;
    with_variant(|_, _| ()).preload(&simulator)?;
    let broken = with_variant(|_, variant| variant.ptx = "nonsense".into());
    assert_fails(broken.preload(&simulator), Unsupported, &["cannot load kernel `probe`"]);
    Ok(())
}

#[test]
fn a_variant_that_the_driver_compiles_over_budget_is_skipped() -> Result<()> {
    const COUNT: &str = "red.global.add.u32 [%out], 1;";
    // Both indices are known only at run time, so the array stays in local memory.
    const COUNT_TWICE: &str = ".local .align 4 .b32 stack[32]; .reg .b32 at; mov.u32 at, stack;
        mov.u32 %r, %tid.x; mad.lo.u32 %r, %r, 4, at; st.local.u32 [%r], 2;
        mov.u32 %r, %laneid; mad.lo.u32 %r, %r, 4, at; ld.local.u32 %r, [%r]; red.global.add.u32 [%out], %r;";
    let make = || {
        kernel(COUNT, |manifest| {
            manifest.budget.max_local = Some(0);
            let mut image = manifest.images[0].clone();
            image.ptx = image.ptx.replace(COUNT, COUNT_TWICE);
            let limits = SmallLaunch { max_blocks: 1 << 20, flat: [false; 2], words: Vec::new() };
            manifest.images[0].narrow = Some(Box::new(Variant { limits, proof: None, image }));
        })
    };
    let gpu = Device::open()?;
    // The simulator compiles nothing, so it has no reason to reject the variant.
    let expected = if gpu.is_simulator() { 64 } else { 32 };
    assert_eq!(queue(&gpu, make(), Grid::blocks(1))?.to_vec()?, [expected]);
    make().preload(&gpu)
}
