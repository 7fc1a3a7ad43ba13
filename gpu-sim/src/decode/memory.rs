//! Loads, stores, atomics, fences, asynchronous copies and texture fetches.

use super::function::{Decoded, Decoder, malformed, unsupported};
use super::modifiers::int_of;
use super::operand::elements;
use super::scope::Binding;
use super::update::{REDUCTIONS, combine};
use crate::lanes::Compute;
use crate::program::{Access, Op, Ordering, Reg, SINK, Scope, Space, Special, Update};
use crate::ptx::{Literal, Operand, Type};

impl<'a> Decoder<'a, '_> {
    /// The base register and the access for `count` elements of type `ty` at `[operand]`.
    pub(super) fn access(
        &mut self,
        operand: &Operand<'a>,
        space: Space,
        ty: Type,
        count: usize,
    ) -> Decoded<(Reg, Access)> {
        let Operand::Address(parts) = operand else { return malformed("expected an address in brackets") };
        self.access_at(parts, space, ty, count)
    }

    /// The same, for what stands in the brackets.
    pub(super) fn access_at(
        &mut self,
        parts: &[Operand<'a>],
        mut space: Space,
        ty: Type,
        count: usize,
    ) -> Decoded<(Reg, Access)> {
        let mut wrap = u64::MAX;
        let (base, offset) = match *parts {
            [Operand::Literal(Literal::Integer(address))] => (Reg::ZERO, address),
            [Operand::Name(name, offset)] => match self.binding(name) {
                Some(Binding::Register(row, ty)) => {
                    wrap = int_of(ty).mask();
                    (Reg::Row(row), offset)
                }
                Some(Binding::Frame(slot)) => {
                    space = Space::Local;
                    (self.special(Special::Frame(slot.offset)), offset)
                }
                Some(Binding::Symbol(place)) => {
                    space = if (space, place.space) == (Space::Cluster, Space::Shared) { space } else { place.space };
                    (Reg::ZERO, place.address.wrapping_add(offset))
                }
                _ => return malformed(format!("`{name}` is not a register or a variable")),
            },
            _ => return malformed("expected one address in the brackets"),
        };
        if ty.bits() < 8 || ty.bits() == 128 && count > 1 || ty.bits() as usize * count > 256 {
            return malformed("memory cannot be accessed with this type");
        }
        let (count, window) = (count as u32 * ty.bits().div_ceil(64), self.window(space));
        let used = (1 << count) - 1;
        Ok((base, Access { space, offset, wrap, window, element: int_of(ty), count, used, ordering: None }))
    }

    /// The type and the length of the vector.
    fn shape(&mut self) -> Decoded<(Type, usize)> {
        self.discard_cache_hints();
        let count = self.modifiers.one_of(&["v2", "v4", "v8"]).and_then(|word| word[1..].parse().ok());
        Ok((self.modifiers.wide_type()?, count.unwrap_or(1)))
    }

    pub(super) fn discard_cache_hints(&mut self) {
        if self.modifiers.take("L2::cache_hint") {
            self.operands = self.operands.split_last().map_or(&[], |(_, rest)| rest);
        }
        self.modifiers.discard(|word| {
            let operator = matches!(word, "nc" | "ca" | "cg" | "cs" | "lu" | "cv" | "wb" | "wt" | "weak");
            operator || word.starts_with("L1") || word.starts_with("L2")
        });
    }

    fn ordering(&mut self, default: Option<&'a str>) -> Option<Ordering> {
        let semantics = self.semantics().or(default)?;
        self.modifiers.take("mmio");
        Some(self.scoped(semantics, Scope::Device))
    }

    pub(super) fn semantics(&mut self) -> Option<&'a str> {
        self.modifiers.one_of(&["volatile", "relaxed", "acquire", "release", "acq_rel", "sc"])
    }

    pub(super) fn scoped(&mut self, semantics: &str, default: Scope) -> Ordering {
        Ordering {
            acquire: matches!(semantics, "acquire" | "acq_rel" | "sc"),
            release: matches!(semantics, "release" | "acq_rel" | "sc"),
            scope: match self.modifiers.one_of(&["cta", "cluster", "gpu", "gl", "sys"]) {
                None => default,
                Some("cta") => Scope::Block,
                Some("cluster") => Scope::Cluster,
                Some(_) => Scope::Device,
            },
        }
    }

    pub(super) fn load(&mut self) -> Decoded {
        let (space, (ty, count), ordering) = (self.space(), self.shape()?, self.ordering(None));
        let [to, address] = self.exactly()?;
        let (base, access) = self.access(address, space, ty, count)?;
        let outputs = self.outputs(to, ty, count)?;
        self.emit(Op::Load(Access { ordering, ..access }), &outputs, &[base]);
        Ok(())
    }

    pub(super) fn store(&mut self) -> Decoded {
        let (space, (ty, count), ordering) = (self.space(), self.shape()?, self.ordering(None));
        let [address, from] = self.exactly()?;
        let (base, mut access) = self.access(address, space, ty, count)?;
        let mut inputs = vec![base];
        if ty.bits() == 128 {
            inputs.extend(self.inputs(from, ty, count)?);
        } else {
            for (i, element) in elements(from, count)?.iter().enumerate() {
                let skipped = count > 1 && matches!(element, Operand::Name("_", 0));
                access.used &= !(u32::from(skipped) << i);
                inputs.push(if skipped { Reg::ZERO } else { self.input(element, ty)? });
            }
        }
        if access.used == 0 {
            return malformed("it stores nothing");
        }
        self.emit(Op::Store(Access { ordering, ..access }), &[], &inputs);
        Ok(())
    }

    /// `atom`, which returns the old value, or `red`.
    pub(super) fn atomic(&mut self, returns: bool) -> Decoded {
        let (space, (ty, count), ordering) = (self.space(), self.shape()?, self.ordering(Some("relaxed")));
        let update = self.update(ty)?;
        let value_count = if matches!(update, Update::CompareAndSwap) { 2 } else { 1 };
        let (result, address, values) = match (returns, self.operands) {
            (true, [result, address, values @ ..]) if values.len() == value_count => (Some(result), address, values),
            (false, [address, values @ ..]) if values.len() == value_count => (None, address, values),
            _ => return malformed("it has the wrong number of operands"),
        };
        let (base, access) = self.access(address, space, ty, count)?;
        let mut inputs = vec![base];
        for value in values {
            inputs.extend(self.inputs(value, ty, count)?);
        }
        let outputs = match result {
            Some(result) => self.outputs(result, ty, count)?,
            None => vec![SINK; access.count as usize],
        };
        self.emit(Op::Atomic(Access { ordering, ..access }, update), &outputs, &inputs);
        Ok(())
    }

    fn update(&mut self, ty: Type) -> Decoded<Update> {
        if self.modifiers.take("cas") {
            return Ok(Update::CompareAndSwap);
        }
        self.modifiers.take("noftz");
        let name = self.modifiers.require(&[&REDUCTIONS[..], &["exch"]].concat())?;
        combine(name, ty).map_or_else(|| malformed("it does not take this type"), |combine| Ok(Update::With(combine)))
    }

    pub(super) fn fence(&mut self) -> Decoded {
        let [] = self.exactly()?;
        let op = if self.modifiers.take("proxy") {
            self.modifiers.require(&["async"])?;
            let space = self.space();
            Op::ProxyFence([space != Space::Global, matches!(space, Space::Global | Space::Generic)])
        } else {
            // Before PTX 8.6 a fence is always both an acquire and a release, so a note says which was meant.
            let (written, meant) =
                (self.semantics(), self.note.take().filter(|note| matches!(*note, "acquire" | "release")));
            let ordering = self.scoped(meant.or(written).unwrap_or("acq_rel"), Scope::Device);
            if self.modifiers.take("mbarrier_init") { Op::InitialisationFence } else { Op::Fence(ordering) }
        };
        self.emit(op, &[], &[]);
        Ok(())
    }

    /// A prefetch changes only speed, and never faults.
    pub(super) fn prefetch(&mut self) -> Decoded {
        let space = self.space();
        self.discard_cache_hints();
        self.modifiers.take("tensormap");
        let [address] = self.exactly()?;
        self.access(address, space, Type::U32, 1).map(drop)
    }

    pub(super) fn copy_async(&mut self) -> Decoded {
        self.modifiers.require(&["async"])?;
        match (self.modifiers.one_of(&["commit_group", "wait_group", "wait_all"]), self.operands) {
            (Some("commit_group"), []) => self.emit(Op::CommitCopies, &[], &[]),
            (Some("wait_group"), [left]) => self.emit(Op::WaitCopies(self.immediate(left)? as usize), &[], &[]),
            (Some("wait_all"), []) => {
                self.emit(Op::CommitCopies, &[], &[]);
                self.emit(Op::WaitCopies(0), &[], &[]);
            }
            (Some(_), _) => return malformed("it has the wrong number of operands"),
            (None, _) => self.start_copy()?,
        }
        Ok(())
    }

    fn start_copy(&mut self) -> Decoded {
        self.discard_cache_hints();
        let (Space::Shared, Space::Global) = (self.space(), self.space()) else {
            return malformed("it copies from `.global` to `.shared`");
        };
        let [to, from, size, rest @ ..] = self.operands else { return malformed("it has too few operands") };
        let bytes @ (4 | 8 | 16) = self.immediate(size)? else { return malformed("it copies 4, 8 or 16 bytes") };
        let (to_base, to) = self.access(to, Space::Shared, Type::U32, bytes as usize / 4)?;
        let (from_base, from) = self.access(from, Space::Global, Type::U32, bytes as usize / 4)?;
        let read = match rest {
            [] => self.linker.constant(bytes),
            [ignore @ (Operand::Name(name, 0) | Operand::Not(name))]
                if matches!(self.register(name), Ok((_, Type::Pred))) =>
            {
                let ignore = self.input(ignore, Type::Pred)?;
                self.temporary(Compute::per_lane(move |[ignore, ..]| (!ignore & 1) * bytes), &[ignore])
            }
            [read] => self.input(read, Type::U32)?,
            _ => return malformed("it has too many operands"),
        };
        self.emit(Op::CopyAsync { to, from }, &[], &[to_base, from_base, read]);
        Ok(())
    }

    pub(super) fn texture(&mut self) -> Decoded {
        // Textures have one level, so every level of detail reads the same.
        let extra = usize::from(self.modifiers.one_of(&["level", "base"]) == Some("level"));
        let axes = usize::from(self.modifiers.require(&["1d", "2d", "3d"])?.as_bytes()[0] - b'0');
        self.modifiers.require(&["v4"])?;
        self.modifiers.require(&["f32", "u32", "s32"])?;
        let integer_coordinates = self.modifiers.require(&["f32", "s32"])? == "s32";
        let [result, Operand::Address(address), rest @ ..] = self.operands else {
            return malformed("expected a result and `[texture, coordinates]`");
        };
        let ([handle, coordinates], true) = (&address[..], rest.len() == extra) else {
            return unsupported("the simulator has no samplers, offsets or depth comparison");
        };
        let mut inputs = vec![self.input(handle, Type::U64)?];
        let ty = if integer_coordinates { Type::U32 } else { Type::F32 };
        inputs.extend(&self.inputs(coordinates, ty, axes.next_power_of_two())?[..axes]);
        let outputs = self.outputs(result, Type::U32, 4)?;
        self.emit(Op::Texture { integer_coordinates }, &outputs, &inputs);
        Ok(())
    }
}
