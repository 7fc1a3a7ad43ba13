//! The instructions that a warpgroup executes together.

use super::function::{Decoded, Decoder, malformed};
use crate::program::{Aligned, Number, Op, Reg, Wgmma};
use crate::ptx::{Operand, Type};

impl Decoder<'_, '_> {
    pub(super) fn wgmma(&mut self) -> Decoded {
        self.linker.program.has_wgmma = true;
        self.modifiers.require_all(&["sync", "aligned"])?;
        let op = match (self.modifiers.require(&["mma_async", "fence", "commit_group", "wait_group"])?, self.operands) {
            ("mma_async", _) => return self.product(),
            ("fence", []) => Aligned::FenceProducts,
            ("commit_group", []) => Aligned::CommitProducts,
            ("wait_group", [left]) => Aligned::WaitProducts(self.immediate(left)? as usize),
            _ => return malformed("it has the wrong number of operands"),
        };
        self.emit(Op::Aligned(op), &[], &[]);
        Ok(())
    }

    fn product(&mut self) -> Decoded {
        let shape = self.modifiers.take_with(|word| {
            let (columns, depth) = word.strip_prefix("m64n")?.split_once('k')?;
            columns.parse::<usize>().ok().zip(depth.parse::<usize>().ok())
        });
        let product = self.product_types(false)?;
        let fits = |&(columns, depth): &(usize, usize)| {
            matches!(columns, 8..=256) && columns % 8 == 0 && depth * product.factor_bytes() == 32
        };
        let Some((columns, _)) = shape.filter(fits) else { return malformed("its shape does not fit its types") };
        let [d, a, b, accumulate, flags @ ..] = self.operands else { return malformed("it has too few operands") };
        let (negates, transposes) = match (product.result, flags) {
            (Number::Integer(_), transposes) => (false, transposes),
            (_, [a_scale, b_scale, rest @ ..]) => (self.immediate(a_scale)? != self.immediate(b_scale)?, rest),
            _ => return malformed("it has too few operands"),
        };
        let a_in_registers = matches!(a, Operand::Vector(_));
        let is_set = |flag| self.immediate(flag).map(|flag| flag != 0);
        let mn_major = match (product.factor_bytes(), a_in_registers, transposes) {
            (1 | 4, _, []) => [false; 2],
            (2, true, [b]) => [false, is_set(b)?],
            (2, false, [a, b]) => [is_set(a)?, is_set(b)?],
            _ => return malformed("it has the wrong number of operands"),
        };

        let outputs = self.outputs(d, Type::U32, columns * product.result.stored_bytes() / 8)?;
        let mut inputs = vec![self.input(accumulate, Type::Pred)?, self.input(b, Type::U64)?];
        inputs.extend(if a_in_registers { self.inputs(a, Type::U32, 4)? } else { self.inputs(a, Type::U64, 1)? });
        inputs.extend(outputs.iter().copied().map(Reg::Row));
        let wgmma = Wgmma { columns, product, a_in_registers, mn_major, negates };
        self.emit(Op::Aligned(Aligned::Wgmma(wgmma)), &outputs, &inputs);
        Ok(())
    }

    pub(super) fn set_registers(&mut self) -> Decoded {
        self.modifiers.require_all(&["sync", "aligned", "u32"])?;
        let ([count], increases) = (self.exactly()?, self.modifiers.require(&["inc", "dec"])? == "inc");
        match self.immediate(count)? {
            count @ 24..=256 if count % 8 == 0 => {
                self.emit(Op::Aligned(Aligned::SetRegisters { count: count as u32, increases }), &[], &[]);
                Ok(())
            }
            _ => malformed("it takes a multiple of 8, from 24 to 256"),
        }
    }
}
