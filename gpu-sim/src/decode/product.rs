//! `mma`, and the types of any product on the tensor cores.

use super::function::{Decoded, Decoder, malformed, unsupported};
use super::modifiers::int_of;
use crate::float::Format;
use crate::program::{Aligned, Mma, Number, Op, Product};
use crate::ptx::{Operand, Type};

const SUMS: &[&str] = &["f32", "f16", "s32"];
const FACTORS: &[&str] = &["f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8"];

impl<'a> Decoder<'a, '_> {
    /// Unless it `names_addend`, that has the result's type.
    pub(super) fn product_types(&mut self, names_addend: bool) -> Decoded<Product> {
        if self.modifiers.any(|word| matches!(word, "sp" | "sp::ordered_metadata" | "f64" | "b1" | "s4" | "u4")) {
            return unsupported("the simulator multiplies only dense matrices, of 8 to 32 bits");
        }
        let mut number = |words| match self.modifiers.require(words)? {
            "e4m3" => Ok(Number::Float(Format::E4M3)),
            "e5m2" => Ok(Number::Float(Format::E5M2)),
            name => match Type::named(name) {
                Some(Type::Float(format, _)) => Ok(Number::Float(format)),
                ty => ty.map_or_else(|| malformed("it has an unknown type"), |ty| Ok(Number::Integer(int_of(ty)))),
            },
        };
        let (result, factors) = (number(SUMS)?, [number(FACTORS)?, number(FACTORS)?]);
        let addend = if names_addend { number(SUMS)? } else { result };
        let saturates = matches!(result, Number::Integer(_)) && self.modifiers.take("satfinite");
        let agree = match [factors[0], factors[1], addend, result] {
            [Number::Float(a), Number::Float(b), Number::Float(_), Number::Float(_)] => {
                a == b || a.bits() == 8 && b.bits() == 8
            }
            all => all.iter().all(|number| matches!(number, Number::Integer(_))),
        };
        if agree { Ok(Product { factors, addend, result, saturates }) } else { malformed("its types do not agree") }
    }

    pub(super) fn mma(&mut self) -> Decoded {
        let product = self.product_types(true)?;
        self.modifiers.require_all(&["sync", "aligned", "row", "col"])?;
        let Some(depth) = self.modifiers.take_with(|word| word.strip_prefix("m16n8k")?.parse::<usize>().ok()) else {
            return unsupported("the simulator has only the shapes of 16 rows");
        };
        if !matches!(depth * product.factor_bytes(), 16 | 32) {
            return malformed("its shape does not fit its types");
        }
        let mma = Mma { depth, product };
        let [d, a, b, c]: &[Operand<'a>; 4] = self.exactly()?;
        let [a_rows, b_rows, c_rows, d_rows] = mma.registers();
        let sum_type = if matches!(product.addend, Number::Float(Format::F32)) { Type::F32 } else { Type::U32 };
        let inputs =
            [self.inputs(a, Type::U32, a_rows)?, self.inputs(b, Type::U32, b_rows)?, self.inputs(c, sum_type, c_rows)?];
        let outputs = self.outputs(d, Type::U32, d_rows)?;
        self.emit(Op::Aligned(Aligned::Mma(mma)), &outputs, &inputs.concat());
        Ok(())
    }
}
