use std::cell::Cell;
use std::hint::black_box;
use std::io::Write;
use warploom::prelude::*;

fn scratch(length: usize) -> Vec<u32> {
    vec![1; length]
}

fn total(length: usize) -> u32 {
    scratch(length).iter().sum()
}

#[kernel(arch = "sm_75")]
fn vector(out: &[Slot<u32>]) {
    out[0].set(total(out.len()));
}

#[kernel(arch = "sm_75")]
fn boxed(out: &[Slot<u32>]) {
    out.iter().for_each(|out| out.set(*black_box(Box::new(3))));
}

#[kernel(arch = "sm_75")]
fn string(n: u32, out: &[Slot<usize>]) {
    out[0].set(format!("{n}").len());
}

#[kernel(arch = "sm_75")]
fn printing(n: u32) {
    println!("{n}");
}

#[kernel(arch = "sm_75")]
fn writing(bytes: &[u8]) {
    std::io::stderr().write_all(bytes).unwrap();
}

#[kernel(arch = "sm_75")]
fn clock(out: &[Slot<u32>]) {
    out[0].set(std::time::Instant::now().elapsed().subsec_nanos());
}

thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });

#[kernel(arch = "sm_75")]
fn per_thread(out: &[Slot<u32>]) {
    out[0].set(CALLS.get());
}

#[kernel(arch = "sm_75")]
fn mutex(out: &[Slot<u32>]) {
    out[0].set(*black_box(&std::sync::Mutex::new(1)).lock().unwrap());
}

#[kernel(arch = "sm_75")]
fn exiting() {
    std::process::exit(1);
}

trait Task {
    fn run(&self);
}

impl Task for u32 {
    fn run(&self) {
        std::thread::yield_now();
    }
}

#[kernel(arch = "sm_75")]
fn through_dyn(n: u32) {
    let task: &dyn Task = black_box(&n);
    task.run();
}

fn main() {}
