//! Step 4: LLVM's O3 with the NVPTX target machine, and our own passes within it.

pub(crate) mod address_spaces;
mod addresses;
mod alignment;
mod checks;
mod clause;
mod compares;
mod counters;
mod cursors;
mod extensions;
#[cfg(test)]
mod filetests;
mod float_casts;
mod indices;
mod latches;
mod narrow;
mod nests;
mod null_checks;
mod options;
mod pins;
mod polynomial;
mod ranges;
mod small_launch;
mod speculate;
mod thaw;
mod trips;
mod wide_copies;

pub(crate) use checks::Cold;
pub(crate) use small_launch::assume as assume_small_launch;

use crate::ir::{Module, Op, Value};
use crate::{kernel::Kernel, legalise::PANIC, problem::Problem};
use checks::hoist::Loops;
use gpu_abi::proof::Proof;

/// A GPU wants far more unrolling than a CPU, since it hides latency with
/// independent loads. Sinking is left to the back end, after `pins`, and not done on machine code, where a load would lose
/// its line. Strength reduction would give each address in a
/// loop a 64-bit counter of its own, and registers are scarcer than additions.
pub(crate) const LLVM_OPTIONS: &str = "-unroll-threshold=2000 -unroll-partial-threshold=150 \
    -unroll-runtime-multi-exit -unroll-max-count=4 -scev-cheap-expansion-budget=8 -instcombine-code-sinking=false -disable-lsr -disable-machine-sink";

/// The first half of O3, which inlines, simplifies, and unrolls the loops whose counts are known.
const SIMPLIFY: &str = "thinlto-pre-link<O3>";
const TIDY: &str =
    "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg";
/// What a GPU needs of the second half.
const UNROLL: &str = "lower-constant-intrinsics,loop-mssa(loop-rotate,licm,indvars,loop-deletion),loop-unroll<O3>,sroa<preserve-cfg>,gvn";
const FINISH: &str = "infer-alignment,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg";

/// How many levels of loops get a round of their own.
const NESTING: usize = 3;

/// The first half, which all variants of a kernel go through.
pub(crate) fn simplify(kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    address_spaces::detect_wrapping_offsets(module, kernel.entry());
    let simplify = || {
        null_checks::remove(module);
        alignment::expose(module);
        options::thread(kernel)?;
        nests::keep_rolled(module);
        kernel.run(SIMPLIFY)
    };
    simplify()?;
    for _ in 0..NESTING {
        if !latches::run(module) {
            break;
        }
        simplify()?;
    }
    // An array's iterator holds its counter beside the elements. Each round frees the counters of one more level of
    // loops from memory, which lets those loops unroll, which frees the elements.
    for _ in 0..NESTING {
        let before = locals(module);
        if before == 0 || simplify().map(|()| locals(module) == before)? {
            break;
        }
    }
    null_checks::remove(module);
    alignment::expose(module);
    module.check_known()
}

/// Removes the checks that the host can decide at a launch, and returns how it does so.
pub(crate) fn prove(kernel: &Kernel) -> Result<Option<Proof>, Problem> {
    let Some(proof) = checks::prove::run(kernel)? else { return Ok(None) };
    kernel.run(&format!("function({TIDY})"))?;
    Ok(Some(proof))
}

/// The second half: the checks that are left, unrolling, and addresses.
pub(crate) fn finish(kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    let tidy = |passes: &str| kernel.run(&format!("function({passes})"));
    let has_checks = || module.function(PANIC).is_some_and(|panic| panic.is_used());

    for round in 1..=NESTING {
        tidy("loop-simplify")?;
        if !has_checks() {
            break;
        }
        // Exact guards first, since only they can be hoisted again.
        let exact = round < NESTING && checks::hoist::run(module, Loops::Nested)?;
        if exact || checks::hoist::run(module, Loops::All)? {
            tidy(TIDY)?;
        }
        if !exact {
            break;
        }
    }
    tidy("loop-simplify")?;
    counters::run(module);
    tidy(&format!("instcombine<no-verify-fixpoint>,adce,{UNROLL},{TIDY}"))?;
    if alignment::assume_tested(module)? {
        address_spaces::infer(kernel)?;
        tidy("infer-alignment")?;
    }
    drop_assumptions(module);
    if has_checks() {
        checks::merge::run(module);
        tidy(TIDY)?;
    }
    wide_copies::run(module);
    float_casts::run(module)?;
    address_spaces::infer(kernel)?;
    tidy(FINISH)?;
    addresses::run(module);
    tidy("instsimplify,dce")?;
    narrow::run(module)?;
    thaw::run(module);
    kernel.run("function(instsimplify,early-cse,div-rem-pairs,adce),globaldce")?;
    extensions::repeat(module);
    compares::keep_apart(module);
    pins::insert(module);
    module.check_known()
}

/// How many times local memory is used.
fn locals(module: &Module) -> usize {
    module.instructions().into_iter().filter(|each| each.is(Op::Alloca)).map(|local| local.users().len()).sum()
}

/// They have done their work, and would keep values alive and branches from merging.
fn drop_assumptions(module: &Module) {
    module.function("llvm.assume").into_iter().flat_map(Value::calls).for_each(Value::erase);
}
