//! The comparisons that are known to hold at each place in a kernel.

use super::sum::Sum;
use crate::analysis::Flow;
use crate::ir::{Block, Compare, Op, Value};
use crate::optimise::checks::Cold;
use crate::optimise::clause::Clause;
use gpu_abi::proof::{Integer, Relation};
use std::collections::HashMap;
use std::rc::Rc;

/// Outer facts are not looked at beyond this many, or long chains of branches would take quadratic time.
const MOST_FACTS: usize = 32;

/// A clause and all those before it. The default has none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Scope(Option<usize>);

/// `subject` stands in `relation` to `other`.
pub(super) struct Fact {
    pub(super) subject: Value,
    pub(super) relation: Relation,
    pub(super) other: Value,
    pub(super) ty: Integer,
    /// What was known before it.
    pub(super) before: Scope,
    pub(super) sum: Sum,
    /// If the subject is an extension: what it extends, and how.
    pub(super) source: Option<(Sum, Integer)>,
}

pub(super) struct Facts {
    /// Each comparison, from both of its sides.
    all: Vec<[Rc<Fact>; 2]>,
    extended: HashMap<(Scope, Value, bool), Scope>,
    blocks: HashMap<Block, Scope>,
}

/// The type of an integer that a proof can follow.
pub(super) fn integer(value: Value, signed: bool) -> Option<Integer> {
    value.ty().int_bits().filter(|&bits| bits <= 64).map(|bits| Integer { bits: bits as u8, signed })
}

impl Facts {
    /// Checks are left out. An index that is known only to have passed one may well be too large for another slice.
    pub(super) fn of(flow: &Flow, cold: &Cold) -> Facts {
        let mut facts = Facts { all: Vec::new(), extended: HashMap::new(), blocks: HashMap::new() };
        for &block in &flow.blocks {
            let scope = match (&block.predecessors()[..], flow.dominator(block)) {
                (&[source], _) if cold.check(source).is_none() => facts.on_edge(source, block),
                (_, dominator) => dominator.map_or_else(Scope::default, |dominator| facts.at(dominator)),
            };
            facts.blocks.insert(block, scope);
        }
        facts
    }

    pub(super) fn at(&self, block: Block) -> Scope {
        self.blocks.get(&block).copied().unwrap_or_default()
    }

    pub(super) fn on_edge(&mut self, source: Block, target: Block) -> Scope {
        self.with(self.at(source), Clause::on_edge(source, target))
    }

    pub(super) fn with(&mut self, scope: Scope, clauses: impl IntoIterator<Item = Clause>) -> Scope {
        clauses.into_iter().fold(scope, |before, clause| {
            *self.extended.entry((before, clause.condition, clause.holds)).or_insert_with(|| {
                let Some(sides) = Fact::sides(clause, before) else { return before };
                self.all.push(sides.map(Rc::new));
                Scope(Some(self.all.len() - 1))
            })
        })
    }

    /// The latest first.
    pub(super) fn within(&self, scope: Scope) -> Vec<[Rc<Fact>; 2]> {
        let sides = |scope: Scope| Some(self.all[scope.0?].clone());
        std::iter::successors(sides(scope), |[fact, _]| sides(fact.before)).take(MOST_FACTS).collect()
    }
}

impl Fact {
    pub(super) fn sides(Clause { condition, holds }: Clause, before: Scope) -> Option<[Fact; 2]> {
        let (left, how, right) = match condition.comparison() {
            Some(how) => (condition.operand(0), if holds { how } else { how.negated() }, condition.operand(1)),
            None => (condition, Compare::Eq, condition.ty().constant(holds.into())),
        };
        Some([Fact::new(left, how, right, before)?, Fact::new(right, how.swapped(), left, before)?])
    }

    fn new(subject: Value, how: Compare, other: Value, before: Scope) -> Option<Fact> {
        use Compare::*;
        let relation = match how {
            Ult | Slt => Relation::Less,
            Ule | Sle => Relation::AtMost,
            Eq => Relation::Equal,
            Ne => Relation::Unequal,
            Uge | Sge => Relation::AtLeast,
            Ugt | Sgt => Relation::Greater,
        };
        let ty = integer(subject, matches!(how, Slt | Sle | Sgt | Sge))?;
        let extension = subject.op().filter(|op| subject.is_instruction() && matches!(op, Op::ZExt | Op::SExt));
        let source =
            extension.and_then(|op| Some((Sum::of(subject.operand(0)), integer(subject.operand(0), op == Op::SExt)?)));
        Some(Fact { subject, relation, other, ty, before, sum: Sum::of(subject), source })
    }
}
