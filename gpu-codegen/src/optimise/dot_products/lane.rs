//! Recognises a byte or a half of a 32-bit word, in a register or in memory.

use crate::analysis::effects::{Effect, effect};
use crate::analysis::polynomial::{Polynomial, Products};
use crate::ir::{Block, Builder, Module, Op, Value};
use rustc_hash::FxHashMap;

/// A part of a word, extended to a wider integer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lane {
    word: Word,
    /// Counted in lanes of its own size.
    pub(super) index: u32,
    pub(super) bits: u32,
    pub(super) signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    /// The 32 bits of an integer from this one on.
    Within(Value, u32),
    /// The aligned word whose first lane this loads.
    Loaded(Value),
}

pub(super) struct Lanes<'a> {
    module: &'a Module<'a>,
    block: Block,
    /// For each load that reads one lane of a word which the block reads whole: that word and the lane's index.
    loaded: Option<FxHashMap<Value, (Word, u32)>>,
    words: FxHashMap<Word, Value>,
}

impl Lane {
    pub(super) fn after(self, steps: u32) -> Lane {
        Lane { index: self.index + steps, ..self }
    }
}

impl<'a> Lanes<'a> {
    pub(super) fn new(module: &'a Module, block: Block) -> Self {
        Lanes { module, block, loaded: None, words: FxHashMap::default() }
    }

    pub(super) fn lane(&mut self, value: Value) -> Option<Lane> {
        let width = value.ty().int_bits()?;
        let constant = || value.operand(1).as_int();
        let (mut source, mut offset, bits, signed) = match value.instruction_op()? {
            op @ (Op::ZExt | Op::SExt) => (value.operand(0), 0, value.operand(0).ty().int_bits()?, op == Op::SExt),
            Op::And => {
                (value.operand(0), 0, constant()?.checked_add(1).filter(|end| end.is_power_of_two())?.ilog2(), false)
            }
            op @ (Op::LShr | Op::AShr) => {
                let shift = u32::try_from(constant()?).ok()?;
                (value.operand(0), shift, width.checked_sub(shift)?, op == Op::AShr)
            }
            _ => return None,
        };
        if ![8, 16].contains(&bits) || bits >= width {
            return None;
        }
        while let Some(earlier) = moved_from(source, offset, bits) {
            (source, offset) = (source.operand(0), earlier);
        }
        let (word, index) = match source.ty().int_bits()? {
            width if width == bits => *self.loaded().get(&source)?,
            width if width % 32 == 0 && offset % bits == 0 => {
                (Word::Within(source, offset / 32 * 32), offset % 32 / bits)
            }
            _ => return None,
        };
        Some(Lane { word, index, bits, signed })
    }

    /// The word that `lane` is part of, for use by `builder` and after it.
    pub(super) fn word(&mut self, lane: Lane, builder: &Builder) -> Value {
        *self.words.entry(lane.word).or_insert_with(|| match lane.word {
            Word::Within(whole, offset) => builder.resize(
                builder.binary(Op::LShr, whole, whole.ty().constant(offset.into())),
                builder.int(32),
                false,
            ),
            Word::Loaded(first) => Builder::before(first).load(builder.int(32), first.operand(0)).aligned(4),
        })
    }

    fn loaded(&mut self) -> &FxHashMap<Value, (Word, u32)> {
        self.loaded.get_or_insert_with(|| {
            let instructions = self.block.instructions();
            let stretches = instructions.split(|&each| effect(each) != Effect::None);
            stretches.flat_map(|stretch| whole_words(self.module, stretch)).collect()
        })
    }
}

/// Where the `bits` at `offset` in `value` lie in its first operand, if it only moves them.
fn moved_from(value: Value, offset: u32, bits: u32) -> Option<u32> {
    let shift = || u32::try_from(value.operand(1).as_int()?).ok();
    let earlier = match value.instruction_op()? {
        Op::LShr | Op::AShr => offset.checked_add(shift()?)?,
        Op::Shl => offset.checked_sub(shift()?)?,
        Op::Trunc | Op::ZExt | Op::SExt => offset,
        _ => return None,
    };
    (earlier.checked_add(bits)? <= value.operand(0).ty().int_bits()?).then_some(earlier)
}

/// The loads among `instructions`, which write nothing, that together read an aligned word.
fn whole_words(module: &Module, instructions: &[Value]) -> Vec<(Value, (Word, u32))> {
    let is_lane = |each: &&Value| each.is(Op::Load) && matches!(each.ty().int_bits(), Some(8 | 16));
    let locate = |&load: &Value| (load, Polynomial::of_address(module, load.operand(0), Products::Opaque));
    let (loads, mut found) = (Vec::from_iter(instructions.iter().filter(is_lane).map(locate)), Vec::new());
    for (first, (base, start)) in loads.iter().filter(|(load, _)| load.align() >= 4) {
        let size = module.size_of(first.ty()) as u32;
        let lane = |index: u32| {
            let is_lane = |(load, (other, offset)): &&(Value, (Value, Polynomial))| {
                load.ty() == first.ty() && other == base && offset.distance_from(start) == Some((index * size).into())
            };
            Some((loads.iter().find(is_lane)?.0, (Word::Loaded(*first), index)))
        };
        found.extend((0..4 / size).map(lane).collect::<Option<Vec<_>>>().unwrap_or_default());
    }
    found
}
