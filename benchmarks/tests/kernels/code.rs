//! What makes each kernel fast, held without a GPU: its registers, its local memory and the instructions that matter.
//!
//! The code is that of the variant which the benchmark's own launch chooses, at full size. Only an optimised build has
//! variants, so these tests need `--release`. A limit on registers is the step of occupancy that the kernel is on, so a
//! compiler may move within it. Two tests need LLVM 22, which came with Rust 1.95.

use benchmarks::harness::Bench;
use std::sync::{Mutex, PoisonError};
use warploom::__private::{VariantKind, VariantKind::*, dry_run};
use warploom::{Arch, Device, Resources};

struct Code {
    ptx: &'static str,
    used: Resources,
}

/// What the first launch of `kernel` in the benchmark `case` runs on an H100, which must be the variant `expected`.
#[track_caller]
fn timed_in(case: &str, kernel: &str, expected: VariantKind) -> Code {
    // A case's buffers take up to 3 GiB.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let case = benchmarks::cases().find(|each| each.name == case).expect("there is such a case");
    let choices = dry_run(|| (case.run)(&Bench::dry_run(Device::simulator()?)?).map(drop)).unwrap();
    let choice = choices.iter().find(|choice| choice.manifest.name.split("::").next() == Some(kernel));
    let choice = choice.expect("the case launches the kernel");
    assert_eq!(choice.variant, expected, "the variant of `{kernel}` that is timed");

    let missing = "these tests need sm_90 in WARPLOOM_ARCH, and ptxas";
    let image = choice.manifest.images.iter().find(|image| image.arch == Arch::Sm90).expect(missing);
    Code { ptx: &image.ptx, used: image.assembled.as_ref().expect(missing).resources }
}

/// The same, for a case that is named after its kernel.
#[track_caller]
fn timed(case: &str, expected: VariantKind) -> Code {
    timed_in(case, case, expected)
}

impl Code {
    /// The instructions whose names start with `start`.
    fn count(&self, start: &str) -> usize {
        let name = |line: &'static str| line.split_whitespace().find(|word| !word.starts_with('@'));
        // From LLVM 23, an atomic spells out its default ordering and scope.
        self.ptx.lines().filter_map(name).filter(|name| name.replace(".relaxed.gpu", "").starts_with(start)).count()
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
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn vectors_move_sixteen_bytes_at_a_time() {
    timed("saxpy", Proved).fits(32).has(2, "ld.global.nc.v4").has(1, "st.global.v4").has_just(4, "fma.rn.f32");
    timed("reduction", Proved).fits(40).has(1, "ld.global.nc.v4").lacks("ld.global.nc.b32");
    timed("scan", Proved).fits(32).has(1, "ld.global.nc.v4").has(5, "shfl.sync.up").has(2, "ld.shared.v4");
    timed("histogram", Proved).fits(32).has(1, "ld.global.nc.v4").has(16, "atom.shared.add");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn scalars_come_through_the_read_only_cache_several_at_a_time() {
    timed("transpose", Proved).fits(32).has(4, "ld.global.nc").has_just(4, "st.shared");
    timed("stencil", Proved).fits(48).has(7, "ld.global.nc").has(2, "fma.rn.f64");
    timed("spmv", Proved).fits(32).has(14, "ld.global.nc").has_just(3, "shfl.sync.bfly");
    timed("softmax", Narrow).fits(32).has(6, "ld.global.nc").has_just(10, "shfl.sync.bfly");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn arithmetic_is_unrolled_and_fused_and_shares_its_loads() {
    timed("convolution", Proved).fits(64).has_just(196, "fma.rn.f32").has_just(70, "ld.shared");
    timed("black_scholes", Proved).fits(32).has_just(3, "ex2.approx").has(30, "fma.rn.f32");
    timed("nbody", Proved).fits(40).has(32, "rsqrt.approx").has(32, "ld.shared.v4").has(6 * 32, "fma.rn.f32");
    timed("matmul", Proved).fits(128).has_just(512, "fma.rn.f32").has_just(32, "ld.shared.v4");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn the_tuned_kernels_keep_their_shape() {
    timed_in("row_softmax", "softmax_in_registers", Proved)
        .fits(40)
        .has_just(2, "ld.global.nc.v4")
        .has_just(8, "ex2.approx");
    timed_in("sgemm", "sgemm_tiles", Proved).fits(255).has_just(2048, "fma.rn.f32").lacks("ld.shared.b32");
    let sum = timed_in("sum", "block_sums", Proved).fits(32);
    assert!(sum.count("ld.global.v4") + sum.count("ld.global.nc.v4") >= 4);
    timed_in("one_pass_scan", "scan_tiles", Proved)
        .fits(128)
        .has_just(16, "ld.global.nc.v4")
        .has_just(16, "st.global.v4");
}
