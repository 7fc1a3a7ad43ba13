//! Carries the default of an `unwrap_or` in the payload of its `Option`, which then needs no flag.
//!
//! ```text
//! best = None;                                 best = 0;
//! for … { if better { best = Some(x) } }  =>   for … { if better { best = x } }
//! best.unwrap_or(0)                            best
//! ```

use crate::ir::{Builder, Compare, Op, Value};
use rustc_hash::FxHashMap;

const MAX_PAIRS: usize = 24;

/// The phis and selects that carry a flag and a payload side by side.
struct Web {
    pairs: Vec<[Value; 2]>,
    default: Value,
}

/// Returns whether `select` was such an `unwrap_or`, and has been replaced.
pub(super) fn carry(select: Value) -> bool {
    let Some([condition, yes, no]) = select.operands_of(Op::Select) else { return false };
    // The condition, as a test for a flag being zero or not.
    let (flag, is_zero) = match (condition.comparison(), condition.instruction_op()) {
        (Some(how @ (Compare::Eq | Compare::Ne)), _) if condition.operand(1).as_int() == Some(0) => {
            (condition.operand(0), how == Compare::Eq)
        }
        (_, Some(Op::Trunc)) if condition.has_nuw() => (condition.operand(0), false),
        _ => (condition, false),
    };
    let (payload, default) = if is_zero { (no, yes) } else { (yes, no) };
    let mut web = Web { pairs: Vec::new(), default };
    if !default.is_constant() || !flag.is(Op::Phi) || web.collect([flag, payload]).is_none() {
        return false;
    }
    // Or the flag would stay, beside two payloads.
    let is_in_web = |user: &Value| [select, condition].contains(user) || web.pairs.iter().any(|[flag, _]| flag == user);
    if !web.pairs.iter().map(|&[flag, _]| flag).chain([condition]).all(|flag| flag.users().iter().all(is_in_web)) {
        return false;
    }
    select.replace_uses(web.build([flag, payload], &mut FxHashMap::default()));
    true
}

impl Web {
    fn collect(&mut self, pair @ [flag, _]: [Value; 2]) -> Option<()> {
        if flag.as_int().is_some() || self.pairs.contains(&pair) {
            return Some(());
        }
        self.pairs.push(pair);
        let arms = arms(pair).filter(|_| self.pairs.len() <= MAX_PAIRS)?;
        arms.into_iter().try_for_each(|arm| self.collect(arm))
    }

    fn build(&self, pair @ [flag, payload]: [Value; 2], built: &mut FxHashMap<[Value; 2], Value>) -> Value {
        if let Some(flag) = flag.as_int() {
            return if flag == 0 { self.default } else { payload };
        } else if let Some(&known) = built.get(&pair) {
            return known;
        }
        let (builder, arms) = (Builder::before(payload), arms(pair).unwrap_or_default());
        // Not a duplicate, whose fast-math flags could make the default poison. Its operands are set below.
        let copy = if payload.is(Op::Select) {
            builder.select(payload.operand(0), payload, payload)
        } else {
            let phi = builder.phi(payload.ty());
            payload.incoming().into_iter().for_each(|(value, from)| phi.add_incoming(value, from));
            phi
        };
        built.insert(pair, copy);
        for (index, arm) in arms.into_iter().enumerate() {
            copy.set_operand(index + usize::from(payload.is(Op::Select)), self.build(arm, built));
        }
        copy
    }
}

/// The pairs that `payload` and its flag choose among together, in the order of the payload's operands.
fn arms([flag, payload]: [Value; 2]) -> Option<Vec<[Value; 2]>> {
    match (flag.instruction_op()?, payload.instruction_op()?) {
        (Op::Phi, Op::Phi) if flag.block() == payload.block() => {
            let flags = flag.incoming();
            let pair = |(value, from)| Some([flags.iter().find(|(_, other)| *other == from)?.0, value]);
            payload.incoming().into_iter().map(pair).collect()
        }
        (Op::Select, Op::Select) if flag.operand(0) == payload.operand(0) => {
            Some([1, 2].map(|arm| [flag.operand(arm), payload.operand(arm)]).into())
        }
        _ => None,
    }
}
