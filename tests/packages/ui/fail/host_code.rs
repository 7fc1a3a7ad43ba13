use std::arch::x86_64::{__m128, _mm_dp_ps};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, OnceLock};
use warploom::prelude::*;

fn root(mut x: f32) -> f32 {
    unsafe { std::arch::asm!("rsqrtss {0}, {0}", inout(xmm_reg) x, options(pure, nomem, nostack)) };
    x
}

#[kernel(arch = "sm_75")]
fn assembly(out: &[Slot<f32>]) {
    out[0].update(root);
}

#[kernel(arch = "sm_75")]
fn intrinsic(out: &[Slot<[f32; 4]>]) {
    let lanes: __m128 = unsafe { std::mem::transmute(out[0].get()) };
    out[0].set(unsafe { std::mem::transmute(_mm_dp_ps::<0xff>(lanes, lanes)) });
}

unsafe extern "C" {
    safe fn rand() -> i32;
}

#[kernel(arch = "sm_75")]
fn foreign(out: &[Slot<i32>]) {
    out[0].set(rand());
}

static mut TOTAL: u32 = 0;
static COUNTER: AtomicU32 = AtomicU32::new(0);

#[kernel(arch = "sm_75")]
fn static_mut(out: &[Slot<u32>]) {
    out[0].set(unsafe { TOTAL });
}

#[kernel(arch = "sm_75")]
fn static_atomic() {
    COUNTER.fetch_add(1, Ordering::Relaxed);
}

static LEVEL: AtomicU32 = AtomicU32::new(0);

/// It asks for a feature, but the host may have changed what it keeps.
#[kernel(arch = "sm_75")]
fn no_cache(out: &[Slot<u32>]) {
    out[0].set(LEVEL.load(Ordering::Relaxed) + u32::from(is_x86_feature_detected!("avx2")));
    LEVEL.store(1, Ordering::Relaxed);
}

static CHOSEN: LazyLock<u32> =
    LazyLock::new(|| LEVEL.load(Ordering::Relaxed) + u32::from(is_x86_feature_detected!("avx2")));

#[kernel(arch = "sm_75")]
fn cache_of_more_than_features(out: &[Slot<u32>]) {
    out[0].set(*CHOSEN);
}

static SETTING: OnceLock<u32> = OnceLock::new();

#[inline(never)]
fn default_setting() -> u32 {
    7
}

#[kernel(arch = "sm_75")]
fn lazy_setting(out: &[Slot<u32>]) {
    out[0].set(*SETTING.get_or_init(default_setting) + u32::from(is_x86_feature_detected!("avx2")));
}

struct Ring(u32, &'static Ring);
static RING: Ring = Ring(1, &RING);

#[kernel(arch = "sm_75")]
fn cyclic(out: &[Slot<u32>]) {
    out[0].set(std::hint::black_box(&RING).1.0);
}

fn main() {}
