//! What makes each kernel fast, held without a GPU: its registers, its local memory and the instructions that matter.
//!
//! A limit on registers is the step of occupancy that the kernel is on, so a compiler may move within it.

use benchmarks::library::{scan::scan_tiles, sgemm::sgemm_tiles, softmax::softmax_in_registers, sum::block_sums};
use benchmarks::suite;
use warploom::Resources;

const ARCH: &str = "sm_90";

struct Code {
    ptx: &'static str,
    used: Resources,
}

macro_rules! code {
    ($($kernel:ident)::+ $(<$($tuning:literal),*>)?) => {{
        let missing = "these tests need sm_90 in WARPLOOM_ARCH, and ptxas";
        let ptx = $($kernel)::+::ptx$(::<$($tuning),*>)?(ARCH).expect(missing);
        Code { ptx, used: $($kernel)::+::resources$(::<$($tuning),*>)?(ARCH).expect(missing) }
    }};
}

impl Code {
    /// The instructions whose names start with `start`.
    fn count(&self, start: &str) -> usize {
        let name = |line: &'static str| line.split_whitespace().find(|word| !word.starts_with('@'));
        self.ptx.lines().filter_map(name).filter(|name| name.starts_with(start)).count()
    }

    /// Also that it has no local memory, no call, and no access through a generic address.
    #[track_caller]
    fn fits(self, registers: u32) -> Self {
        assert!(self.used.registers <= registers && self.used.local == 0, "{}", self.used);
        ["call", "cvta.shared", "ld.b", "ld.v2", "ld.v4", "st.b", "st.v2", "st.v4"].into_iter().fold(self, Self::lacks)
    }

    #[track_caller]
    fn has(self, least: usize, start: &str) -> Self {
        assert!(self.count(start) >= least, "only {} of `{start}`", self.count(start));
        self
    }

    #[track_caller]
    fn has_just(self, count: usize, start: &str) -> Self {
        assert_eq!(self.count(start), count, "instructions that start with `{start}`");
        self
    }

    #[track_caller]
    fn lacks(self, start: &str) -> Self {
        self.has_just(0, start)
    }
}

#[test]
fn vectors_move_sixteen_bytes_at_a_time() {
    code!(suite::saxpy::saxpy).fits(32).has(2, "ld.global.nc.v4").has(1, "st.global.v4").has_just(4, "fma.rn.f32");
    code!(suite::reduction::reduction).fits(40).has(1, "ld.global.nc.v4").lacks("ld.global.nc.b32");
    code!(suite::scan::scan).fits(32).has(1, "ld.global.nc.v4").has(5, "shfl.sync.up").has(2, "ld.shared.v4");
    code!(suite::histogram::histogram).fits(32).has(1, "ld.global.nc.v4").has(16, "atom.shared.add");
}

#[test]
fn scalars_come_through_the_read_only_cache_several_at_a_time() {
    code!(suite::transpose::transpose).fits(32).has(4, "ld.global.nc").has_just(4, "st.shared");
    code!(suite::stencil::stencil).fits(48).has(7, "ld.global.nc").has(2, "fma.rn.f64");
    code!(suite::spmv::spmv).fits(32).has(14, "ld.global.nc").has_just(3, "shfl.sync.bfly");
    code!(suite::softmax::softmax).fits(32).has(6, "ld.global.nc").has_just(10, "shfl.sync.bfly");
}

#[test]
fn arithmetic_is_unrolled_and_fused_and_shares_its_loads() {
    code!(suite::convolution::convolution).fits(64).has_just(196, "fma.rn.f32").has_just(70, "ld.shared");
    code!(suite::black_scholes::black_scholes).fits(32).has_just(3, "ex2.approx").has(30, "fma.rn.f32");
    code!(suite::nbody::nbody).fits(40).has(32, "rsqrt.approx").has(32, "ld.shared.v4").has(6 * 32, "fma.rn.f32");
    code!(suite::matmul::matmul).fits(128).has_just(512, "fma.rn.f32").has_just(32, "ld.shared.v4");
}

#[test]
fn the_tuned_kernels_keep_their_shape() {
    code!(softmax_in_registers<512, 2>).fits(40).has_just(2, "ld.global.nc.v4").has_just(8, "ex2.approx");
    code!(sgemm_tiles<64, 16, 4, 2, 2, 4, 1>).fits(255).has_just(2048, "fma.rn.f32").lacks("ld.shared.b32");
    let sum = code!(block_sums<256, 4>).fits(32);
    assert!(sum.count("ld.global.v4") + sum.count("ld.global.nc.v4") >= 4);
    code!(scan_tiles<512, 16, 1>).fits(128).has_just(16, "ld.global.nc.v4").has_just(16, "st.global.v4");
}
