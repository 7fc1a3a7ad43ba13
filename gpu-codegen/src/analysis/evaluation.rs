//! Runs code without loops at build time, as far as constants decide its integers. Where a branch depends on anything
//! else, both ways are taken.

use super::arithmetic::Checked;
use crate::ir::{Block, Builder, Compare, Intrinsic, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Evaluation<'a> {
    /// Only ever given constants, which it folds.
    folder: &'a Builder,
    pub(crate) values: FxHashMap<Value, Value>,
    pub(crate) edges: FxHashSet<(Block, Block)>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(folder: &'a Builder) -> Self {
        Evaluation { folder, values: FxHashMap::default(), edges: FxHashSet::default() }
    }

    /// Runs `block`, whose phis have been given what is known of them. Returns the instructions that stay unknown.
    pub(crate) fn run(&mut self, block: Block) -> Vec<Value> {
        let mut unknown = Vec::new();
        for instruction in block.instructions() {
            match self.get(instruction).or_else(|| self.fold(instruction)).filter(|value| value.as_int().is_some()) {
                Some(value) => _ = self.values.insert(instruction, value),
                None => unknown.push(instruction),
            }
        }
        self.leave(block);
        unknown
    }

    /// Takes the edges that `block`'s terminator may choose.
    pub(crate) fn leave(&mut self, block: Block) {
        self.edges.extend(self.successors(block).into_iter().map(|to| (block, to)));
    }

    pub(crate) fn reaches(&self, block: Block) -> bool {
        block.predecessors().into_iter().any(|from| self.edges.contains(&(from, block)))
    }

    /// The phis of `block` that have one constant on all the edges taken so far.
    pub(crate) fn phis(&self, block: Block) -> Vec<(Value, Value)> {
        block.phis().into_iter().filter_map(|phi| Some((phi, self.phi(phi)?))).collect()
    }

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
            Or if [0, 1].map(operand).contains(&Some(instruction.ty().constant(u128::MAX))) => {
                instruction.ty().constant(u128::MAX)
            }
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
        let (wrapped, widen) =
            (folder.binary(op, left?, right?), |value| folder.resize(value, folder.int(128), signed));
        let overflows = folder.compare(Compare::Ne, widen(wrapped), folder.binary(op, widen(left?), widen(right?)));
        Some(if Checked::with_result(field).is_some() { wrapped } else { overflows })
    }
}
