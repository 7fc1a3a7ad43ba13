//! `core::sync::atomic`, on global, shared and a thread's own memory.

use crate::{agree, device, numbers};
use std::hint::black_box;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{self, AtomicBool, AtomicI16, AtomicI64, AtomicPtr, AtomicU8, AtomicU32};
use warploom::{Result, prelude::*};

/// Only atomic accesses may reach `slot` while the result is in use.
unsafe fn view<A, T>(slot: &Slot<T>) -> &A {
    const { assert!(size_of::<A>() == size_of::<T>() && align_of::<A>() == align_of::<T>()) };
    // SAFETY: the layouts agree, and the caller guarantees the rest.
    unsafe { &*slot.as_ptr().cast() }
}

#[kernel(block = 64, arch = "sm_75")]
fn contend(words: &[Slot<u32>], bytes: &[Slot<u8>], least: &[Slot<i64>]) {
    #[shared]
    let in_block: u32;
    let (t, g) = (thread::index().x, thread::global_index().x as u32);
    if t == 0 {
        in_block.set(0);
    }
    block::sync();
    // SAFETY: every access from here on is atomic.
    let (words, in_block, byte, least): ([&AtomicU32; 4], &AtomicU32, &AtomicU8, &AtomicI64) =
        unsafe { ([0, 1, 2, 3].map(|i| view(&words[i])), view(in_block), view(&bytes[t % 4]), view(&least[0])) };
    words[0].fetch_add(g, AcqRel);
    words[1].fetch_xor(g * g, Relaxed);
    words[2].fetch_update(SeqCst, Acquire, |old| Some(old + 3)).unwrap();
    byte.fetch_add(t as u8 % 4 + 9, Relaxed);
    least.fetch_min(50 - i64::from(g), Release);
    in_block.fetch_add(1, Relaxed);
    block::sync();
    words[3].fetch_max(in_block.load(Relaxed), Relaxed);
}

#[test]
fn no_update_is_lost() -> Result<()> {
    let gpu = device();
    let (mut words, mut bytes, mut least) = (gpu.zeros(4)?, gpu.zeros(4)?, gpu.zeros(1)?);
    contend::launch(&gpu, Grid::blocks(2), &mut words, &mut bytes, &mut least)?;
    assert_eq!(words.to_vec()?, [(0..128).sum(), (0..128).fold(0, |all, g| all ^ (g * g)), 3 * 128, 64]);
    assert_eq!(bytes.to_vec()?, [9u8, 10, 11, 12].map(|step| step.wrapping_mul(32)));
    assert_eq!(least.to_vec()?, [50 - 127]);
    Ok(())
}

#[kernel(block = 32, arch = "sm_75")]
fn count_under_lock(lock: &[Slot<u32>], count: &[Slot<u32>]) {
    // SAFETY: every access to it is atomic.
    let lock: &AtomicU32 = unsafe { view(&lock[0]) };
    while lock.compare_exchange_weak(0, 1, Acquire, Relaxed).is_err() {
        std::hint::spin_loop();
    }
    count[0].update(|count| count + 1);
    lock.fetch_sub(1, AcqRel);
}

/// The simulator would report a race on `count` if an ordering were dropped.
#[test]
fn orderings_protect_plain_memory_at_the_devices_scope() -> Result<()> {
    let gpu = device();
    let mut count = gpu.zeros(1)?;
    count_under_lock::launch(&gpu, Grid::blocks(3), &mut gpu.zeros(1)?, &mut count)?;
    assert_eq!(count.to_vec()?, [96]);
    let ptx = count_under_lock::ptx("sm_75").unwrap();
    assert!(ptx.contains("fence.acq_rel.gpu") && !ptx.contains("relaxed.sys") && !ptx.contains("rel.sys"), "{ptx}");
    Ok(())
}

/// The hardware has no atomic instructions for a thread's stack.
#[test]
fn atomics_on_the_stack_work() {
    agree(&numbers(), |n| {
        let (word, half, flag) = (AtomicU32::new(n), AtomicI16::new(n as i16), AtomicBool::new(n > 5));
        let (mut target, pointer) = (n, AtomicPtr::default());
        let (word, half, flag, pointer) = black_box((&word, &half, &flag, &pointer));
        pointer.store(&raw mut target, Release);
        atomic::fence(SeqCst);
        atomic::compiler_fence(AcqRel);
        [
            word.fetch_nand(0xff0, SeqCst),
            word.compare_exchange(!(8 & 0xff0), 1, AcqRel, Relaxed).unwrap_or(2),
            word.load(Acquire),
            half.fetch_max(-3, Relaxed) as u32,
            half.swap(1, Relaxed) as u32,
            u32::from(flag.fetch_not(Relaxed)) + 2 * u32::from(flag.load(SeqCst)),
            // SAFETY: it points to `target`.
            unsafe { *pointer.swap(std::ptr::null_mut(), AcqRel) },
        ]
    });
}
