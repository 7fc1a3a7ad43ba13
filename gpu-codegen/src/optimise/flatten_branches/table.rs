//! Replaces a large tree of branches on a few small integers, such as a state and a byte, with one load from a table.
//!
//! The table holds what the tree gives for every value in the inputs' ranges.

use super::{Tree, body};
use crate::analysis::{Flow, evaluation::Evaluation, ranges::Ranges};
use crate::ir::{Builder, Intrinsic, Module, Op, Space, Value};
use crate::{kernel::Kernel, problem::Problem};

/// With fewer tests than this, selects take less time than the load.
const MIN_TESTS: usize = 8;
const MAX_ENTRIES: u64 = 4096;

pub(super) struct Table {
    /// Each with the number of its values. The first changes fastest.
    inputs: Vec<(Value, u64)>,
    /// The values of the join's phis, for each entry.
    entries: Vec<Vec<u64>>,
    /// The bits that each of those needs.
    widths: Vec<u32>,
}

impl Table {
    pub(super) fn of(kernel: &Kernel, flow: &Flow, tree: &Tree) -> Option<Table> {
        if tree.tests() < MIN_TESTS {
            return None;
        }
        let (mut ranges, mut inputs, mut count) = (Ranges::new(kernel, flow), Vec::new(), 1u64);
        for input in inputs_of(tree) {
            input.ty().int_bits().filter(|&bits| bits <= 64)?;
            let values = ranges.at(input, tree.fork).max.checked_add(1)?;
            count = count.checked_mul(values).filter(|&count| count <= MAX_ENTRIES)?;
            inputs.push((input, values));
        }
        inputs.sort_by_key(|&(_, values)| std::cmp::Reverse(values));
        let folder = Builder::before(tree.fork.terminator());
        let entries: Vec<Vec<u64>> =
            (0..count).map(|index| evaluate(tree, &folder, &inputs, index)).collect::<Option<_>>()?;
        let width = |phi: usize| entries.iter().map(|entry| u64::BITS - entry[phi].leading_zeros()).fold(1, u32::max);
        let widths = Vec::from_iter((0..tree.join.phis().len()).map(width));
        (widths.iter().sum::<u32>() <= 32).then_some(Table { inputs, entries, widths })
    }

    /// The value for each phi of the join.
    pub(super) fn look_up(&self, module: &Module, tree: &Tree) -> Result<Vec<Value>, Problem> {
        let ty = module.int(self.widths.iter().sum::<u32>().next_power_of_two().max(8));
        let pack =
            |entry: &Vec<u64>| entry.iter().zip(&self.widths).rfold(0, |high, (&value, width)| high << width | value);
        let contents =
            ty.constant_array(&Vec::from_iter(self.entries.iter().map(|entry| ty.constant(pack(entry).into()))));
        // Aligned to a line of the cache.
        let table = module.add_variable("table", contents.ty(), Space::Global).aligned(128);
        table.set_initialiser(contents);
        table.make_immutable();
        table.make_internal();

        let (builder, word) = (Builder::before(tree.fork.terminator()), module.int(32));
        let mut index = word.zero();
        for &(input, values) in self.inputs.iter().rev() {
            // An input that the tree would not have read may be poison, and must not disturb the others.
            let input = builder.resize(builder.freeze(input), word, false);
            let last = word.constant((values - 1).into());
            let clamped = builder.call(module.intrinsic(Intrinsic::UMin.name(), &[word])?, &[input, last]);
            index = builder.binary(Op::Add, builder.binary(Op::Mul, index, word.constant(values.into())), clamped);
        }
        let mut entry = builder.load(ty, builder.element(ty, table, builder.resize(index, module.int(64), false)));
        let unpack = |(phi, &width): (Value, &u32)| {
            let field = builder.binary(Op::And, entry, ty.constant((1 << width) - 1));
            entry = builder.binary(Op::LShr, entry, ty.constant(width.into()));
            builder.resize(field, phi.ty(), false)
        };
        Ok(tree.join.phis().into_iter().zip(&self.widths).map(unpack).collect())
    }
}

/// The values from before the tree that it uses, other than constants.
fn inputs_of(tree: &Tree) -> Vec<Value> {
    let inside = tree.blocks.iter().flat_map(|&block| body(block).chain(block.phis()));
    let operands = inside.flat_map(|each| if each.is(Op::Call) { each.arguments() } else { each.operands() });
    let conditions = tree.with_fork().filter_map(|block| block.terminator().condition());
    let results = tree.join.phis().into_iter().flat_map(Value::incoming);
    let results = results.filter(|&(_, from)| tree.with_fork().any(|block| block == from)).map(|(value, _)| value);
    let mut inputs = Vec::new();
    for value in conditions.chain(operands).chain(results).filter(|value| !value.is_constant()) {
        if !(inputs.contains(&value) || value.is_instruction() && tree.blocks.contains(&value.block())) {
            inputs.push(value);
        }
    }
    inputs
}

/// The entry at `index`. It is zeros for inputs that lead to `unreachable`.
fn evaluate(tree: &Tree, folder: &Builder, inputs: &[(Value, u64)], mut index: u64) -> Option<Vec<u64>> {
    let mut evaluation = Evaluation::new(folder);
    for &(input, values) in inputs {
        evaluation.values.insert(input, input.ty().constant((index % values).into()));
        index /= values;
    }
    evaluation.leave(tree.fork);
    for &block in &tree.blocks {
        if evaluation.reaches(block) {
            evaluation.values.extend(evaluation.phis(block));
            evaluation.run(block);
        }
    }
    let (phis, known) = (tree.join.phis(), evaluation.phis(tree.join));
    match evaluation.reaches(tree.join) {
        true => (known.len() == phis.len()).then(|| known.iter().map(|(_, value)| value.as_int()).collect())?,
        false => Some(vec![0; phis.len()]),
    }
}
