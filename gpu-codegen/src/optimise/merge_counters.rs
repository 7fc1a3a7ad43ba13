//! Keeps one of two phis that always differ by the same constant.
//!
//! ```text
//! %i = phi [%start, %entry], [%next + 31, %latch]                 %i = phi [%start, %entry], [%next + 31, %latch]
//! %next = phi [%start + 1, %entry], [%next + 32, %latch]    =>    %next = %i + 1
//! ```
//!
//! An iterator keeps its next index beside the current one, and `enumerate` its own count. Neither LLVM nor our analyses
//! take `%i` for an induction variable while it comes from the other.
//!
//! The distance is found by induction: it is that of the incoming values on every edge, given that it held before.

use crate::analysis::polynomial::{Polynomial, Products, Term};
use crate::analysis::Flow;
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
            let phis = Vec::from_iter(cycle.header.phis().into_iter().filter(|phi| phi.ty().int_bits() == Some(64)));
            let mut kept: Vec<Value> = Vec::new();
            for phi in phis.into_iter().take(MAX_PHIS) {
                let mut distances = kept.iter().enumerate();
                let found = distances.find_map(|(at, &other)| Some((at, of_phis([phi, other], &mut Vec::new())?)));
                let Some((at, distance)) = found else {
                    kept.push(phi);
                    continue;
                };
                // The smaller stays, since adding to it is unlikely to wrap.
                let larger = if distance < 0 { std::mem::replace(&mut kept[at], phi) } else { phi };
                let distance = phi.ty().constant(distance.unsigned_abs().into());
                larger.replace(Builder::before(cycle.header.after_phis()).binary(Op::Add, kept[at], distance));
                changed = true;
            }
        }
    }
    changed
}

/// A pair of phis in one block, with the distance that is being tried for it once there is one.
type Hypothesis = ([Value; 2], Option<i64>);

/// How much greater the first is than the second.
fn of_phis(pair @ [first, second]: [Value; 2], tried: &mut Vec<Hypothesis>) -> Option<i64> {
    if let Some(&(_, distance)) = tried.iter().find(|(known, _)| *known == pair) {
        return distance;
    }
    if tried.len() == DEPTH || !pair.iter().all(|phi| phi.instruction_op() == Some(Op::Phi)) || first.block() != second.block() {
        return None;
    }
    let others = second.incoming();
    let partner = |(value, from)| Some([value, others.iter().find(|(_, other)| *other == from)?.0]);
    let edges: Vec<[Value; 2]> = first.incoming().into_iter().map(partner).collect::<Option<_>>()?;
    let at = tried.len();
    tried.push((pair, None));
    let guess = edges.iter().find_map(|&edge| of_values(edge, tried));
    tried[at].1 = guess;
    let distance = guess.filter(|_| edges.iter().all(|&edge| of_values(edge, tried) == guess));
    tried.pop();
    distance
}

fn of_values(pair: [Value; 2], tried: &mut Vec<Hypothesis>) -> Option<i64> {
    // Two uses of `undef` need not agree, and one of the pair must not bring poison to the other's users.
    if pair.iter().any(|value| value.is_undefined()) {
        return None;
    }
    let [first, second] = pair.map(|value| Polynomial::of(value, Products::Opaque));
    let Polynomial { terms, constant } = first.minus(&second);
    let with_weight = |wanted: i64| {
        let is_wanted = |term: &&Term| term.weight == wanted.cast_unsigned() && term.factors[0].ty() == pair[0].ty();
        Some(terms.iter().find(is_wanted)?.factors[0])
    };
    match terms.len() {
        0 => Some(constant.cast_signed()),
        2 => of_phis([with_weight(1)?, with_weight(-1)?], tried)?.checked_add(constant.cast_signed()),
        _ => None,
    }
}
