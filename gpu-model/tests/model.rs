//! The model against NVIDIA's figures.

use gpu_model::{Arch, Limiter, Resources};

fn kernel(arch: Arch, threads: u32, registers: u32, shared: u32) -> Resources {
    let mut kernel = Resources::new(arch, threads);
    (kernel.registers, kernel.shared) = (registers, shared);
    kernel
}

/// Resident blocks as `cuda_occupancy.h` computes them, with one barrier. The rows for `sm_87`, `sm_103`, `sm_110` and
/// `sm_121` are from CUDA 13.5, and the others from 13.0.
fn nvidia_rows() -> impl Iterator<Item = (Resources, u32)> {
    let tables = [include_str!("occupancy.csv"), include_str!("carveouts.csv")];
    tables.into_iter().flat_map(|table| table.lines().skip(1)).map(|line| {
        let (arch, numbers) = line.split_once(',').unwrap();
        let numbers: Vec<u32> = numbers.split(',').map(|number| number.parse().unwrap()).collect();
        let mut kernel = kernel(Arch::from_name(arch).unwrap(), numbers[0], numbers[1], numbers[2]);
        kernel.carveout = numbers.get(4).copied();
        (kernel, numbers[3])
    })
}

#[test]
fn occupancy_equals_nvidias() {
    assert_eq!(nvidia_rows().count(), 1460);
    for (kernel, blocks) in nvidia_rows() {
        assert_eq!(kernel.occupancy().blocks_per_sm, blocks, "{kernel:?}");
    }
}

#[test]
fn what_would_fit_is_exact() {
    for (row, blocks) in nvidia_rows().filter(|&(_, blocks)| blocks > 0) {
        let fitting = |registers, shared| {
            let mut kernel = row;
            (kernel.registers, kernel.shared) = (registers, shared);
            kernel.occupancy().blocks_per_sm
        };
        let (registers, shared) = (row.most_registers_for(blocks).unwrap(), row.most_shared_for(blocks).unwrap());
        assert_eq!(fitting(registers, shared), blocks, "{row:?}");
        assert!(fitting(registers + 1, shared) < blocks && fitting(registers, shared + 1) < blocks, "{row:?}");
    }
}

#[test]
fn the_limiter_is_named() {
    for (kernel, blocks, limiter) in [
        (kernel(Arch::Sm90, 256, 32, 0), 8, Limiter::Warps),
        (kernel(Arch::Sm90, 32, 16, 0), 32, Limiter::Blocks),
        (kernel(Arch::Sm90, 256, 33, 0), 6, Limiter::Registers),
        (kernel(Arch::Sm90a, 256, 32, 100_000), 2, Limiter::Shared),
        (kernel(Arch::Sm50, 128, 32, 20_000), 3, Limiter::Shared),
        (kernel(Arch::Sm20, 256, 21, 0), 5, Limiter::Registers),
        (kernel(Arch::Sm20, 32, 64, 0), 0, Limiter::Registers),
        (kernel(Arch::Sm90, 0, 32, 0), 0, Limiter::Warps),
        (kernel(Arch::Sm90, u32::MAX, u32::MAX, u32::MAX), 0, Limiter::Warps),
    ] {
        let occupancy = kernel.occupancy();
        assert_eq!((occupancy.blocks_per_sm, occupancy.limiter), (blocks, limiter), "{kernel:?}");
    }
}

#[test]
fn a_carveout_grows_only_to_hold_one_block() {
    let mut kernel = kernel(Arch::Sm90, 128, 16, 20 * 1024);
    for (percent, blocks) in [(0, 1), (25, 3), (50, 6), (100, 10)] {
        kernel.carveout = Some(percent);
        assert_eq!(kernel.occupancy().blocks_per_sm, blocks, "{percent}%");
    }
}

#[test]
fn code_runs_where_nvidia_guarantees() {
    for (arch, gpu, cubin, ptx) in [
        (Arch::Sm80, (7, 5), false, false),
        (Arch::Sm80, (8, 9), true, true),
        (Arch::Sm86, (8, 0), false, false),
        (Arch::Sm80, (9, 0), false, true),
        (Arch::Sm90a, (9, 0), true, true),
        (Arch::Sm90a, (10, 0), false, false),
        (Arch::Sm100, (10, 3), true, true),
        (Arch::Sm120, (13, 0), false, true),
        (Arch::Sm80, (8, 7), false, true),
        (Arch::Sm87, (8, 7), true, true),
        (Arch::Sm87, (8, 9), false, true),
        (Arch::Sm70, (7, 2), false, true),
        (Arch::Sm100, (10, 1), false, true),
        (Arch::Sm103, (10, 0), false, false),
        (Arch::Sm103, (11, 0), false, true),
        (Arch::Sm110, (11, 0), true, true),
        (Arch::Sm110, (12, 0), false, true),
        (Arch::Sm120, (12, 1), true, true),
        (Arch::Sm121, (12, 0), false, false),
    ] {
        assert_eq!((arch.cubin_runs_on(gpu), arch.ptx_runs_on(gpu)), (cubin, ptx), "{arch} on {gpu:?}");
    }
}

#[test]
fn architectures_sort_by_compute_capability_and_keep_their_stored_numbers() {
    assert!(Arch::ALL.is_sorted_by(|older, newer| older < newer));
    let stored = Arch::ALL.iter().flat_map(|arch| postcard::to_allocvec(arch).unwrap());
    assert_eq!(Vec::from_iter(stored), [0, 1, 2, 3, 4, 5, 11, 6, 7, 8, 9, 12, 13, 10, 14]);
}
