//! A panic in a kernel with mbarriers. It ruins the process's GPU, so each case runs in a process of its own.

use super::{INIT_FENCES, hopper, on_hopper};
use std::process::Command;
use std::time::{Duration, Instant};
use warploom::{ErrorKind, Mbarrier, Result, prelude::*};

const CASE: &str = "WARPLOOM_TEST_TRAP";

/// If the last thread panics, it never arrives.
#[kernel(block = 64, arch = "sm_90")]
fn gather(values: &[Slot<u32>]) {
    #[shared]
    let everyone: Mbarrier;

    let t = thread::index().x;
    if t == 0 {
        everyone.init(64);
    }
    block::sync();
    values[t].set(t as u32);
    everyone.arrive();
    everyone.wait(0);
    if t == 0 {
        values[0].set(values[..64.min(values.len())].iter().map(Slot::get).sum());
    }
}

#[kernel(block = 1, arch = "sm_90")]
fn earlier(values: &[Slot<u32>]) {
    values[99].set(0);
}

/// What the child process does.
fn panic_on(gpu: &Device, after_another: bool) -> Result<()> {
    let mut values = gpu.zeros(63)?;
    if after_another {
        earlier::launch(gpu, Grid::blocks(1), &mut values)?;
    }
    gather::launch(gpu, Grid::blocks(1), &mut values)?;
    let error = gpu.sync().unwrap_err();
    let (kernel, why) = if after_another { ("`earlier`", "then faulted") } else { ("`gather`", "must trap") };
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    for told in [kernel, file!(), "index out of bounds", why, "until the process restarts"] {
        assert!(error.message().contains(told), "{error}");
    }
    assert!(gpu.upload(&[1u32]).and_then(|buffer| buffer.to_vec()).is_err());
    Ok(())
}

#[test]
fn a_panic_traps_and_says_so() -> Result<()> {
    if let Some(case) = std::env::var_os(CASE) {
        return panic_on(&hopper().unwrap(), case == "after another");
    }
    assert!(gather::ptx("sm_90").unwrap().contains("brkpt;") && !earlier::ptx("sm_90").unwrap().contains("brkpt;"));
    on_hopper(&INIT_FENCES, |gpu| {
        let mut values = gpu.zeros(64)?;
        gather::launch(gpu, Grid::blocks(1), &mut values)?;
        assert_eq!(values.to_vec()?[0], (0..64).sum());
        Ok(())
    })?;
    let simulator = Device::simulator()?;
    gather::launch(&simulator, Grid::blocks(1), &mut simulator.zeros(63)?)?;
    crate::assert_fails(simulator.sync(), ErrorKind::Panic, "index out of bounds");
    for case in ["alone", "after another"].into_iter().filter(|_| hopper().is_some()) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "tensor::trap::a_panic_traps_and_says_so"]).env(CASE, case);
        let (mut child, start) = (child.spawn().unwrap(), Instant::now());
        while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(20));
        }
        child.kill().unwrap();
        assert!(child.wait().unwrap().success(), "a panic {case} hung or was misreported");
    }
    Ok(())
}
