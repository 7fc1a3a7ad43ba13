//! Runs a loop at build time, as far as constants decide its integers.
//!
//! That finds the trip count of a loop which has no counter: one over `flat_map` or `chain`, or one that halves a
//! stride. Where a branch depends on anything else, both ways are taken.

use super::arithmetic::Checked;
use super::{Flow, checks::Cold, induction::SimpleLoop};
use crate::ir::{Block, Builder, Compare, Intrinsic, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct ConstantRun {
    /// The most iterations that can begin.
    pub(crate) trip_count: usize,
    /// The instructions that run in all iterations together, apart from those that give constants.
    pub(crate) size: usize,
    /// The instructions that some iteration runs without knowing their value.
    pub(crate) unknown: FxHashSet<Value>,
}

/// The constants of one iteration.
struct Iteration<'a> {
    /// Only ever given constants, which it folds.
    folder: &'a Builder,
    values: FxHashMap<Value, Value>,
    edges: FxHashSet<(Block, Block)>,
}

impl ConstantRun {
    /// `None` if the loop may go on for longer, or its size would pass the limit.
    pub(crate) fn of(simple: SimpleLoop, flow: &Flow, cold: &Cold, max_trips: usize, max_size: usize) -> Option<Self> {
        let SimpleLoop { cycle, entry, latch } = simple;
        let folder = &Builder::before(latch.terminator());
        let mut run = ConstantRun { trip_count: 0, size: 0, unknown: FxHashSet::default() };
        let mut last = Iteration { folder, values: Default::default(), edges: [(entry, cycle.header)].into_iter().collect() };
        while run.trip_count == 0 || last.edges.contains(&(latch, cycle.header)) {
            let mut next = Iteration { folder, values: Default::default(), edges: Default::default() };
            for &block in cycle.blocks.iter().filter(|&&block| !cold.contains(block)) {
                let is_header = block == cycle.header;
                if !is_header && !block.predecessors().into_iter().any(|from| next.edges.contains(&(from, block))) {
                    continue;
                }
                let is_reentered = !is_header && !flow.is_entered_in_order(block);
                for instruction in block.instructions() {
                    let value = match instruction.op() {
                        Some(Op::Phi) if is_reentered => None,
                        Some(Op::Phi) => if is_header { &last } else { &next }.phi(instruction),
                        _ => next.fold(instruction),
                    };
                    match value.filter(|value| value.as_int().is_some()) {
                        Some(value) => _ = next.values.insert(instruction, value),
                        None => {
                            run.unknown.insert(instruction);
                            run.size += usize::from(!matches!(instruction.op(), Some(Op::Phi | Op::Branch)));
                        }
                    }
                }
                next.edges.extend(next.successors(block).into_iter().map(|to| (block, to)));
            }
            // Nothing has changed, so nothing will.
            let is_stuck = next.values == last.values && next.edges == last.edges;
            (last, run.trip_count) = (next, run.trip_count + 1);
            if is_stuck || run.trip_count > max_trips || run.size > max_size {
                return None;
            }
        }
        Some(run)
    }
}

impl Iteration<'_> {
    fn get(&self, value: Value) -> Option<Value> {
        if value.as_int().is_some() { Some(value) } else { self.values.get(&value).copied() }
    }

    fn phi(&self, phi: Value) -> Option<Value> {
        let taken = phi.incoming().into_iter().filter(|&(_, from)| self.edges.contains(&(from, phi.block())));
        let mut arms = taken.map(|(arm, _)| self.get(arm));
        let first = arms.next()??;
        arms.all(|arm| arm == Some(first)).then_some(first)
    }

    fn successors(&self, block: Block) -> Vec<Block> {
        let (end, all) = (block.terminator(), block.successors());
        let Some(chosen) = end.condition().and_then(|condition| self.get(condition)) else { return all };
        let index = match end.op() {
            Some(Op::Branch) => usize::from(chosen.as_int() == Some(0)),
            _ => (1..all.len()).find(|&case| end.case_value(case) == chosen).unwrap_or(0),
        };
        vec![all[index]]
    }

    fn fold(&self, instruction: Value) -> Option<Value> {
        use Op::*;
        let (folder, operand) = (self.folder, |index| self.get(instruction.operand(index)));
        instruction.ty().int_bits()?;
        Some(match instruction.op()? {
            // A constant can decide these alone.
            And if [0, 1].map(operand).contains(&Some(instruction.ty().zero())) => instruction.ty().zero(),
            Or if [0, 1].map(operand).contains(&Some(instruction.ty().constant(u128::MAX))) => instruction.ty().constant(u128::MAX),
            Select => match operand(0) {
                Some(condition) => operand(if condition.as_int() == Some(0) { 2 } else { 1 })?,
                None => operand(1).filter(|&yes| operand(2) == Some(yes))?,
            },
            op @ (Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor) => {
                folder.binary(op, operand(0)?, operand(1)?)
            }
            op @ (Trunc | ZExt | SExt) => folder.cast(op, operand(0)?, instruction.ty()),
            ICmp => folder.compare(instruction.comparison()?, operand(0)?, operand(1)?),
            Freeze => operand(0)?,
            ExtractValue => self.checked(instruction)?,
            Call => {
                let how = match instruction.intrinsic()? {
                    Intrinsic::UMin => Compare::Ult,
                    Intrinsic::UMax => Compare::Ugt,
                    Intrinsic::SMin => Compare::Slt,
                    Intrinsic::SMax => Compare::Sgt,
                    _ => return None,
                };
                let (left, right) = (operand(0)?, operand(1)?);
                folder.select(folder.compare(how, left, right), left, right)
            }
            _ => return None,
        })
    }

    /// A field of an operation that also says whether it overflowed.
    fn checked(&self, field: Value) -> Option<Value> {
        let Checked { op, signed, operands } = Checked::with_result(field).or(Checked::with_overflow(field))?;
        let (folder, [left, right]) = (self.folder, operands.map(|operand| self.get(operand)));
        let (wrapped, widen) = (folder.binary(op, left?, right?), |value| folder.resize(value, folder.int(128), signed));
        let overflows = folder.compare(Compare::Ne, widen(wrapped), folder.binary(op, widen(left?), widen(right?)));
        Some(if Checked::with_result(field).is_some() { wrapped } else { overflows })
    }
}
