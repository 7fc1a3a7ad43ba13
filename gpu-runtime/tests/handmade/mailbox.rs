//! Faults and traps run on the simulator alone, since on a GPU they would take the other tests with them.

use std::process::Command;

use gpu_abi::manifest::{PanicSite, Piece, SourceLine};
use gpu_runtime::ErrorKind::{Fault, Panic};
use gpu_runtime::simulator::FaultKind;
use gpu_runtime::{Device, Grid, Result};

use crate::{assert_fails, kernel, queue};

const STRAY_WRITE: &str = "st.global.u32 [%out+4096], 1;";

/// The first thread to get there records a panic at site 1.
const PANIC: &str = "atom.global.cas.b32 %r, [%box], 0, 1; setp.ne.u32 %p, %r, 0; @%p exit;
    ld.global.u64 %a, [%box+8]; st.volatile.global.u64 [%a+32], %tag; membar.sys; st.volatile.global.u32 [%a], 1;";

fn panicking(then: &str, traps: bool) -> &'static gpu_runtime::launch::Kernel {
    kernel(&format!("{PANIC} {then}"), |manifest| {
        let at = SourceLine { file: "probe.rs".into(), line: 7 };
        manifest.images[0].panics = vec![PanicSite { at, message: vec![Piece::Text("oh no".into())] }];
        manifest.images[0].panic_traps = traps;
    })
}

#[test]
fn a_fault_arrives_at_the_wait_and_only_once() -> Result<()> {
    let simulator = Device::simulator()?;
    let output = queue(&simulator, kernel(STRAY_WRITE, |_| ()), Grid::blocks(1))?;
    simulator.stream()?.sync()?;
    let error = output.to_vec().unwrap_err();
    assert_eq!((error.kind(), error.fault().map(|fault| fault.kind)), (Fault, Some(FaultKind::OutOfBounds)));
    simulator.sync()
}

#[test]
fn a_panic_wins_over_the_fault_that_follows_it() -> Result<()> {
    let simulator = Device::simulator()?;
    queue(&simulator, panicking(STRAY_WRITE, false), Grid::blocks(1))?;
    assert_fails(simulator.sync(), Panic, &["probe.rs:7", "oh no"]);
    queue(&simulator, panicking("trap;", true), Grid::blocks(1))?;
    assert_fails(simulator.sync(), Panic, &["oh no", "must trap"]);
    simulator.sync()
}

/// Prints, and leaves a panic that no call waits for. The next test reads what comes out.
#[test]
fn print_between_waits() -> Result<()> {
    let say = |claim: usize| {
        let body = format!(
            "mov.u32 %r, %tid.x; setp.ne.u32 %p, %r, 0; @%p exit;
            atom.global.add.u64 %a, [%box+32], {claim}; ld.global.u64 %b, [%box+16]; add.u64 %a, %a, %b;
            st.global.u8 [%a], 195; st.global.u8 [%a+1], 169;"
        );
        kernel(&body, |manifest| manifest.images[0].prints = true)
    };
    let gpu = Device::open()?;
    queue(&gpu, say(2), Grid::blocks(3))?;
    print!("<");
    assert_eq!(queue(&gpu, say((1 << 20) + 94), Grid::blocks(1))?.to_vec()?, [0]);
    print!("|");
    queue(&gpu, say(2), Grid::blocks(1))?;
    queue(&gpu, panicking("", false), Grid::blocks(1))?;
    drop(gpu);
    println!(">");
    Ok(())
}

#[test]
fn text_comes_out_at_waits_and_nothing_is_lost_in_silence() {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--exact", "mailbox::print_between_waits", "--nocapture"]).output().unwrap();
    let (out, err) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(out.contains("<éééé|é>"), "{out}");
    assert!(err.contains("100 bytes that kernels printed were dropped") && err.contains("oh no"), "{err}");
}
