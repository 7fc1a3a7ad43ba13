//! The accesses to mutable statics, and the constants that their stores leave.

use crate::ir::{Module, Op, Space, Type, Value};
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn is_mutable(variable: Value) -> bool {
    let is_static = variable.is_variable() && variable.ty().is_pointer_in(Space::Generic) && !variable.is_declaration();
    is_static && !variable.is_immutable() && !variable.is_thread_local()
}

/// An instruction that reads or writes a mutable static at a constant offset.
pub(super) struct Access {
    pub(super) instruction: Value,
    pub(super) variable: Value,
    pub(super) offset: u64,
    pub(super) is_read: bool,
}

pub(super) fn accesses(module: &Module) -> Vec<Access> {
    let access = |instruction: Value| {
        let address = match instruction.op()? {
            Op::Load | Op::CmpXchg => instruction.operand(0),
            Op::Store => instruction.operand(1),
            _ => return None,
        };
        let (variable, offset) = module.base_of(address);
        is_mutable(variable).then_some(Access { instruction, variable, offset, is_read: !instruction.is(Op::Store) })
    };
    module.instructions().into_iter().filter_map(access).collect()
}

/// Whether anything but a load, or a store at a constant offset, has the address `pointer` within a static.
pub(super) fn has_other_use(module: &Module, pointer: Value) -> bool {
    pointer.users().into_iter().any(|user| match user.op() {
        Some(Op::Load) => false,
        Some(Op::Store) => user.operand(0) == pointer,
        Some(Op::Gep) => !module.base_of(user).0.is_variable() || has_other_use(module, user),
        _ => user.is_instruction() || user.is_variable() || user.is_used(),
    })
}

/// What one store leaves in a static, in a form that two modules can share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stored {
    Bytes(Vec<u8>),
    /// Within the global of this name.
    Address(String, u64),
    Unknown,
}

/// All the stores to each static, by its name, with their offsets.
pub(super) type Stores = BTreeMap<String, BTreeSet<(u64, Stored)>>;

pub(super) fn stores(module: &Module) -> Stores {
    let mut stores = Stores::new();
    for Access { instruction, variable, offset, .. } in accesses(module).into_iter().filter(|each| !each.is_read) {
        let value = instruction.operand(0);
        let (size, (base, within)) = (module.stored_size_of(value.ty()) as usize, module.base_of(value));
        let stored = match value.as_word() {
            _ if value.is_undefined() => continue,
            Some(word) if size <= 8 => Stored::Bytes(word.to_le_bytes()[..size].to_vec()),
            _ if base.is_function() || base.is_variable() => Stored::Address(base.name(), within),
            _ => Stored::Unknown,
        };
        stores.entry(variable.name()).or_default().insert((offset, stored));
    }
    stores
}

/// What a cache holds at each offset.
pub(super) struct Contents<'a>(BTreeMap<u64, Byte<'a>>);

#[derive(Clone, Copy, PartialEq)]
enum Byte<'a> {
    Known(u8),
    /// The byte with this index of an address.
    Of(&'a Stored, u64),
}

impl<'a> Contents<'a> {
    /// `None` unless all the stores are constants, and agree.
    pub(super) fn of(stores: &'a BTreeSet<(u64, Stored)>) -> Option<Self> {
        let mut contents = BTreeMap::new();
        for (start, stored) in stores {
            let bytes = match stored {
                Stored::Bytes(bytes) => Vec::from_iter(bytes.iter().copied().map(Byte::Known)),
                Stored::Address(..) => Vec::from_iter((0..8).map(|index| Byte::Of(stored, index))),
                Stored::Unknown => return None,
            };
            if !(*start..).zip(bytes).all(|(offset, byte)| *contents.entry(offset).or_insert(byte) == byte) {
                return None;
            }
        }
        Some(Contents(contents))
    }

    /// `None` if no store has set some of its bytes.
    pub(super) fn load(&self, module: &Module, offset: u64, ty: Type) -> Option<Value> {
        if let Byte::Of(Stored::Address(name, within), 0) = *self.0.get(&offset)? {
            let global = module.function(name).or_else(|| module.variable(name)).filter(|_| ty.is_pointer())?;
            return Some(if *within == 0 { global } else { module.constant_offset(global, *within) });
        }
        let byte = |word: u128, index| {
            if let Byte::Known(byte) = self.0.get(&(offset + index))? {
                Some(word << 8 | u128::from(*byte))
            } else {
                None
            }
        };
        let size = Some(module.stored_size_of(ty)).filter(|&size| size <= 16)?;
        let word = (0..size).rev().try_fold(0, byte)?;
        if ty.int_bits().is_some() { Some(ty.constant(word)) } else { (word == 0).then(|| ty.zero()) }
    }
}
