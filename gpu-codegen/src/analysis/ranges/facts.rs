//! The comparisons that are known to hold at each place in a function.

use super::integer;
use crate::analysis::arithmetic::Checked;
use crate::analysis::polynomial::{Polynomial, Products};
use crate::analysis::{Flow, checks::Cold, clause::Clause};
use crate::ir::{Block, Compare, Module, Op, Value};
use gpu_abi::proof::{Integer, Relation};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Earlier comparisons than this many are forgotten, or long chains of branches would take quadratic time.
const MAX_COMPARISONS: usize = 32;

/// A list of facts: the latest comparison, and the scope before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Scope(u32);

impl Scope {
    pub(super) const EMPTY: Scope = Scope(0);
    /// Stays empty, and in it poison flags count for nothing.
    pub(super) const SPECULATED: Scope = Scope(1);
}

/// `subject` stands in `relation` to `other`.
pub(crate) struct Fact {
    pub(crate) subject: Value,
    pub(crate) relation: Relation,
    pub(crate) other: Value,
    pub(crate) ty: Integer,
    /// What was known before it.
    pub(crate) before: Scope,
    pub(super) form: Rc<Form>,
    /// If the subject is an extension: what it extends, and how that is read.
    pub(super) source: Option<(Rc<Form>, Integer)>,
    /// `other - subject`, if the fact says that this is not negative.
    pub(super) gap: Option<Polynomial>,
}

/// An integer as a linear polynomial.
pub(super) struct Form {
    pub(super) sum: Polynomial,
    pub(super) bits: u32,
    /// The same for forms that differ only by a constant, and seldom otherwise.
    hash: u64,
}

pub(crate) struct Facts<'a> {
    flow: &'a Flow,
    /// If given, the checks that lead to these blocks give no facts.
    without_checks: Option<&'a Cold>,
    /// The facts of each scope, latest first. Each comparison is there from both of its sides.
    scopes: Vec<Rc<[Rc<Fact>]>>,
    extended: FxHashMap<(Scope, Clause), Scope>,
    blocks: FxHashMap<Block, Scope>,
    forms: FxHashMap<Value, Rc<Form>>,
    /// What each block gives to `llvm.assume`.
    assumed: FxHashMap<Block, Vec<Clause>>,
}

impl Form {
    /// How much greater this is than `other`, if that is a constant.
    pub(super) fn distance_from(&self, other: &Form) -> Option<i64> {
        if self.hash == other.hash && self.bits == other.bits { self.sum.distance_from(&other.sum) } else { None }
    }
}

impl<'a> Facts<'a> {
    pub(super) fn new(module: &Module, flow: &'a Flow, without_checks: Option<&'a Cold>) -> Facts<'a> {
        let (extended, blocks, forms) = Default::default();
        let mut assumed: FxHashMap<Block, Vec<Clause>> = FxHashMap::default();
        let assume = module.function("llvm.assume").filter(|_| without_checks.is_none());
        for block in FxHashSet::from_iter(assume.into_iter().flat_map(Value::calls).map(Value::block)) {
            let calls = block.instructions().into_iter().filter(|each| each.callee() == assume);
            let conditions = calls.map(|call| call.operand(0)).filter(|condition| !condition.is_constant());
            assumed.insert(block, conditions.flat_map(|condition| Clause { condition, holds: true }.split()).collect());
        }
        Facts { flow, without_checks, scopes: vec![Rc::default(), Rc::default()], extended, blocks, forms, assumed }
    }

    pub(crate) fn at(&mut self, block: Block) -> Scope {
        if let Some(&known) = self.blocks.get(&block) {
            return known;
        }
        let is_left_out = |source| self.without_checks.is_some_and(|cold| cold.check(source).is_some());
        let scope = match (self.flow.dominator(block), &block.predecessors()[..]) {
            (None, _) => Scope::EMPTY,
            (Some(_), &[source]) if !is_left_out(source) => self.on_edge(source, block),
            (Some(dominator), _) => self.after(dominator),
        };
        self.blocks.insert(block, scope);
        scope
    }

    /// At the end of `block`. A proof takes no facts from assumptions, for the same reason as from checks.
    fn after(&mut self, block: Block) -> Scope {
        let (before, assumed) = (self.at(block), self.assumed.get(&block).cloned());
        self.with(before, assumed.unwrap_or_default())
    }

    /// For a proof: whether only checks use `condition`.
    pub(super) fn is_check(&self, condition: Value) -> bool {
        let is_check = |user: Value| {
            user.is(Op::Branch) && self.without_checks.is_some_and(|cold| cold.check(user.block()).is_some())
        };
        condition.users().into_iter().all(is_check)
    }

    pub(super) fn on_edge(&mut self, source: Block, target: Block) -> Scope {
        let before = self.after(source);
        self.with(before, Clause::on_edge(source, target))
    }

    pub(crate) fn with(&mut self, mut scope: Scope, clauses: impl IntoIterator<Item = Clause>) -> Scope {
        if scope == Scope::SPECULATED {
            return scope;
        }
        for clause in clauses {
            let before = scope;
            if let Some(&known) = self.extended.get(&(before, clause)) {
                scope = known;
            } else if let Some(sides) = self.sides(clause, before) {
                let earlier = self.within(before);
                let facts = sides.map(Rc::new).into_iter().chain(earlier.iter().cloned());
                scope = Scope(self.scopes.len() as u32);
                self.scopes.push(facts.take(2 * MAX_COMPARISONS).collect());
                self.extended.insert((before, clause), scope);
            }
        }
        scope
    }

    /// The latest first.
    pub(super) fn within(&self, scope: Scope) -> Rc<[Rc<Fact>]> {
        self.scopes[scope.0 as usize].clone()
    }

    /// What `clause` says of each of its operands. An overflow test is about its own truth, since sets do not show how
    /// a sum compares with its own addend.
    pub(crate) fn sides(&mut self, clause: Clause, before: Scope) -> Option<[Fact; 2]> {
        let Clause { condition, holds } = clause;
        let comparison = clause.comparison().filter(|_| Checked::with_overflow(condition).is_none());
        let (left, how, right) = comparison.unwrap_or((condition, Compare::Eq, condition.ty().constant(holds.into())));
        Some([self.fact(left, how, right, before)?, self.fact(right, how.swapped(), left, before)?])
    }

    fn fact(&mut self, subject: Value, how: Compare, other: Value, before: Scope) -> Option<Fact> {
        let (relation, ty) = (relation(how), integer(subject, how.is_signed())?);
        let extension = subject.instruction_op().filter(|op| matches!(op, Op::ZExt | Op::SExt));
        let source = extension
            .and_then(|op| Some((self.form(subject.operand(0)), integer(subject.operand(0), op == Op::SExt)?)));
        let form = self.form(subject);
        let has_gap = matches!(relation, Relation::Less | Relation::AtMost);
        let gap = has_gap.then(|| self.form(other).sum.minus(&form.sum));
        Some(Fact { subject, relation, other, ty, before, form, source, gap })
    }

    pub(super) fn form(&mut self, value: Value) -> Rc<Form> {
        let form = self.forms.entry(value).or_insert_with(|| {
            let sum = Polynomial::of(value, Products::Opaque);
            let hash =
                sum.terms.iter().fold(0, |hash, term| hash ^ term.factors[0].address().wrapping_mul(term.weight));
            Rc::new(Form { sum, bits: value.ty().int_bits().unwrap_or_default(), hash })
        });
        form.clone()
    }
}

pub(super) fn relation(how: Compare) -> Relation {
    use Compare::*;
    match how {
        Ult | Slt => Relation::Less,
        Ule | Sle => Relation::AtMost,
        Eq => Relation::Equal,
        Ne => Relation::Unequal,
        Uge | Sge => Relation::AtLeast,
        Ugt | Sgt => Relation::Greater,
    }
}
