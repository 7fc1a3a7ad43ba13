//! Each GPU computes its share, and NCCL sums the shares onto all of them.
//!
//! Run by itself, it has a thread for each GPU. Under `torchrun`, `mpirun` or `srun`, each process is one rank, on any
//! number of machines. Rank 0 must then be at `MASTER_ADDR`, and listens on the port after `MASTER_PORT`.

use cudarc::nccl::result::NcclError;
use cudarc::nccl::{Comm, Id, ReduceOp, sys};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};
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

#[derive(Clone, Copy)]
struct Place {
    rank: usize,
    ranks: usize,
    /// The rank among those on this machine.
    local: usize,
}

impl Place {
    /// What a launcher has given this process. Slurm comes last, as the others may run inside its job.
    fn from_launcher() -> Option<Place> {
        const VARIABLES: [[&str; 3]; 4] = [
            ["RANK", "WORLD_SIZE", "LOCAL_RANK"],
            ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
            ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
            ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
        ];
        VARIABLES.iter().find_map(|names| {
            let [rank, ranks, local] = names.map(|name| std::env::var(name).ok()?.parse().ok());
            Some(Place { rank: rank?, ranks: ranks?, local: local? })
        })
    }
}

/// Rank 0 makes the `Id`, and sends it to the others.
fn agree_on_id(Place { rank, ranks, .. }: Place) -> Result<Id> {
    let host = std::env::var("MASTER_ADDR").unwrap_or("localhost".into());
    // torchrun uses the port itself.
    let port = std::env::var("MASTER_PORT").map_or(Ok(29500), |port| port.parse::<u16>())?.wrapping_add(1);
    if rank == 0 {
        // A machine's own name often resolves to a loopback address.
        let own = if host == "localhost" { "localhost" } else { "0.0.0.0" };
        let (id, listener) = (Id::new().map_err(describe)?, TcpListener::bind((own, port))?);
        for peer in listener.incoming().take(ranks - 1) {
            peer?.write_all(&id.internal().map(|byte| byte as u8))?;
        }
        return Ok(id);
    }
    let (deadline, mut bytes) = (Instant::now() + Duration::from_secs(60), [0; 128]);
    loop {
        match TcpStream::connect((host.as_str(), port)) {
            Ok(mut first) => break first.read_exact(&mut bytes)?,
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(100)),
            Err(error) => return Err(format!("rank 0 does not answer at {host}:{port}: {error}").into()),
        }
    }
    Ok(Id::uninit(bytes.map(|byte| byte as _)))
}

/// One rank's part. It returns once every rank has done its own.
fn sum_shares(gpu: &Device, Place { rank, ranks, .. }: Place, id: Id) -> Result<()> {
    let stream = gpu.default_stream();
    let (mut share, mut sum) = (gpu.zeros::<u32>(LEN)?, gpu.zeros::<u32>(LEN)?);
    contribute::launch(gpu, Grid::cover(LEN), rank as u32, &mut share)?;
    let theirs = stream.to_cudarc()?;
    // NCCL joins with whichever GPU is this thread's current one.
    theirs.context().bind_to_thread()?;
    let group = Comm::from_rank(theirs, rank, ranks, id).map_err(describe)?;
    group.all_reduce(&stream.lend(&share)?, &mut stream.lend_mut(&mut sum)?, &ReduceOp::Sum).map_err(describe)?;
    let weight: usize = (1..=ranks).sum();
    assert!(sum.to_vec()?.iter().enumerate().all(|(i, &total)| total == (weight * i) as u32));
    println!("Rank {rank} of {ranks} holds the sum of {LEN} values from each.");
    Ok(())
}

fn main() -> Result<()> {
    let count = Device::cuda_count();
    if count == 0 {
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

    if let Some(place) = Place::from_launcher() {
        // A launcher may show each process only its own GPU.
        return sum_shares(&Device::cuda(place.local % count)?, place, agree_on_id(place)?);
    }
    // A rank that failed to open its GPU would leave the others waiting.
    let (gpus, id) =
        ((0..count).map(Device::cuda).collect::<warploom::Result<Vec<_>>>()?, Id::new().map_err(describe)?);
    std::thread::scope(|scope| {
        let start = |(rank, gpu)| scope.spawn(move || sum_shares(gpu, Place { rank, ranks: count, local: rank }, id));
        let threads = Vec::from_iter(gpus.iter().enumerate().map(start));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a rank panicked"))
    })
}
