//! Nothing here is `#[inline]`, and a debug build gives all of it overflow checks.

pub static PRIMES: [u32; 4] = [2, 3, 5, 7];

pub trait Step {
    fn step(&self, n: u32) -> u32;
}

pub struct Add(pub u32);

impl Step for Add {
    fn step(&self, n: u32) -> u32 {
        n.wrapping_add(self.0)
    }
}

pub fn hash(n: u32) -> u32 {
    let steps: [&dyn Step; 2] = [&Add(1), &Add(n)];
    steps.iter().zip(PRIMES).fold(n, |hash, (step, prime)| step.step(hash).wrapping_mul(prime))
}

pub fn overflow(n: i32) -> [i32; 5] {
    [n + n, -n - n, n * n, 1 << n, -(n + 1)]
}

pub fn prime(index: usize) -> u32 {
    PRIMES[index]
}

#[inline(never)]
#[track_caller]
pub fn even(n: u32) -> u32 {
    assert!(n.is_multiple_of(2), "{n} is odd");
    n
}

pub fn wait() {
    warploom::block::sync();
}

pub fn pad(bytes: &[u8]) -> [u8; 8] {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

pub fn stamp(n: u32) -> u32 {
    n ^ ticks()
}

#[inline(never)]
fn ticks() -> u32 {
    let ticks: u64;
    // SAFETY: it only reads the clock.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("rdtsc", out("rax") ticks, out("rdx") _);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks);
    }
    ticks as u32
}
