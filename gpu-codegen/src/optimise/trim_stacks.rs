//! Initialises only as much of a local array as can be read before it is written, where the array is used as a stack.
//!
//! ```text
//! let mut stack = [root; 32];                        stack[0] = root;
//! let mut len = 1;                            =>     let mut len = 1;
//! while len > 0 { pop; push; push }                  while len > 0 { pop; push; push }
//! ```
//!
//! Safe Rust must fill the whole array, and that is a store to local memory for every few bytes.
//!
//! The claim "all bytes below this offset have been written" is carried backwards from the end of each read. A store
//! that ends at that offset lowers it to the store's start, and a phi renames it. If a claim comes back to a block no
//! higher than it was there, it holds by induction. One that reaches the initialisation as a constant says how much of
//! that is needed. Offsets move by small constants, so none can wrap.

use crate::analysis::Flow;
use crate::analysis::locals::LocalAccess;
use crate::analysis::polynomial::{Polynomial, Products};
use crate::ir::{Block, Module, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;

/// The search gives up after this many claims.
const MAX_CLAIMS: usize = 2000;
const MAX_CONSTANT: i64 = 1 << 20;

/// `weight * variable + constant` bytes.
#[derive(Clone, Copy, PartialEq)]
struct Offset {
    scaled: Option<(Value, i64)>,
    constant: i64,
}

struct Search<'a> {
    /// The bytes that each store outside the initialisation covers.
    stores: FxHashMap<Value, (Offset, i64)>,
    /// The initialisation ends with it.
    last_initialiser: Value,
    /// The highest claim so far at the end of each block.
    claimed: FxHashMap<(Block, Option<(Value, i64)>), i64>,
    pending: Vec<(Value, Offset)>,
    flow: &'a Flow,
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for variable in Vec::from_iter(module.instructions().into_iter().filter(|each| each.is(Op::Alloca))) {
        trim(module, variable);
    }
}

fn trim(module: &Module, variable: Value) -> Option<()> {
    let flow = Flow::of(variable.block().function());
    let locate = |access: LocalAccess| Some((Offset::of(&access.offset(module))?, access));
    let accesses: Vec<(Offset, LocalAccess)> =
        LocalAccess::all(module, variable)?.into_iter().map(locate).collect::<Option<_>>()?;
    let by_instruction = FxHashMap::from_iter(accesses.iter().map(|each| (each.1.instruction, each)));
    let mut in_order = flow.instructions().into_iter().filter_map(|each| by_instruction.get(&each)).peekable();
    let start = in_order.peek()?.1.instruction.block();
    let is_initialiser = |(offset, access): &&&(Offset, LocalAccess)| {
        offset.scaled.is_none() && access.is_write() && access.instruction.block() == start
    };
    let initialisers = Vec::from_iter(std::iter::from_fn(|| in_order.next_if(is_initialiser)));
    if by_instruction.len() < accesses.len() {
        return None;
    }

    let (writes, reads): (Vec<_>, Vec<_>) = in_order.copied().partition(|(_, access)| access.is_write());
    let mut search = Search {
        stores: writes
            .into_iter()
            .map(|(offset, access)| (access.instruction, (*offset, access.size as i64)))
            .collect(),
        last_initialiser: initialisers.last()?.1.instruction,
        claimed: FxHashMap::default(),
        pending: reads
            .into_iter()
            .map(|(offset, access)| (access.instruction, offset.plus(access.size as i64)))
            .collect(),
        flow: &flow,
    };
    let needed = search.needed()?;
    for (offset, LocalAccess { instruction, size, .. }) in initialisers {
        let kept = needed - offset.constant;
        if kept <= 0 {
            instruction.erase();
        } else if kept < *size as i64 && instruction.is(Op::Call) {
            instruction.set_operand(2, instruction.operand(2).ty().constant(kept as u128));
        }
    }
    Some(())
}

impl Offset {
    fn of(sum: &Polynomial) -> Option<Offset> {
        let offset = sum.as_offset()?;
        let small =
            |number: u64| Some(number.cast_signed()).filter(|number| number.unsigned_abs() < MAX_CONSTANT as u64);
        let scaled = match offset.scaled {
            Some((variable, weight)) => Some((variable, small(weight).filter(|&weight| weight > 0)?)),
            None => None,
        };
        Some(Offset { scaled, constant: small(offset.constant)? })
    }

    fn plus(self, bytes: i64) -> Offset {
        Offset { constant: self.constant + bytes, ..self }
    }

    /// With `value` for its variable.
    fn given(self, value: Value) -> Option<Offset> {
        let (_, weight) = self.scaled.filter(|_| value.ty().int_bits() == Some(64) && !value.is_undefined())?;
        Offset::of(
            &Polynomial::constant(self.constant.cast_unsigned())
                .plus(&Polynomial::of(value, Products::Opaque), weight.cast_unsigned()),
        )
    }
}

impl Search<'_> {
    /// How many bytes of the initialisation can be read.
    fn needed(&mut self) -> Option<i64> {
        let mut needed = 0;
        for _ in 0..MAX_CLAIMS {
            let Some((before, claim)) = self.pending.pop() else { return Some(needed) };
            needed = needed.max(self.carry_back(before, claim)?);
        }
        None
    }

    /// Takes `claim` to the start of its block. Returns what it asks of the initialisation on the way.
    fn carry_back(&mut self, before: Value, mut claim: Offset) -> Option<i64> {
        let block = before.block();
        let earlier = block.instructions().into_iter().rev().skip_while(|&each| each != before).skip(1);
        for instruction in earlier.filter(|each| !each.is(Op::Phi)) {
            if instruction == self.last_initialiser {
                return claim.scaled.is_none().then_some(claim.constant);
            } else if claim.scaled.is_some_and(|(variable, _)| variable == instruction) {
                let [_, yes, no] = instruction.operands_of(Op::Select)?;
                self.pending.extend([(instruction, claim.given(yes)?), (instruction, claim.given(no)?)]);
                return Some(0);
            } else if let Some(&(start, size)) = self.stores.get(&instruction)
                && start.scaled == claim.scaled
                && (start.constant..=start.constant + size).contains(&claim.constant)
            {
                claim = start;
            }
        }
        self.flow.dominator(block)?;
        for from in block.predecessors() {
            let phi =
                claim.scaled.map(|(variable, _)| variable).filter(|each| each.is(Op::Phi) && each.block() == block);
            let claim = match phi {
                Some(phi) => claim.given(phi.incoming().into_iter().find(|&(_, source)| source == from)?.0)?,
                None => claim,
            };
            let highest = self.claimed.entry((from, claim.scaled)).or_insert(i64::MIN);
            if claim.constant > std::mem::replace(highest, claim.constant.max(*highest)) {
                self.pending.push((from.terminator(), claim));
            }
        }
        Some(0)
    }
}
