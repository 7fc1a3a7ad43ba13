//! `mov`, and conversions between address spaces.

use super::function::{Decoded, Decoder, malformed};
use crate::lanes::{Compute, Int};
use crate::memory::{FUNCTION_WINDOW, LOCAL_WINDOW, PARAM_WINDOW, RANK_STRIDE, REGION_BITS, SHARED_WINDOW};
use crate::program::{Reg, Space};
use crate::ptx::{Operand, Type};

impl<'a> Decoder<'a, '_> {
    pub(super) fn mov(&mut self) -> Decoded {
        let ty = self.modifiers.wide_type()?;
        let [to, from] = self.exactly()?;
        let (outputs, inputs) = (self.parts(to, ty, Self::outputs)?, self.parts(from, ty, Self::inputs)?);
        let part = |count: usize| Int { bits: ty.bits() / count as u32, signed: false };
        match (outputs.len(), inputs.len()) {
            (1, 1) | (2, 2) if outputs.len() as u32 == ty.bits().div_ceil(64) => {
                for (&output, &input) in outputs.iter().zip(&inputs) {
                    self.emit_compute(Compute::identity(), output, &[input]);
                }
            }
            (1, count @ (2 | 4)) if (32..=64).contains(&ty.bits()) || ty.bits() == 16 && count == 2 => {
                self.emit_compute(join(part(count), count), outputs[0], &inputs);
            }
            (2, 4) if ty.bits() == 128 => {
                (0..2).for_each(|i| self.emit_compute(join(part(4), 2), outputs[i], &inputs[2 * i..][..2]));
            }
            (count @ (2 | 4), 1 | 2) if inputs.len() as u32 == ty.bits().div_ceil(64) => {
                for (i, &output) in outputs.iter().enumerate() {
                    let start = i as u32 * part(count).bits;
                    let extract = Compute::vectorised(move |a, _, _| a >> (start % 64));
                    self.emit_compute(extract, output, &[inputs[start as usize / 64]]);
                }
            }
            _ => return malformed("its operands do not fit its type"),
        }
        Ok(())
    }

    /// One side of a `mov`: a whole value, or its parts in braces.
    fn parts<T>(
        &mut self,
        operand: &'a Operand<'a>,
        ty: Type,
        resolve: fn(&mut Self, &'a Operand<'a>, Type, usize) -> Decoded<Vec<T>>,
    ) -> Decoded<Vec<T>> {
        match operand {
            Operand::Vector(parts) => resolve(self, operand, Type::U64, parts.len()),
            _ => resolve(self, operand, ty, 1),
        }
    }

    pub(super) fn space(&mut self) -> Space {
        let space = self.modifiers.take_with(|word| match word {
            "global" => Some(Space::Global),
            "const" => Some(Space::Const),
            "shared" | "shared::cta" => Some(Space::Shared),
            "shared::cluster" => Some(Space::Cluster),
            "local" | "param::func" => Some(Space::Local),
            "param" if !self.entry => Some(Space::Local),
            "param" | "param::entry" => Some(Space::Param),
            _ => None,
        });
        space.unwrap_or(Space::Generic)
    }

    /// What turns an address in `space` into a generic one.
    pub(super) fn window(&self, space: Space) -> u64 {
        match space {
            Space::Generic | Space::Global => 0,
            Space::Const => self.linker.const_window,
            Space::Shared | Space::Cluster => SHARED_WINDOW,
            Space::Local => LOCAL_WINDOW,
            Space::Param => PARAM_WINDOW,
        }
    }

    pub(super) fn convert_address(&mut self) -> Decoded {
        let space = self.space();
        self.modifiers.require(&["u64"])?;
        let shift = if self.modifiers.take("to") { self.window(space).wrapping_neg() } else { self.window(space) };
        let (output, inputs) = self.signature(Type::U64, 1)?;
        let inputs: [Reg; 2] = [inputs[0], self.linker.constant(shift)];
        self.emit_compute(Compute::vectorised(|a, b, _| a.wrapping_add(b)), output, &inputs);
        Ok(())
    }

    pub(super) fn test_space(&mut self) -> Decoded {
        let space = self.space();
        let [region, constants] = [space, Space::Const].map(|space| self.window(space) >> REGION_BITS);
        let inside = move |address: u64| match (space, address >> REGION_BITS) {
            (Space::Global, at) => at > FUNCTION_WINDOW >> REGION_BITS && at != constants,
            (Space::Shared, _) => address.wrapping_sub(SHARED_WINDOW) < RANK_STRIDE,
            (_, at) => at == region,
        };
        self.compute(Type::U64, 1, Compute::per_lane(move |[a, ..]| inside(a).into()))
    }
}

fn join(part: Int, count: usize) -> Compute {
    Compute::per_lane(move |parts| {
        (0..count).fold(0, |all, i| all | (parts[i] & part.mask()) << (i as u32 * part.bits))
    })
}
