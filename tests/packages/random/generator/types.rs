//! The types that random functions use, and their literals.

use crate::{Theme, Writer};
use std::fmt;

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Int(&'static str),
    Float(&'static str),
    Bool,
    Array(Box<Type>, u32),
    Tuple(Box<[Type; 2]>),
    /// A `#[repr(C)]` struct, which has padding where a tuple would be reordered.
    Record(Box<[Type; 2]>),
    Option(Box<Type>),
    /// An enum of three variants.
    Choice(Box<[Type; 2]>),
    /// `&[u32]`
    Slice,
    /// `Option<&u32>`
    OptionalWord,
    /// `Option<&W>`, where `W` is writable memory.
    OptionalSlot,
}

pub(crate) const U32: Type = Type::Int("u32");
pub(crate) const USIZE: Type = Type::Int("usize");

#[rustfmt::skip]
const INTEGERS: [(u32, &str); 12] = [
    (3, "u8"), (3, "i8"), (3, "u16"), (3, "i16"), (4, "u32"), (4, "i32"),
    (3, "u64"), (3, "i64"), (1, "usize"), (1, "isize"), (1, "u128"), (1, "i128"),
];

impl Type {
    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Float(_) | Type::Bool)
    }

    pub(crate) fn is_reference(&self) -> bool {
        matches!(self, Type::Slice | Type::OptionalWord | Type::OptionalSlot)
    }

    /// The width of an integer or a float.
    pub(crate) fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(usize::BITS)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(name) | Type::Float(name) => f.write_str(name),
            Type::Bool => f.write_str("bool"),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Tuple(parts) => write!(f, "({}, {})", parts[0], parts[1]),
            Type::Record(parts) => write!(f, "Record<{}, {}>", parts[0], parts[1]),
            Type::Option(inner) => write!(f, "Option<{inner}>"),
            Type::Choice(parts) => write!(f, "Choice<{}, {}>", parts[0], parts[1]),
            Type::Slice => f.write_str("&[u32]"),
            Type::OptionalWord => f.write_str("Option<&u32>"),
            Type::OptionalSlot => f.write_str("Option<&W>"),
        }
    }
}

impl Writer {
    pub(crate) fn integer_type(&mut self) -> Type {
        Type::Int(self.weighted(&INTEGERS))
    }

    pub(crate) fn float_type(&mut self) -> Type {
        Type::Float(self.pick(&["f32", "f64"]))
    }

    pub(crate) fn scalar_type(&mut self) -> Type {
        match self.rng.u32(..12) {
            0 => Type::Bool,
            1..4 => self.float_type(),
            _ => self.integer_type(),
        }
    }

    /// A scalar or, in a function about references, mostly one of those.
    pub(crate) fn simple_type(&mut self) -> Type {
        if self.theme != Theme::References || self.one_in(5) {
            return self.scalar_type();
        }
        self.weighted(&[(6, &Type::OptionalWord), (2, &Type::Slice), (1, &Type::OptionalSlot)]).clone()
    }

    pub(crate) fn aggregate_type(&mut self, may_nest: bool) -> Type {
        let mut part = || if may_nest && self.one_in(6) { self.aggregate_type(false) } else { self.simple_type() };
        let [first, second] = [part(), part()];
        match self.rng.u32(..7) {
            0 | 1 => Type::Array(first.into(), self.rng.u32(2..6)),
            2 => Type::Tuple([first, second].into()),
            3 => Type::Record([first, second].into()),
            4 => Type::Option(first.into()),
            _ => Type::Choice([first, second].into()),
        }
    }

    /// Mostly values at the edges of the scalar type `ty`.
    pub(crate) fn literal(&mut self, ty: &Type) -> String {
        match (ty, self.rng.u32(..8)) {
            (Type::Bool, _) => self.rng.bool().to_string(),
            (Type::Float(_), 0) => format!("{ty}::{}", self.pick(&["MAX", "MIN_POSITIVE", "INFINITY", "NAN"])),
            (Type::Float(_), _) => {
                format!("({}{ty})", self.pick(&["0.0", "-0.0", "1.0", "-1.5", "0.1", "3.0", "0.5", "1e9", "-1e-40"]))
            }
            (_, 0) => format!("{ty}::{}", self.pick(&["MAX", "MIN"])),
            (_, 1) => format!("(!{}{ty})", self.rng.u32(..4)),
            (_, 2 | 3) => format!("({:#x}u128 as {ty})", self.rng.u128(..) >> self.rng.u32(..128)),
            (_, 4) => format!("({:#x}u128 as {ty})", (1u128 << self.rng.u32(..66)) - self.rng.u128(..2)),
            _ => format!("{}{ty}", self.rng.u32(..34)),
        }
    }
}
