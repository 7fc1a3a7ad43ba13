//! Makes one select of several that choose between the same two values.
//!
//! ```text
//! if p { a } else if q { min(a, b) } else { b }     =>     if p || q && a < b { a } else { b }
//! ```
//!
//! LLVM leaves that of a comparison with a tie-break, for each field of a struct. A GPU joins predicates as it computes
//! them, so the fields then share one condition at no cost.

use crate::ir::{Builder, Compare, Intrinsic, Op, Value};
use crate::kernel::Kernel;

/// How many selects deep a tree is read.
const DEPTH: usize = 4;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    let is_root = |each: &Value| {
        each.is(Op::Select) && each.ty().int_bits() != Some(1) && each.operand(0).ty().int_bits() == Some(1)
    };
    // The outermost first, while its tree is whole.
    for root in module.instructions().into_iter().rev().filter(is_root) {
        let Some(tree) = (2..=DEPTH).rev().map(|depth| Tree::of(root, root, depth)).find(Tree::is_worth_joining) else {
            continue;
        };
        let (builder, leaves) = (Builder::before(root), tree.leaves());
        root.replace_uses(builder.select(tree.gives(leaves[0], &builder), leaves[0], leaves[1]));
    }
}

enum Tree {
    Leaf(Value),
    Choice(Condition, Box<[Tree; 2]>),
}

enum Condition {
    Computed(Value),
    /// That of a minimum or a maximum.
    Implied(Compare, [Value; 2]),
}

impl Tree {
    fn of(value: Value, root: Value, depth: usize) -> Tree {
        let is_part =
            value == root || value.is_instruction() && value.block() == root.block() && value.users().len() == 1;
        let choice = |condition, arms: [Value; 2]| {
            Tree::Choice(condition, Box::new(arms.map(|arm| Tree::of(arm, root, depth - 1))))
        };
        if !is_part || depth == 0 {
            return Tree::Leaf(value);
        } else if let Some([condition, yes, no]) =
            value.operands_of(Op::Select).filter(|[condition, _, _]| condition.ty().int_bits() == Some(1))
        {
            return choice(Condition::Computed(condition), [yes, no]);
        }
        let how = match value.intrinsic().filter(|_| value.ty().int_bits().is_some()) {
            Some(Intrinsic::UMin) => Compare::Ult,
            Some(Intrinsic::UMax) => Compare::Ugt,
            Some(Intrinsic::SMin) => Compare::Slt,
            Some(Intrinsic::SMax) => Compare::Sgt,
            _ => return Tree::Leaf(value),
        };
        let operands = [value.operand(0), value.operand(1)];
        Tree::Choice(Condition::Implied(how, operands), Box::new(operands.map(Tree::Leaf)))
    }

    /// Each once.
    fn leaves(&self) -> Vec<Value> {
        match self {
            Tree::Leaf(value) => vec![*value],
            Tree::Choice(_, arms) => {
                let mut leaves = arms[0].leaves();
                leaves.extend(Vec::from_iter(arms[1].leaves().into_iter().filter(|leaf| !leaves.contains(leaf))));
                leaves
            }
        }
    }

    fn is_worth_joining(&self) -> bool {
        let is_nested = matches!(self, Tree::Choice(_, arms) if arms.iter().any(|arm| matches!(arm, Tree::Choice(..))));
        is_nested && self.leaves().len() == 2
    }

    /// The condition under which it chooses `leaf`.
    fn gives(&self, leaf: Value, builder: &Builder) -> Value {
        match self {
            Tree::Leaf(value) => builder.int(1).constant((*value == leaf).into()),
            Tree::Choice(condition, arms) => {
                let condition = match *condition {
                    Condition::Computed(condition) => condition,
                    Condition::Implied(how, [left, right]) => builder.compare(how, left, right),
                };
                builder.select(condition, arms[0].gives(leaf, builder), arms[1].gives(leaf, builder))
            }
        }
    }
}
