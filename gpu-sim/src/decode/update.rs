//! What atomic instructions and reducing copies do to an element.

use super::arithmetic::{FloatModifiers, min_or_max};
use super::modifiers::int_of;
use crate::float::{Format, Rounding};
use crate::program::Combine;
use crate::ptx::Type;

pub(super) const REDUCTIONS: [&str; 8] = ["add", "min", "max", "and", "or", "xor", "inc", "dec"];

/// The operation called `name`, if it takes this type.
pub(crate) fn combine(name: &str, ty: Type) -> Option<Combine> {
    let int = int_of(ty);
    Some(match (name, ty) {
        ("exch", _) => Box::new(|_, new, _| new),
        ("add" | "min" | "max", Type::Float(format, width)) => {
            let flushes = format == Format::F32;
            let (add, larger) = (name == "add", name == "max");
            Box::new(move |old, new, global| {
                // The L2 cache's adder flushes `f32` subnormals and propagates an `f64` NaN unchanged.
                let flags = FloatModifiers { flush: flushes && global, ..FloatModifiers::default() };
                (0..width).map(|i| i * format.bits()).fold(0, |all, shift| {
                    let [a, b] = [old, new].map(|bits| flags.operand(format, bits >> shift));
                    let (x, y) = (format.widen(a), format.widen(b));
                    let result = match (add, global) {
                        (false, _) => min_or_max(format, larger, false, a, b),
                        (true, true) if format == Format::F64 && y.is_nan() => b,
                        (true, true) if format == Format::F64 && x.is_nan() => a,
                        (true, _) => format.add(y, x, Rounding::NearestEven),
                    };
                    all | flags.result(format, result) << shift
                })
            })
        }
        (_, Type::Float(..) | Type::Unsigned(128)) => return None,
        ("add", _) => Box::new(|old, new, _| old.wrapping_add(new)),
        ("min", _) => Box::new(move |old, new, _| if int.rank(new) < int.rank(old) { new } else { old }),
        ("max", _) => Box::new(move |old, new, _| if int.rank(new) > int.rank(old) { new } else { old }),
        ("and", _) => Box::new(|old, new, _| old & new),
        ("or", _) => Box::new(|old, new, _| old | new),
        ("xor", _) => Box::new(|old, new, _| old ^ new),
        ("inc", _) => Box::new(move |old, top, _| if old >= top & int.mask() { 0 } else { old + 1 }),
        _ => Box::new(move |old, top, _| if old == 0 || old > top & int.mask() { top } else { old - 1 }),
    })
}
