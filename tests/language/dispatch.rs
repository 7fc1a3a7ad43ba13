//! Code that chooses a path by the CPU's features takes the portable one in a kernel, however it keeps its choice.

use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize, Ordering::*};
use std::sync::{LazyLock, Once, OnceLock};
use warploom::prelude::*;

#[cfg(target_arch = "x86_64")]
mod cpu {
    use std::arch::x86_64::{__cpuid_count, _mm_crc32_u32};

    pub(super) fn by_macro() -> bool {
        is_x86_feature_detected!("sse4.2")
    }

    pub(super) fn by_hand() -> bool {
        #[allow(unused_unsafe)]
        // SAFETY: every x86-64 CPU has the instruction.
        let registers = unsafe { __cpuid_count(1, 0) };
        registers.ecx >> 20 & 1 == 1
    }

    #[target_feature(enable = "sse4.2")]
    pub(super) fn checksum(x: u32) -> u32 {
        _mm_crc32_u32(0, x)
    }
}

#[cfg(target_arch = "aarch64")]
mod cpu {
    pub(super) fn by_macro() -> bool {
        std::arch::is_aarch64_feature_detected!("crc")
    }

    pub(super) fn by_hand() -> bool {
        unsafe extern "C" {
            safe fn getauxval(key: u64) -> u64;
        }
        getauxval(16) >> 7 & 1 == 1
    }

    #[target_feature(enable = "crc")]
    pub(super) fn checksum(x: u32) -> u32 {
        std::arch::aarch64::__crc32cw(0, x)
    }
}

fn fast(x: u32) -> u32 {
    // SAFETY: it is called only where the feature was detected.
    unsafe { cpu::checksum(x) }
}

fn portable(x: u32) -> u32 {
    x + 1
}

fn choose() -> fn(u32) -> u32 {
    if cpu::by_macro() { fast } else { portable }
}

fn by_flag(known: &AtomicU8, ask: fn() -> bool, x: u32) -> u32 {
    if known.load(Relaxed) == 0 {
        known.store(1 + u8::from(ask()), Relaxed);
    }
    if known.load(Relaxed) == 1 { portable(x) } else { fast(x) }
}

fn by_pointer(x: u32) -> u32 {
    static CHOSEN: AtomicPtr<()> = AtomicPtr::new(first_call as *mut ());
    fn first_call(x: u32) -> u32 {
        CHOSEN.store(choose() as *mut (), Relaxed);
        choose()(x)
    }
    // SAFETY: it only ever holds such functions.
    let chosen: fn(u32) -> u32 = unsafe { std::mem::transmute(CHOSEN.load(Relaxed)) };
    chosen(x)
}

fn by_exchange(x: u32) -> u32 {
    static LEVEL: AtomicUsize = AtomicUsize::new(0);
    #[inline(never)]
    fn detect() -> usize {
        let level = if cpu::by_hand() { 2 } else { 1 };
        LEVEL.compare_exchange(0, level, AcqRel, Acquire).map_or_else(|earlier| earlier, |_| level)
    }
    let level = Some(LEVEL.load(Acquire)).filter(|&level| level != 0).unwrap_or_else(detect);
    [portable, fast][level - 1](x)
}

fn by_once(x: u32) -> u32 {
    static ONCE: Once = Once::new();
    static mut HAS_IT: bool = true;
    // SAFETY: the one write comes before every read.
    let has_it = unsafe {
        ONCE.call_once(|| HAS_IT = cpu::by_macro());
        HAS_IT
    };
    if has_it { fast(x) } else { portable(x) }
}

/// The choice goes through memory, so both paths stay in the kernel.
fn by_field(x: u32) -> u32 {
    if std::hint::black_box(cpu::by_macro()) { fast(x) } else { portable(x) }
}

fn every_way(x: u32) -> [u32; 8] {
    static FLAGS: [AtomicU8; 2] = [const { AtomicU8::new(0) }; 2];
    static LOCK: OnceLock<(u16, bool)> = OnceLock::new();
    static LAZY: LazyLock<fn(u32) -> u32> = LazyLock::new(choose);
    [
        by_flag(&FLAGS[0], cpu::by_macro, x),
        by_flag(&FLAGS[1], cpu::by_hand, x),
        by_pointer(x),
        by_exchange(x),
        by_once(x),
        by_field(x),
        if LOCK.get_or_init(|| (7, cpu::by_hand())).1 { fast(x) } else { portable(x) },
        LAZY(x),
    ]
}

#[kernel(block = 2)]
fn dispatch(mut out: Output<[u32; 8]>) {
    out.iter_mut().for_each(|(i, out)| *out = every_way(i as u32));
}

#[test]
fn a_kernel_takes_the_portable_path_and_the_host_keeps_its_own() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let (before, mut out) = (every_way(5), gpu.zeros(4)?);
    dispatch::launch(&gpu, Grid::blocks(1), &mut out)?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 4].map(|sum| [sum; 8]));
    assert_eq!([before, every_way(5)], [[choose()(5); 8]; 2]);
    Ok(())
}
