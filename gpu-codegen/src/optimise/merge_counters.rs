//! Keeps one of two counters that always differ by the same constant: the one that the loop tests, if it can.
//!
//! ```text
//! %i = phi [%start, %entry], [%next + 31, %latch]                 %i = phi [%start, %entry], [%next + 31, %latch]
//! %next = phi [%start + 1, %entry], [%next + 32, %latch]    =>    %next = %i + 1
//! ```
//!
//! An iterator keeps its next index beside the current one, and `enumerate` its own count. Neither LLVM nor our
//! analyses take `%i` for an induction variable while it comes from the other.
//!
//! The distance is found by induction: it is that of the incoming values on every edge, given that it held before.

use crate::analysis::Flow;
use crate::analysis::induction::{InductionVariable, SimpleLoop};
use crate::analysis::polynomial::{self, Polynomial, Products, Term};
use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

/// How many pairs of phis may lie between a pair and the values that show its distance.
const DEPTH: usize = 4;
/// A header with more integer phis than this holds an array, and comparing them all would be slow.
const MAX_PHIS: usize = 16;

/// Returns whether it merged any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let mut changed = false;
    for function in kernel.module.definitions() {
        for cycle in Flow::of(function).loops() {
            let counters =
                || cycle.header.phis().into_iter().filter(|phi| phi.ty().int_bits() == Some(64)).take(MAX_PHIS);
            while counters().any(|phi| counters().any(|kept| kept != phi && merge(phi, kept))) {
                changed = true;
            }
            changed |= SimpleLoop::of(cycle).and_then(shift_to_test).is_some();
        }
    }
    changed
}

/// Makes a loop that tests `i + c` count from `c - step` higher, so that it tests the counter's next value.
fn shift_to_test(simple: SimpleLoop) -> Option<()> {
    let (left, _, right) = simple.backedge_condition()?.comparison()?;
    let tested = [[left, right], [right, left]].into_iter().find(|&[_, limit]| simple.is_invariant(limit))?[0];
    let [phi, offset] = tested.operands_of(Op::Add)?;
    let InductionVariable { start, step, .. } = simple.variable(phi)?;
    let lead = offset.as_signed()?.checked_sub(step.as_signed()?).filter(|&lead| lead > 0)?;
    let lead = phi.ty().constant(lead as u128);
    let shifted = Builder::before(phi).phi(phi.ty());
    shifted.add_incoming(Builder::before(simple.entry.terminator()).binary(Op::Add, start, lead), simple.entry);
    shifted.add_incoming(tested, simple.latch);
    // If `i + c` does not wrap and the step is positive, neither part of that sum does.
    let is_unsigned = tested.has_nuw() && step.as_signed() > Some(0);
    tested.replace(Builder::before(tested).binary(Op::Add, shifted, step).with_no_wrap(is_unsigned, false));
    phi.replace(Builder::before(simple.cycle.header.after_phis()).binary(Op::Sub, shifted, lead));
    Some(())
}

/// Computes `phi` from `kept`, if that is never the greater, so that the addition is unlikely to wrap.
fn merge(phi: Value, kept: Value) -> bool {
    let mut search = Search::default();
    let Some(distance) = search.of_phis([phi, kept]).filter(|&distance| distance >= 0) else { return false };
    // The users of `phi` must not get poison from what only `kept` is made of.
    let own_parts = |&[other, own]: &[Value; 2]| &polynomial::parts(own) - &polynomial::parts(other);
    let parts = Vec::from_iter(search.edges.iter().flat_map(own_parts).filter(|part| !search.kept_phis.contains(part)));
    let can_wrap = |part: &Value| matches!(part.op(), Some(Op::Add | Op::Sub)) && part.ty() == phi.ty();
    if !parts.iter().all(can_wrap) {
        return false;
    }
    parts.into_iter().for_each(Value::drop_poison_flags);
    phi.replace(Builder::before(phi.block().after_phis()).binary(Op::Add, kept, phi.ty().constant(distance as u128)));
    true
}

#[derive(Default)]
struct Search {
    /// The pairs of phis under way, each with the distance that is being tried for it once there is one.
    hypotheses: Vec<([Value; 2], Option<i64>)>,
    /// The second of each pair of phis whose distance was found, and the pairs of values that come into them.
    kept_phis: Vec<Value>,
    edges: Vec<[Value; 2]>,
}

impl Search {
    /// How much greater the first is than the second.
    fn of_phis(&mut self, pair @ [first, second]: [Value; 2]) -> Option<i64> {
        if let Some(&(_, distance)) = self.hypotheses.iter().find(|(known, _)| *known == pair) {
            return distance;
        }
        let are_phis = pair.iter().all(|phi| phi.instruction_op() == Some(Op::Phi));
        if self.hypotheses.len() == DEPTH || !are_phis || first.block() != second.block() {
            return None;
        }
        let others = second.incoming();
        let partner = |(value, from)| Some([value, others.iter().find(|(_, other)| *other == from)?.0]);
        let edges: Vec<[Value; 2]> = first.incoming().into_iter().map(partner).collect::<Option<_>>()?;
        let at = self.hypotheses.len();
        self.hypotheses.push((pair, None));
        let guess = edges.iter().find_map(|&edge| self.of_values(edge));
        self.hypotheses[at].1 = guess;
        let distance = guess.filter(|_| edges.iter().all(|&edge| self.of_values(edge) == guess));
        self.hypotheses.pop();
        if distance.is_some() {
            self.kept_phis.push(second);
            self.edges.extend(edges);
        }
        distance
    }

    fn of_values(&mut self, pair: [Value; 2]) -> Option<i64> {
        // Two uses of `undef` need not agree.
        if pair.iter().any(|value| value.is_undefined()) {
            return None;
        }
        let [first, second] = pair.map(|value| Polynomial::of(value, Products::Opaque));
        let Polynomial { terms, constant } = first.minus(&second);
        let with_weight = |wanted: i64| {
            let is_wanted =
                |term: &&Term| term.weight == wanted.cast_unsigned() && term.factors[0].ty() == pair[0].ty();
            Some(terms.iter().find(is_wanted)?.factors[0])
        };
        match terms.len() {
            0 => Some(constant.cast_signed()),
            2 => self.of_phis([with_weight(1)?, with_weight(-1)?])?.checked_add(constant.cast_signed()),
            _ => None,
        }
    }
}
