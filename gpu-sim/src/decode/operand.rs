//! Operands to rows of registers and constants.

use super::function::{Decoded, Decoder, malformed, unsupported};
use super::scope::Binding;
use crate::lanes::{Compute, WARP};
use crate::program::{Op, Reg, SINK, Special};
use crate::ptx::{Literal, Operand, Type};
use crate::simulator::{MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR};

impl<'a> Decoder<'a, '_> {
    /// The operands, which must be `N`.
    pub(super) fn exactly<const N: usize>(&self) -> Decoded<&'a [Operand<'a>; N]> {
        self.operands.try_into().or_else(|_| self.wrong_count(N))
    }

    fn wrong_count<T>(&self, expected: usize) -> Decoded<T> {
        malformed(format!("expected {expected} operands, found {}", self.operands.len()))
    }

    pub(super) fn binding(&mut self, name: &'a str) -> Option<Binding<'a>> {
        self.scopes.find(name).or_else(|| self.linker.places.get(name).copied().map(Binding::Symbol))
    }

    pub(super) fn register(&mut self, name: &'a str) -> Decoded<(u32, Type)> {
        match self.scopes.find(name) {
            Some(Binding::Register(row, ty)) => Ok((row, ty)),
            _ => malformed(format!("`{name}` is not a register")),
        }
    }

    pub(super) fn output(&mut self, operand: &Operand<'a>) -> Decoded<u32> {
        match *operand {
            Operand::Name("_", 0) => Ok(SINK),
            Operand::Name(name, 0) => Ok(self.register(name)?.0),
            _ => malformed("its result must go to a register"),
        }
    }

    /// `d|p`, or `d` alone.
    pub(super) fn output_pair(&mut self, operand: &Operand<'a>) -> Decoded<[u32; 2]> {
        match operand {
            Operand::Pair(pair) => Ok([self.output(&pair[0])?, self.output(&pair[1])?]),
            _ => Ok([self.output(operand)?, SINK]),
        }
    }

    pub(super) fn input(&mut self, operand: &Operand<'a>, ty: Type) -> Decoded<Reg> {
        match *operand {
            Operand::Literal(Literal::Integer(value)) if ty == Type::Pred => {
                Ok(self.linker.constant((value != 0).into()))
            }
            Operand::Literal(literal) => Ok(self.linker.constant(literal.bits(ty))),
            Operand::Not(name) => {
                let row = self.register(name)?.0;
                Ok(self.temporary(Compute::vectorised(|a, _, _| !a), &[Reg::Row(row)]))
            }
            Operand::Component(name, component) => self.special_component(name, component),
            Operand::Name(name, offset) => match self.binding(name) {
                Some(Binding::Register(row, _)) if offset == 0 => Ok(Reg::Row(row)),
                Some(Binding::Symbol(place)) => Ok(self.linker.constant(place.address.wrapping_add(offset))),
                Some(Binding::Frame(slot)) => Ok(self.special(Special::Frame(slot.offset.wrapping_add(offset)))),
                None if offset == 0 => self.special_register(name),
                _ => malformed(format!("`{name}` is not a value")),
            },
            _ => malformed("expected a register or a number"),
        }
    }

    pub(super) fn immediate(&self, operand: &Operand<'a>) -> Decoded<u64> {
        match *operand {
            Operand::Literal(Literal::Integer(value)) => Ok(value),
            _ => malformed("expected an integer"),
        }
    }

    /// The rows of `count` results of type `ty`, of which a 128-bit one has two.
    pub(super) fn outputs(&mut self, operand: &'a Operand<'a>, ty: Type, count: usize) -> Decoded<Vec<u32>> {
        if ty.bits() == 128 {
            return self.wide_register(operand).map(Vec::from);
        }
        elements(operand, count)?.iter().map(|element| self.output(element)).collect()
    }

    pub(super) fn inputs(&mut self, operand: &'a Operand<'a>, ty: Type, count: usize) -> Decoded<Vec<Reg>> {
        if ty.bits() == 128 {
            return Ok(self.wide_register(operand)?.map(Reg::Row).into());
        }
        elements(operand, count)?.iter().map(|element| self.input(element, ty)).collect()
    }

    fn wide_register(&mut self, operand: &Operand<'a>) -> Decoded<[u32; 2]> {
        if let Operand::Name(name, 0) = *operand
            && let (row, Type::Unsigned(128)) = self.register(name)?
        {
            return Ok([row, row + 1]);
        }
        malformed("expected a 128-bit register")
    }

    /// The result and the `count` inputs of an instruction of the usual shape.
    pub(super) fn signature(&mut self, ty: Type, count: usize) -> Decoded<(u32, Vec<Reg>)> {
        if self.operands.len() != count + 1 {
            return self.wrong_count(count + 1);
        }
        let operands = self.operands;
        let inputs = operands[1..].iter().map(|operand| self.input(operand, ty)).collect::<Decoded<_>>()?;
        Ok((self.output(&operands[0])?, inputs))
    }

    /// Emits `d = compute(a, b, …)`, where `ty` says how to read literals.
    pub(super) fn compute(&mut self, ty: Type, count: usize, compute: Compute) -> Decoded {
        let (output, inputs) = self.signature(ty, count)?;
        self.emit_compute(compute, output, &inputs);
        Ok(())
    }

    pub(super) fn special(&mut self, special: Special) -> Reg {
        let row = self.scopes.new_row(Type::U64);
        self.emit(Op::Special(special), &[row], &[]);
        Reg::Row(row)
    }

    fn special_component(&mut self, name: &str, component: &str) -> Decoded<Reg> {
        let axis = ["x", "y", "z"].iter().position(|&axis| axis == component);
        Ok(self.special(match (name, axis) {
            ("%tid", Some(axis)) => Special::Thread(axis),
            ("%ntid", Some(axis)) => Special::BlockSize(axis),
            ("%ctaid", Some(axis)) => Special::Block(axis),
            ("%nctaid", Some(axis)) => Special::GridSize(axis),
            ("%clusterid", Some(axis)) => Special::Cluster(axis),
            ("%nclusterid", Some(axis)) => Special::ClusterCount(axis),
            ("%cluster_ctaid", Some(axis)) => Special::BlockInCluster(axis),
            ("%cluster_nctaid", Some(axis)) => Special::ClusterSize(axis),
            _ => return unsupported(format!("the simulator has no `{name}.{component}`")),
        }))
    }

    fn special_register(&mut self, name: &str) -> Decoded<Reg> {
        Ok(self.special(match name {
            "WARP_SZ" => return Ok(self.linker.constant(WARP as u64)),
            "%nsmid" => return Ok(self.linker.constant(MULTIPROCESSORS)),
            "%nwarpid" => return Ok(self.linker.constant(THREADS_PER_MULTIPROCESSOR / WARP as u64)),
            "%laneid" => Special::Lane,
            "%cluster_ctarank" => Special::Rank,
            "%cluster_nctarank" => Special::RankCount,
            "%warpid" => Special::Warp,
            "%smid" => Special::Multiprocessor,
            "%lanemask_lt" => Special::LaneMask([true, false, false]),
            "%lanemask_le" => Special::LaneMask([true, true, false]),
            "%lanemask_eq" => Special::LaneMask([false, true, false]),
            "%lanemask_ge" => Special::LaneMask([false, true, true]),
            "%lanemask_gt" => Special::LaneMask([false, false, true]),
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Special::Clock(0),
            "%clock_hi" | "%globaltimer_hi" => Special::Clock(32),
            "%dynamic_smem_size" => Special::DynamicShared,
            "%total_smem_size" => Special::TotalShared,
            _ => {
                return unsupported(format!("`{name}` is not declared, nor a special register that the simulator has"));
            }
        }))
    }
}

/// The elements of `{a, b}`. One element needs no braces.
pub(super) fn elements<'a>(operand: &'a Operand<'a>, count: usize) -> Decoded<&'a [Operand<'a>]> {
    let elements = match operand {
        Operand::Vector(elements) => elements,
        _ => std::slice::from_ref(operand),
    };
    if elements.len() == count { Ok(elements) } else { malformed(format!("expected a vector of {count}")) }
}
