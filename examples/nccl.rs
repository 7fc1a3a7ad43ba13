//! Each GPU computes its share, and NCCL sums the shares onto all of them.
//!
//! Here each rank is a thread. For many machines, make each a process and send it the bytes of the same `Id`.

use cudarc::nccl::result::NcclError;
use cudarc::nccl::{Comm, Id, ReduceOp, sys};
use warploom::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const LEN: usize = 1 << 16;

#[kernel]
fn contribute(rank: u32, share: &[Slot<u32>]) {
    let i = thread::global_index().x;
    if let Some(out) = share.get(i) {
        out.set((rank + 1) * i as u32);
    }
}

fn describe(error: NcclError) -> String {
    format!("NCCL failed with {:?}; NCCL_DEBUG=WARN says why", error.0)
}

/// One rank's part. It returns once every rank has done its own.
fn sum_shares(gpu: &Device, share: &Span<u32>, rank: usize, ranks: usize, id: Id) -> Result<Vec<u32>> {
    let stream = gpu.default_stream();
    let mut sum = gpu.zeros::<u32>(LEN)?;
    let theirs = stream.to_cudarc()?;
    // NCCL joins with whichever GPU is this thread's current one.
    theirs.context().bind_to_thread()?;
    let group = Comm::from_rank(theirs, rank, ranks, id).map_err(describe)?;
    group.all_reduce(&stream.lend(share)?, &mut stream.lend_mut(&mut sum)?, &ReduceOp::Sum).map_err(describe)?;
    Ok(sum.to_vec()?)
}

fn main() -> Result<()> {
    if Device::open()?.is_simulator() {
        println!("Not run: NCCL needs a GPU.");
        return Ok(());
    }
    // SAFETY: this only tries to load NVIDIA's library. Without the check, cudarc panics if it is missing.
    if !unsafe { sys::is_culib_present() } {
        println!(
            "Not run: libnccl.so was not found. Install NCCL, or link that name to libnccl.so.2 on LD_LIBRARY_PATH."
        );
        return Ok(());
    }

    let ranks = Device::cuda_count();
    let mut shares = Vec::new();
    for rank in 0..ranks {
        let gpu = Device::cuda(rank)?;
        let mut share = gpu.zeros::<u32>(LEN)?;
        contribute::launch(&gpu, Grid::cover(LEN), rank as u32, &mut share)?;
        shares.push((gpu, share));
    }

    let id = Id::new().map_err(describe)?;
    let weight: usize = (1..=ranks).sum();
    std::thread::scope(|scope| {
        let start = |(rank, (gpu, share)): (usize, (Device, Buffer<u32>))| {
            scope.spawn(move || sum_shares(&gpu, &share, rank, ranks, id))
        };
        for rank in shares.into_iter().enumerate().map(start).collect::<Vec<_>>() {
            let sum = rank.join().expect("a rank panicked")?;
            assert!(sum.iter().enumerate().all(|(i, &total)| total as usize == weight * i));
        }
        println!("All {ranks} rank(s) hold the sum of {LEN} values from each.");
        Ok(())
    })
}
