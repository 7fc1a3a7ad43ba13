use gpu_abi::manifest::{Assembled, LaunchSized};
use gpu_model::{Arch, Resources};
use gpu_runtime::ErrorKind::{Budget, Internal, InvalidInput, Unsupported};
use gpu_runtime::launch::{Arguments, Kernel, launch};
use gpu_runtime::{Device, Grid, Result};

use crate::{assert_fails, kernel, queue, queue_on};

const COUNT: &str = "red.global.add.u32 [%out], 1;";

/// The word that a kernel leaves, which must be the same from a launch and from a graph.
fn run(gpu: &Device, kernel: &'static Kernel, grid: Grid) -> Result<u32> {
    let launched = queue(gpu, kernel, grid)?.to_vec()?;
    let mut replayed = gpu.zeros(1)?;
    gpu.capture(|graph| replayed.copy_from_on(graph, &queue_on(gpu, graph, kernel, grid)?))?.replay(gpu)?;
    assert_eq!(replayed.to_vec()?, launched);
    Ok(launched[0])
}

#[test]
fn ptx_serves_when_the_driver_refuses_the_cubin() -> Result<()> {
    let gpu = Device::open()?;
    let stale = kernel(COUNT, |manifest| {
        let arch = gpu.properties().arch().unwrap_or(Arch::Sm75);
        manifest.images[0].arch = arch;
        manifest.images[0].assembled = Some(Assembled { cubin: vec![0; 4096], resources: Resources::new(arch, 32) });
    });
    assert_eq!(run(&gpu, stale, Grid::cover(33))?, 64);
    Ok(())
}

#[test]
fn code_for_a_later_gpu_runs_only_on_the_simulator() -> Result<()> {
    let gpu = Device::open()?;
    let counted = run(&gpu, kernel(COUNT, |manifest| manifest.images[0].arch = Arch::Sm120), Grid::blocks(1));
    if gpu.is_simulator() || gpu.properties().compute_capability >= (12, 0) {
        assert_eq!(counted?, 32);
    } else {
        assert_fails(counted, Unsupported, &["`probe`", "built for sm_120", &gpu.properties().name, "WARPLOOM_ARCH"]);
    }
    assert_eq!(run(&gpu, kernel(COUNT, |_| ()), Grid::blocks(1))?, 32);
    Ok(())
}

#[test]
fn a_gpu_checks_a_budget_that_the_build_did_not() -> Result<()> {
    let gpu = Device::open()?;
    let within = |registers| kernel(COUNT, |manifest| manifest.budget.max_registers = Some(registers));
    assert_eq!(run(&gpu, within(32), Grid::blocks(1))?, 32);
    match run(&gpu, within(2), Grid::blocks(1)) {
        counted if gpu.is_simulator() => assert_eq!(counted?, 32),
        counted => assert_fails(counted, Budget, &["`probe`", "`max_registers` allows 2"]),
    }
    Ok(())
}

#[test]
fn a_placeholder_and_wrong_arguments_are_errors() -> Result<()> {
    static PLACEHOLDER: Kernel = Kernel::new(&[]);
    let gpu = Device::open()?;
    assert_fails(queue(&gpu, &PLACEHOLDER, Grid::blocks(1)), Unsupported, &["cargo build"]);
    assert!(PLACEHOLDER.ptx("sm_75").is_none());
    assert_fails(launch(&gpu, kernel(COUNT, |_| ()), Grid::blocks(1), &Arguments::new()), Internal, &["`probe`"]);
    Ok(())
}

#[test]
fn launch_sized_shared_memory_follows_the_fixed_part() -> Result<()> {
    let gpu = Device::open()?;
    let sized = kernel("mov.u32 %r, %dynamic_smem_size; red.global.max.u32 [%out], %r;", |manifest| {
        let shared = &mut manifest.images[0].shared;
        (shared.external, shared.total) = (16, 60_016);
        shared.launch_sized = Some(LaunchSized { element: 4, max_length: 15_000 });
        manifest.carveout = Some(50);
    });
    let bytes = |grid| run(&gpu, sized, grid);
    assert_eq!(bytes(Grid::blocks(1).with_shared(0))?, 16);
    assert_eq!(bytes(Grid::blocks(1).with_shared(15_000))?, 60_016);
    assert_fails(bytes(Grid::blocks(1).with_shared(15_001)), InvalidInput, &["15001", "at most 15000"]);
    assert_fails(bytes(Grid::blocks(1)), InvalidInput, &["with_shared"]);
    Ok(())
}

#[test]
fn a_cooperative_grid_must_be_resident() -> Result<()> {
    let gpu = Device::open()?;
    let arrive = "atom.global.add.u32 %r, [%box+4], 1; add.u32 %r, %r, 1; red.global.max.u32 [%out], %r;";
    let cooperative = kernel(arrive, |manifest| manifest.images[0].cooperative = true);
    let max_blocks = cooperative.resident_blocks(&gpu)?;
    // The second count is right only if the counter was zeroed between the launches.
    assert_eq!(run(&gpu, cooperative, Grid::blocks(max_blocks))? as usize, max_blocks * 32);
    assert_eq!(run(&gpu, cooperative, Grid::blocks(2))?, 64);
    assert_fails(
        queue(&gpu, cooperative, Grid::blocks([max_blocks, 2])),
        InvalidInput,
        &[&format!("holds {max_blocks}")],
    );
    Ok(())
}

#[test]
fn a_grid_is_whole_clusters() -> Result<()> {
    let gpu = Device::open()?;
    let clustered = kernel(COUNT, |manifest| manifest.cluster = Some([2, 1, 1]));
    assert_eq!(run(&gpu, clustered, Grid::cover(65))?, 128);
    assert_fails(queue(&gpu, clustered, Grid::blocks(3)), InvalidInput, &["no multiple of the cluster's 2"]);
    Ok(())
}
