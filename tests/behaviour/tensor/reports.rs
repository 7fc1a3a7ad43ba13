//! What the simulator says of faulty Hopper kernels. A GPU would hang, or hide the fault.

use crate::marks::{Marks, assert_told};
use warploom::simulator::FaultKind;
use warploom::wgmma::{self, Accumulator, Descriptor};
use warploom::{Mbarrier, Result, TensorMap, Tile, bf16, cluster, prelude::*, tma, warpgroup};

const MARKS: Marks = Marks { file: file!(), source: include_str!("reports.rs") };

type Square = Tile<bf16, 64, 64>;

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    None,
    NoWait,
    EarlyRefill,
    NoProxyFence,
    Bytes(usize),
    WrongPhase,
    LastCopyUnwaited,
}

/// Loads a tile twice, and each time multiplies it by one that threads wrote.
#[kernel(block = 128, arch = "sm_90a", variants = false)]
fn twice(mistake: Mistake, source: &tma::Source<Square>, out: &[Slot<f32>]) {
    #[shared]
    let tiles: [Square; 2];
    #[shared]
    let full: Mbarrier;

    let t = thread::index().x;
    let load = || {
        let bytes = if let Mistake::Bytes(bytes) = mistake { bytes } else { size_of::<Square>() };
        full.arrive_expect_tx(bytes); // expects
        // SAFETY: none with a mistake; the simulator stops the kernel.
        unsafe { source.load([0, 0], &tiles[1], full) } // loads
    };
    for i in block::stride(64 * 64) {
        tiles[0].at(i / 64, i % 64).set(bf16::from_f32(2.0)); // fills
    }
    if mistake != Mistake::NoProxyFence {
        tma::fence();
    }
    if t == 0 {
        full.init(1); // initialises
        load();
    }
    block::sync();
    let mut sums = Accumulator::<8>::ZERO;
    for round in 0..2 {
        if mistake != Mistake::NoWait {
            full.wait(round + usize::from(mistake == Mistake::WrongPhase)); // waits
        }
        // SAFETY: as above.
        unsafe {
            sums.fence();
            sums.mma(Descriptor::k_major(&tiles[0], 0, 0), Descriptor::k_major(&tiles[1], 0, 0), true); // multiplies
            wgmma::commit();
            block::sync();
            if t == 0 && mistake == Mistake::EarlyRefill {
                load();
            }
            out[t].set(sums.finish()[0].0[0]);
        }
        if t == 0 && (round == 0 || mistake == Mistake::LastCopyUnwaited) {
            load();
        }
    }
}

#[test]
fn each_mistake_of_a_pipeline_is_told_with_both_lines() -> Result<()> {
    let run = |mistake| {
        let gpu = Device::simulator()?;
        let (ones, mut out) = (gpu.upload(&[bf16::from_f32(1.0); 64 * 64])?, gpu.zeros(128)?);
        twice::launch(&gpu, Grid::blocks(1), mistake, TensorMap::new(&ones, [64, 64])?, &mut out)?;
        out.to_vec()
    };
    assert_eq!(run(Mistake::None)?, [64.0; 128]);
    let [expects, loads, fills, initialises, waits, multiplies] =
        ["expects", "loads", "fills", "initialises", "waits", "multiplies"].map(|mark| MARKS.line(mark));
    let who = format!("threads 0 to 127 of block (0, 0, 0) wait at {waits} for phase");
    for (mistake, kind, told) in [
        (Mistake::NoWait, FaultKind::DataRace, ["`tiles[1]`", "not yet waited for", &loads, &multiplies]),
        (
            Mistake::EarlyRefill,
            FaultKind::DataRace,
            ["`tiles[1]`", "wgmma's read, not yet waited for", &loads, &multiplies],
        ),
        (Mistake::NoProxyFence, FaultKind::DataRace, ["`tiles[0]`", "proxy fence", &fills, &multiplies]),
        (
            Mistake::Bytes(9000),
            FaultKind::Deadlock,
            ["0 of `full`", "expects 9000 bytes where copies bring 8192", &who, &expects],
        ),
        (
            Mistake::Bytes(4096),
            FaultKind::Deadlock,
            ["0 of `full`", "expects 4096 bytes where copies bring 8192", &who, &expects],
        ),
        (Mistake::WrongPhase, FaultKind::Deadlock, ["1 of `full`", "phase 0 has ended", &who, &initialises]),
        (Mistake::LastCopyUnwaited, FaultKind::BlockLifetime, ["`twice`", "copy in flight", "exit at", &loads]),
    ] {
        assert_told(run(mistake), kind, &told);
    }
    Ok(())
}

#[kernel(block = 256, arch = "sm_90a", max_registers = 64, variants = false)]
fn trade<const KEPT: usize, const WANTED: usize>() {
    // SAFETY: each branch is taken by a whole warpgroup. The simulator stops a request that cannot be met.
    unsafe {
        if warpgroup::index() == 0 {
            warpgroup::decrease_registers::<KEPT>(); // releases
        } else {
            warpgroup::increase_registers::<WANTED>(); // requests
        }
    }
}

/// An H100 hangs too: a warpgroup that exits does not release what it kept.
#[test]
fn a_request_for_more_registers_than_were_released_is_a_deadlock() -> Result<()> {
    let gpu = Device::simulator()?;
    let result = trade::launch::<40, 96>(&gpu, Grid::blocks(1)).and_then(|()| gpu.sync());
    assert_told(
        result,
        FaultKind::Deadlock,
        &["96 registers each: they have 64", &MARKS.line("releases"), &MARKS.line("requests")],
    );
    Ok(())
}

#[kernel(block = 1, cluster = 2, arch = "sm_90", variants = false)]
fn visit(syncs: [bool; 2]) {
    #[shared]
    let word: u32;

    if syncs[0] {
        cluster::sync();
    }
    // SAFETY: none without both barriers; the simulator stops the kernel.
    unsafe { cluster::map_shared(word, 1 - cluster::block_rank()).set(1) }; // visits
    if syncs[1] {
        cluster::sync();
    }
}

#[test]
fn another_block_must_run_throughout_a_visit() -> Result<()> {
    let gpu = Device::simulator()?;
    let run = |syncs| visit::launch(&gpu, Grid::blocks(4), syncs).and_then(|()| gpu.sync());
    assert_told(run([false, true]), FaultKind::BlockLifetime, &["block 1 start", &MARKS.line("visits")]);
    assert_told(run([true, false]), FaultKind::BlockLifetime, &["from ending", "exit at", &MARKS.line("visits")]);
    run([true, true])
}

/// Stores the first `rows` rows of a tile, which are all that it writes, and reads them back after so many `tries`.
#[kernel(block = 64, arch = "sm_90", variants = false)]
fn clip(rows: usize, tries: usize, to: &tma::Destination<Square>, from: &tma::Source<Square>, out: &[Slot<f32>]) {
    #[shared]
    let tiles: [Square; 2];
    #[shared]
    let barriers: [Mbarrier; 2];

    let (t, [full, never]) = (thread::index().x, [&barriers[0], &barriers[1]]);
    (0..rows).for_each(|row| tiles[0].at(row, t).set(bf16::from_f32(t as f32)));
    tma::fence();
    block::sync();
    if t == 0 {
        full.init(1);
        never.init(1);
        full.arrive_expect_tx(size_of::<Square>());
        // SAFETY: this thread waits for the store, and for the load unless the simulator stops the kernel.
        unsafe {
            to.store([0, 0], &tiles[0]);
            tma::commit();
            tma::wait::<0>();
            from.load([0, 0], &tiles[1], full); // fetches
        }
        let _ = (0..tries).any(|_| full.try_wait(0));
        let _ = (0..tries).any(|_| never.try_wait(0));
        out[0].set(tiles[1].at(0, 0).get().to_f32()); // looks
    }
}

#[test]
fn a_clipped_store_and_bounded_polling_are_correct_but_one_try_is_no_wait() -> Result<()> {
    let run = |tries| {
        let gpu = Device::simulator()?;
        let (mut stored, ones, mut out) =
            (gpu.zeros(5 * 64)?, gpu.upload(&[bf16::from_f32(1.0); 64 * 64])?, gpu.zeros(1)?);
        let (to, from) = (warploom::TensorMapMut::new(&mut stored, [5, 64])?, TensorMap::new(&ones, [64, 64])?);
        clip::launch(&gpu, Grid::blocks(1), 5, tries, to, from, &mut out)?;
        Ok((out.to_vec()?, Vec::from_iter(stored.to_vec()?.iter().map(|x| x.to_f32() as usize))))
    };
    assert_eq!(run(3000)?, (vec![1.0], Vec::from_iter((0..5 * 64).map(|i| i % 64))));
    assert_told(run(1), FaultKind::DataRace, &[&MARKS.line("fetches"), &MARKS.line("looks")]);
    Ok(())
}
