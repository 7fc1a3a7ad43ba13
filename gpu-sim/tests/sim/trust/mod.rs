//! Runs seeded operands through each family of instructions, on the simulator and on a GPU, and compares the bits.
//!
//! Without a GPU, the simulator is compared with the digests in `digests.txt`, which an sm_90 GPU gave for every
//! instruction whose result is exact. To renew them, run this test on a GPU with `WARPLOOM_TRUST_DIR` naming a folder.
//! That also keeps the GPU's whole output there, which stands in for a GPU when the same folder is named on another
//! machine.

mod cuda;
mod families;
mod hopper;
mod kernel;
pub(crate) mod operands;
mod textures;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;

use gpu_sim::{Launch, Options, Simulator, TensorMap};

use kernel::{BLOCK, Family, Line, THREADS, Tolerance};

const DIGESTS: &str = include_str!("digests.txt");

fn simulate(family: &Family, ptx: &str, input: &[u64]) -> gpu_sim::Result<Vec<u64>> {
    let simulator = Simulator::new(Options::default());
    let module = simulator.load(ptx)?;
    let mut output = vec![0u64; family.lines.len() * THREADS];
    let mut params = vec![simulator.allocate(8 * input.len() as u64)?, simulator.allocate(8 * output.len() as u64)?];
    simulator.write(params[0], bytemuck::cast_slice(input))?;
    let encode = |map: &TensorMap| TensorMap { address: params[0] + map.address, ..map.clone() }.encode();
    let maps = Vec::from_iter(family.tensors.iter().flat_map(encode));
    params.push(simulator.allocate(maps.len() as u64)?);
    simulator.write(params[2], &maps)?;
    for (layout, texels) in &family.textures {
        params.push(simulator.create_texture(layout, texels)?);
    }
    let bytes: Vec<&[u8]> = params.iter().map(bytemuck::bytes_of).collect();
    simulator.launch(&module, &Launch::new("test", [THREADS as u32 / BLOCK, 1, 1], [BLOCK, 1, 1], &bytes))?;
    simulator.read(params[1], bytemuck::cast_slice_mut(&mut output))?;
    Ok(output)
}

/// The GPU's output, from the GPU or from the folder where it was kept.
fn measure(family: &Family, ptx: &str, input: &[u64]) -> Option<Vec<u64>> {
    let live = cuda::run(family, ptx, input);
    let Some(folder) = std::env::var_os("WARPLOOM_TRUST_DIR").map(PathBuf::from) else { return live };
    let file = |extension| folder.join(family.name).with_extension(extension);
    std::fs::write(file("ptx"), ptx).unwrap();
    if let Some(output) = &live {
        std::fs::write(file("bin"), bytemuck::cast_slice(output)).unwrap();
    }
    let output: Vec<u64> = bytemuck::pod_collect_to_vec(&std::fs::read(file("bin")).ok()?);
    let digests = family.lines.iter().zip(output.chunks(THREADS)).filter_map(|(line, results)| digest(line, results));
    std::fs::write(file("txt"), digests.map(|digest| digest + "\n").collect::<String>()).unwrap();
    Some(output)
}

/// A line of `digests.txt`, unless the instruction is approximate.
fn digest(line: &Line, results: &[u64]) -> Option<String> {
    let mut hash = 0u64;
    for &result in results {
        hash = operands::scramble(hash ^ line.tolerance.exact_part(result)?);
    }
    Some(format!("{:08x} {}", hash as u32, line.label()))
}

fn check(family: Family) {
    let (ptx, input) = (family.ptx(), operands::table());
    let measured = measure(&family, &ptx, &input);
    let simulated = simulate(&family, &ptx, &input).unwrap_or_else(|error| panic!("{error}"));
    let mut report = String::new();
    for (index, (line, ours)) in family.lines.iter().zip(simulated.chunks(THREADS)).enumerate() {
        let Some(measured) = &measured else {
            if digest(line, ours).is_some_and(|digest| !DIGESTS.lines().any(|known| known == digest)) {
                writeln!(report, "{}: not the digest that the GPU gave", line.label()).unwrap();
            }
            continue;
        };
        let theirs = &measured[index * THREADS..];
        let wrong: Vec<_> = (0..THREADS).filter(|&i| !line.tolerance.allows(ours[i], theirs[i])).collect();
        if !wrong.is_empty() {
            writeln!(report, "{}: {} of {THREADS} differ", line.label(), wrong.len()).unwrap();
        }
        for &i in wrong.iter().step_by(wrong.len().div_ceil(4).max(1)) {
            let operands = operands::describe(&line.text, &input, i);
            writeln!(report, "    thread {i}:{operands}: simulator {:#x}, GPU {:#x}", ours[i], theirs[i]).unwrap();
        }
    }
    if measured.is_none() {
        let approximate = family.lines.iter().filter(|line| matches!(line.tolerance, Tolerance::Within { .. })).count();
        let name = family.name;
        // Written past the test harness's capture, so that it shows when the test passes.
        let note =
            format!("no GPU: `{name}` was compared with recorded digests; {approximate} inexact forms SKIPPED\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
    }
    assert!(report.is_empty(), "\n{report}");
}

macro_rules! families {
    ($($module:ident::$family:ident),*) => {$(
        #[test]
        fn $family() {
            check($module::$family());
        }
    )*};
}

families!(
    families::integers,
    families::bits,
    families::comparisons,
    families::floats,
    families::halves,
    families::approximations,
    families::conversions,
    families::memory,
    families::warps,
    families::matrices,
    families::hopper,
    hopper::products,
    hopper::byte_products,
    hopper::copies,
    hopper::clusters,
    textures::textures
);
