//! What makes each kernel fast, held without a GPU: its registers, its local memory and the instructions that matter.
//!
//! The code is that of the variant which the benchmark's own launch chooses, at full size. Only an optimised build has
//! variants, so these tests need `--release`. A limit on registers is the step of occupancy that the kernel is on, so a
//! compiler may move within it. Some tests need LLVM 22, which came with Rust 1.95.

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

    /// For a kernel that indexes an array at run time.
    #[track_caller]
    fn has_local(self, bytes: u32) -> Self {
        assert_eq!(self.used.local, bytes, "{}", self.used);
        self
    }

    /// A panicking thread claims the report with a compare-and-swap.
    #[track_caller]
    fn has_no_checks(self) -> Self {
        self.lacks("atom.global.cas")
    }

    #[track_caller]
    fn has_no_wide_arithmetic(self) -> Self {
        ["mul.lo.s64", "setp.eq.b64", "setp.ne.b64", "setp.lt.u64", "setp.ge.u64", "selp.b64"]
            .into_iter()
            .fold(self, Self::lacks)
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
    timed("histogram", Proved).fits(32).has(1, "ld.global.nc.v4").has(16, "atom.shared.add").has(1, "red.global.add");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn scalars_come_through_the_read_only_cache_several_at_a_time() {
    timed("transpose", Proved).fits(32).has(4, "ld.global.nc").has_just(4, "st.shared");
    timed("stencil", Proved).fits(48).has(7, "ld.global.nc").has(2, "fma.rn.f64");
    timed("spmv", Proved).fits(32).has(14, "ld.global.nc").has_just(3, "shfl.sync.bfly");
    timed("softmax", Proved).fits(32).has(6, "ld.global.nc").has_just(10, "shfl.sync.bfly");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn arithmetic_is_unrolled_and_fused_and_shares_its_loads() {
    timed("convolution", Proved).fits(64).has_just(196, "fma.rn.f32").has_just(70, "ld.shared");
    timed("black_scholes", Proved).fits(32).has_just(3, "ex2.approx").has(30, "fma.rn.f32");
    timed("nbody", Proved).fits(40).has(32, "rsqrt.approx").has(32, "ld.shared.v4").has(6 * 32, "fma.rn.f32");
    timed("matmul", Proved).fits(128).has(4 * 512, "fma.rn.f32").lacks("ld.shared.b32");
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
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn views_and_padding_cost_no_checks_and_no_wide_arithmetic() {
    timed("naive_matmul", Proved).fits(32).has_no_checks().has_no_wide_arithmetic().has(4, "fma.rn.f32");
    timed("median", Proved).fits(32).has_no_checks().has_no_wide_arithmetic().has_just(9, "ld.global.nc");
    timed("life", Proved).fits(32).has_no_checks().has_no_wide_arithmetic().has_just(9, "ld.global.nc");
    timed("conv_layer", Proved).fits(32).has_no_checks().has_no_wide_arithmetic();
    timed("kmeans", Proved).fits(32).has_no_checks().has_no_wide_arithmetic();
    timed("strided_add", Proved).fits(32).lacks("mul.lo.s64").lacks("div").lacks("rem");
    timed("backprojection", Proved).fits(32).has_no_wide_arithmetic().has(4, "cvt.rzi.u32.f32");
    timed("table_lookup", Proved).fits(32).lacks("cvt.rzi.u64");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn only_arrays_that_are_indexed_at_run_time_stay_in_local_memory() {
    // One store initialises the stack, and two push.
    timed("bvh", Proved).has_local(128).has_just(3, "st.local").has_just(2, "ld.global.nc.v4");
    timed("tracer", Proved).has_local(128).has_just(3, "st.local");
    timed("sha256", Proved).fits(32).has_no_checks().has_just(4, "ld.global.nc.v4");
    timed("chacha20", Proved).fits(40).has_no_checks().has(4, "st.global.v4");
    timed("seismic", Proved).fits(32).has_no_checks();
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn loops_over_iterators_and_with_barriers_are_unrolled() {
    timed("pathfinder", Proved).fits(32).has_just(7, "barrier.sync");
    timed("layernorm", Proved).fits(32).has_no_checks().has(4 * 5, "ld.global.nc");
    timed("cross_entropy", Proved).fits(32).has(4 * 2, "ld.global.nc");
    // A second loop for the first hit would have more roots.
    timed("ray_cast", Proved).fits(32).has_just(7, "ld.global.nc.v4").has_just(8, "sqrt.rn");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn idioms_become_their_instructions() {
    timed("int8_matmul", Proved).fits(32).has_just(16, "dp4a");
    timed("block_match", Proved).fits(128).has(64, "sad").lacks("abs");
    timed("deposit", Proved).fits(32).has(1, "red.global.add").lacks("atom.global.add");
    timed("hash_join", Proved).fits(32).has_just(1, "ld.global.nc.v2");
    timed("lennard_jones", Proved).fits(32).has(1, "ld.global.nc.v4");
    timed("lexer", Proved).fits(32).lacks("brx");
    timed("top_k", Proved).fits(32).lacks("shfl.sync.bfly");
}

#[rustversion::since(1.95)]
#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn loads_start_ahead_of_checks_on_the_data() {
    let Code { ptx, .. } = timed("group_by", Proved).fits(32);
    let between_branches = ptx.split(" bra ").map(|stretch| stretch.matches("ld.global.nc.b16").count());
    assert_eq!(between_branches.max(), Some(4));
    assert!(ptx.contains("@never nanosleep"));
}
