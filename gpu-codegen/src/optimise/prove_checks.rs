//! Removes the checks that the arguments and the grid decide, and leaves a proof for the host to complete.
//!
//! ```text
//! if y < height && x < width {                  if y < height && x < width {
//!     check(y * width + x < len)         =>         load a[y * width + x]
//!     load a[y * width + x]                     }
//! }                                             proof: no value of y * width + x is at least len
//! ```
//!
//! The range analysis writes the steps that give the set of values with which a check would fail. The runtime evaluates
//! them for a launch, and runs this code only if every such set is empty. Otherwise it runs code that has all its
//! checks.
//!
//! The sets describe the kernel with its checks. If they are empty, the first check to fail there is not one of those
//! removed, so the two kernels behave alike up to any panic. A wrong choice of checks therefore costs only speed.
//!
//! The same proof can show that the operands of a comparison or a division fit in 32 bits. `x + dx - radius` could need
//! 33 for all that the compiler knows, but does so in no ordinary launch. And it can show that a slice is aligned for
//! wider accesses than its type is, and that a load is within its slice whatever the checks before it find.
//!
//! A claim is *risky* if a correct launch can fail it, as when only the data keeps an index in bounds. A kernel that
//! has such claims is compiled once more without them, so that such a launch loses no others.

mod aligned_slices;
mod data_dependent;
mod prover;
mod safe_loads;

use super::conditions::{remove_clauses, with_sense};
use super::narrow_integers::{self, Fit};
use crate::analysis::checks::{Check, Cold};
use crate::analysis::{Flow, clause::Clause, data::Data, ranges::Ranges};
use crate::ir::{AttributeIndex, Builder, Intrinsic, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use prover::Prover;

pub(crate) fn run(kernel: &mut Kernel) -> Result<bool, Problem> {
    prove(kernel, true)
}

/// Leaves out the claims that a correct launch can fail.
pub(crate) fn run_sure(kernel: &mut Kernel) -> Result<bool, Problem> {
    prove(kernel, false)
}

fn prove(kernel: &mut Kernel, takes_risks: bool) -> Result<bool, Problem> {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let warm = Vec::from_iter(flow.blocks().iter().copied().filter(|&block| !cold.contains(block)));
    let data = Data::of(kernel, &flow);
    let mut safe =
        if takes_risks { safe_loads::wanted(&kernel.module, &flow, &cold, &data, &warm) } else { Vec::new() };
    let (mut prover, mut proved) = (Prover::new(Ranges::for_proof(kernel, &flow, &cold)), Vec::new());
    let (depends_on_data, mut has_risks) = (data_dependent::blocks(&data, &flow, &cold), false);
    for check in warm.iter().filter_map(|&block| cold.check(block)) {
        let is_risky = depends_on_data.contains(&check.branch.block());
        if is_risky && !takes_risks {
            continue;
        }
        let clauses =
            Vec::from_iter(check.clauses.iter().copied().filter(|&clause| prover.holds(clause, check.branch.block())));
        if !clauses.is_empty() {
            has_risks |= is_risky;
            proved.push((check, clauses));
        }
    }
    let claims = prover.claims();
    safe.retain(|each| each.clauses.iter().all(|&clause| prover.holds(clause, each.load.block())));
    has_risks |= prover.claims() > claims;
    let mut aligned = aligned_slices::wanted(kernel, &warm);
    aligned.retain(|each| {
        (takes_risks || !each.is_risky) && prover.is_multiple(kernel.parameter_start(each.parameter), each.bytes)
    });
    has_risks |= aligned.iter().any(|each| each.is_risky);

    let (mut ranges, mut narrow) = (Ranges::new(kernel, &flow), Vec::new());
    for instruction in warm.iter().flat_map(|block| block.instructions()) {
        if let Some(fit) = fit_to_prove(instruction)
            && let Some(operands) = narrow_integers::wide_operands(instruction)
            && !instruction.users().is_empty()
            && operands.iter().any(|&operand| !ranges.anywhere(operand).fits_i32())
            && !instruction.users().into_iter().any(|user| is_read_by_later_passes(user, &flow, &cold))
            && prover.fit_in_32_bits(&operands, fit == Fit::Signed, instruction.block())
        {
            narrow.push((instruction, fit));
        }
    }
    if proved.is_empty() && narrow.is_empty() && aligned.is_empty() && safe.is_empty() {
        return Ok(false);
    }
    let proof = prover.finish();
    for (check, clauses) in &proved {
        if flow.loop_of(check.branch.block()).is_none() {
            assume(kernel, check, clauses)?;
        }
        remove_clauses(check, clauses);
    }
    safe.iter().for_each(|each| each.load.mark_in_bounds());
    narrow_integers::rewrite(&kernel.module, &narrow)?;
    for each in aligned {
        kernel.entry().add_number(AttributeIndex::Parameter(each.parameter), "align", each.bytes);
    }
    (kernel.notes.proof, kernel.notes.is_proof_risky) = (Some(proof), has_risks);
    Ok(true)
}

/// Keeps what a check showed about the sizes, such as that a chunk is not empty, for the loops after it.
fn assume(kernel: &Kernel, check: &Check, clauses: &[Clause]) -> Result<(), Problem> {
    // A clause may be poison where an earlier one fails.
    if clauses.len() == check.clauses.len() {
        let builder = Builder::before(check.branch);
        for &Clause { condition, holds } in clauses {
            builder.call(kernel.module.intrinsic("llvm.assume", &[])?, &[with_sense(&builder, condition, holds)]);
        }
    }
    Ok(())
}

/// For the instructions that read all of their operands. The arithmetic that feeds them can then be narrowed without a
/// proof.
fn fit_to_prove(instruction: Value) -> Option<Fit> {
    use Intrinsic::{SMax, SMin, UMax, UMin};
    match instruction.op()? {
        Op::ICmp | Op::SiToFp => Some(Fit::Signed),
        Op::Call if matches!(instruction.intrinsic()?, UMin | UMax | SMin | SMax) => Some(Fit::Signed),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::UiToFp => Some(Fit::Unsigned),
        _ => None,
    }
}

/// Whether `user` is a check or a loop's exit, whose conditions must stay recognisable.
fn is_read_by_later_passes(user: Value, flow: &Flow, cold: &Cold) -> bool {
    let block = user.block();
    let exits =
        || flow.loop_of(block).is_some_and(|cycle| block.successors().into_iter().any(|next| !cycle.contains(next)));
    user.is(Op::Branch) && (cold.check(block).is_some() || exits())
}
