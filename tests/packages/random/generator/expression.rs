//! Expressions of a given type, from weighted templates.
//!
//! In a template, `$T` is an expression of the wanted type and `$t` is that type. `$I`, `$F`, `$B` and `$U` are any
//! integer, any float, a `bool` and a `u32`. `$X` is an index, `$O` an index that no other thread of the grid can
//! produce, `$i` a loop's counter, `$K` a small number, and `$S` a slice of `u32`. `references` has
//! the other capital letters, and `chains` the other small ones.
//!
//! Rust leaves open the bits of a NaN, and which zero `min` picks. `tame` and `+ 0.0` keep those out of the results.

use crate::types::{Type, U32, USIZE};
use crate::{Theme, Writer, references};

pub(crate) type Templates = &'static [(u32, &'static str)];

#[rustfmt::skip]
const INTEGER: Templates = &[
    (8, "$T.wrapping_add($T)"), (6, "$T.wrapping_sub($T)"), (6, "$T.wrapping_mul($T)"), (2, "$T.wrapping_neg()"),
    (4, "($T & $T)"), (4, "($T | $T)"), (4, "($T ^ $T)"), (2, "(!$T)"),
    (3, "$T.wrapping_shl($U)"), (3, "$T.wrapping_shr($U)"), (2, "($T >> ($K % 8))"), (1, "$T.unbounded_shl($U)"),
    (1, "$T.unbounded_shr($U)"), (2, "$T.rotate_left($U)"), (1, "$T.rotate_right($K)"),
    (2, "$T.min($T)"), (2, "$T.max($T)"), (1, "$T.midpoint($T)"), (1, "($T.abs_diff($T) as $t)"),
    (2, "$T.saturating_add($T)"), (2, "$T.saturating_sub($T)"), (1, "$T.saturating_mul($T)"),
    (1, "($T / $T)"), (1, "($T % $T)"), (1, "$T.wrapping_div($T | 1)"), (1, "$T.wrapping_rem_euclid($T | 1)"),
    (2, "($T / ($K + 2))"), (2, "($T % ($K + 2))"), (1, "$T.checked_div($T).unwrap_or($T)"),
    (1, "$T.checked_add($T).unwrap_or($T)"), (1, "$T.checked_mul($T).unwrap_or($T)"), (1, "$T.wrapping_pow($U % 5)"),
    (1, "($T.count_ones() as $t)"), (1, "($T.leading_zeros() as $t)"), (1, "($T.trailing_zeros() as $t)"),
    (1, "$T.swap_bytes()"), (1, "$T.reverse_bits()"), (1, "($T.checked_ilog2().unwrap_or(99) as $t)"),
    (1, "($T.cmp(&$T) as $t)"), (1, "$t::try_from($I).unwrap_or($T)"), (1, "($F.tame().to_bits() as $t)"),
    (1, "((($T as i128).wrapping_mul($T as i128) >> ($t::BITS % 128)) as $t)"),
    (10, "($I as $t)"), (6, "($F as $t)"), (2, "($B as $t)"), (4, "(if $B { $T } else { $T })"),
    (1, "(match $U % 7 { 0 => $T, 1 | 4 => 9, 2 => 77, 3 => $T, _ => 1 } as $t)"),
];

#[rustfmt::skip]
const FLOAT: Templates = &[
    (8, "($T + $T)"), (8, "($T - $T)"), (8, "($T * $T)"), (4, "($T / $T)"), (1, "($T % $T)"), (2, "(-$T)"),
    (3, "($T * $T + $T)"), (2, "$T.mul_add($T, $T)"), (2, "$T.abs()"), (2, "$T.sqrt()"), (1, "$T.recip()"),
    (2, "($T.min($T) + 0.0)"), (2, "($T.max($T) + 0.0)"), (1, "$T.clamp(-2.5, 300.0)"), (1, "$T.copysign($T.tame())"),
    (1, "$T.floor()"), (1, "$T.ceil()"), (2, "$T.round()"), (1, "$T.round_ties_even()"), (1, "$T.trunc()"),
    (1, "$T.fract()"), (1, "$T.signum()"), (1, "$T.next_up()"), (1, "$t::from_bits($I as _).tame()"),
    (12, "($I as $t)"), (6, "($F as $t)"), (4, "(if $B { $T } else { $T })"),
];

/// Here `$T` is some integer type.
#[rustfmt::skip]
const INTEGER_TEST: Templates = &[
    (4, "($T < $T)"), (3, "($T >= $T)"), (2, "($T == $T)"), (2, "($T != $T)"), (4, "($T & 1 == 0)"),
    (1, "$T.overflowing_add($T).1"), (1, "$T.overflowing_sub($T).1"), (1, "$T.overflowing_mul($T).1"),
    (2, "($B && $B)"), (2, "($B || $B)"), (1, "($B ^ $B)"), (1, "(!$B)"), (2, "($X < $X)"), (2, "($X < $S.len())"),
];

#[rustfmt::skip]
const FLOAT_TEST: Templates = &[
    (3, "($T < $T)"), (2, "($T >= $T)"), (1, "($T == $T)"), (1, "($T != $T)"), (1, "(!($T > $T))"),
    (1, "$T.is_nan()"), (1, "$T.is_finite()"), (1, "$T.is_normal()"), (1, "$T.tame().total_cmp(&$T.tame()).is_lt()"),
];

/// Each reads memory, and is then cast.
#[rustfmt::skip]
const LOAD: Templates = &[
    (10, "words[$X]"), (3, "bytes[$X]"), (6, "table[$X].get()"), (4, "tile[$P].get()"), (4, "out[$O].get()"),
    (2, "$S[$X]"), (2, "words.get($X).copied().unwrap_or(5)"), (1, "(*words.get($X).unwrap())"),
    (3, "(words[$X] ^ words[$X] ^ table[$X].get())"), (1, "words[bytes[$X] as usize]"), (1, "PRIMES[$X % 14]"),
    (1, "$S.iter().fold(0u32, |sum, &w| sum.rotate_left(3) ^ w)"), (1, "$S.iter().position(|&w| w > $U).unwrap_or(9)"),
];

#[rustfmt::skip]
const SLICE: Templates = &[
    (4, "words"), (2, "words[$X..]"), (2, "words[..$X]"), (2, "words[$X..$X]"), (2, "words[$X..][..$K]"),
    (1, "words[$K..=$X]"),
];

/// `far` is the same for all threads. It is mostly small, and sometimes just short of 2^31, 2^32 or 2^64.
#[rustfmt::skip]
const INDEX: Templates = &[
    (4, "$i"), (3, "t"), (3, "g"), (2, "$Kusize"), (4, "(g + $K)"), (4, "(t + $i)"), (4, "($i * 32 + t)"),
    (4, "(g * $K + $i)"), (3, "($i * n + t)"), (2, "(t * n + $i + $K)"), (2, "(t / 4 + t % 4 * 8)"), (1, "(g ^ $K)"),
    (1, "(t + $i).wrapping_sub($K)"), (1, "(n + 40).wrapping_sub(t + $i)"), (2, "far.wrapping_add(g + $i)"),
    (1, "far.wrapping_mul($i).wrapping_add(t)"), (1, "((g as u32).wrapping_add(far as u32) as usize)"),
    (1, "((t as i32 - $i as i32 + $K) as usize)"), (1, "((t as u8).wrapping_mul(n as u8) as usize)"),
    (1, "((g << 26).wrapping_mul(n) >> 27)"), (1, "(g << 31 >> ($K + 26))"), (1, "(t + $i).min(n + 20)"),
    (3, "($I as usize % ($K * 9 + 1))"), (2, "($I as usize & 31)"),
];

/// Rows in which each thread has one element. The number of threads divides 2^32, so wrapping keeps them apart.
#[rustfmt::skip]
const ROW: Templates = &[
    (6, "$i"), (6, "($Kusize / 2)"), (2, "($i + 1)"), (1, "($i * 2 + 1)"), (1, "n"), (2, "($I as usize % 5)"),
    (1, "far.wrapping_add($i)"), (1, "$i.wrapping_sub(1)"), (1, "(t % 3 + $i)"),
];

impl Writer {
    /// It binds as tightly as a method call. `depth` limits how deeply templates nest.
    pub(crate) fn expression(&mut self, ty: &Type, depth: u32) -> String {
        if ty.is_reference() {
            return self.reference(ty, depth);
        }
        if !ty.is_scalar() {
            return self.aggregate(ty, depth);
        }
        if depth == 0 || self.one_in(6) {
            return self.leaf(ty);
        }
        let uses_references = self.theme == Theme::References && !self.one_in(3);
        match ty {
            Type::Bool if uses_references => self.one_of(references::TEST, ty, depth - 1),
            _ if uses_references => format!("({} as i64 as {ty})", self.one_of(references::READ, ty, depth - 1)),
            Type::Bool if self.one_in(4) => {
                let compared = self.float_type();
                self.one_of(FLOAT_TEST, &compared, depth - 1)
            }
            Type::Bool => {
                let compared = self.integer_type();
                self.one_of(INTEGER_TEST, &compared, depth - 1)
            }
            _ if self.one_in(if self.theme == Theme::Accesses { 2 } else { 30 }) => {
                format!("({} as {ty})", self.one_of(LOAD, ty, depth - 1))
            }
            Type::Float(_) => self.one_of(FLOAT, ty, depth - 1),
            _ => self.one_of(INTEGER, ty, depth - 1),
        }
    }

    pub(crate) fn one_of(&mut self, templates: Templates, ty: &Type, depth: u32) -> String {
        let template = self.weighted(templates);
        self.fill(template, ty, depth)
    }

    pub(crate) fn fill(&mut self, template: &str, ty: &Type, depth: u32) -> String {
        let mut parts = template.split('$');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + &self.hole(part.as_bytes()[0], ty, depth) + &part[1..])
    }

    fn hole(&mut self, kind: u8, ty: &Type, depth: u32) -> String {
        let other = match kind {
            b'T' => ty.clone(),
            b'I' => self.integer_type(),
            b'F' => self.float_type(),
            b'B' => Type::Bool,
            b'U' => U32,
            b't' => return ty.to_string(),
            b'K' => return self.rng.u32(..9).to_string(),
            b'i' if self.counters.is_empty() => return format!("{}usize", self.rng.u32(..4)),
            b'i' => return self.pick(&self.counters.clone()),
            b'X' => return self.one_of(INDEX, &USIZE, 0),
            b'S' => return self.one_of(SLICE, &USIZE, 0),
            b'O' if self.one_in(8) => return format!("(({} as u32).wrapping_mul(64) | g as u32) as usize", self.row()),
            b'O' => return format!("{}.wrapping_mul(THREADS) + g", self.row()),
            b'P' => return format!("{}.wrapping_mul(BLOCK) + t", self.row()),
            b'a'..=b'z' => return self.chain_hole(kind, ty),
            _ => return self.reference_hole(kind, depth),
        };
        self.expression(&other, depth)
    }

    fn row(&mut self) -> String {
        self.one_of(ROW, &USIZE, 0)
    }

    /// A literal, an input, or part of a variable.
    fn leaf(&mut self, ty: &Type) -> String {
        if *ty != Type::Bool && self.one_in(5) {
            return self.literal(ty);
        }
        let mut variables = self.variables.clone();
        if variables.iter().any(|variable| variable.ty == *ty) && self.rng.bool() {
            variables.retain(|variable| variable.ty == *ty);
        }
        if variables.is_empty() || self.one_in(4) {
            let seed = self.pick(&["a", "b", "c", "d"]);
            return match ty {
                Type::Bool => format!("({seed} & {} != 0)", 1 << self.rng.u32(..4)),
                Type::Float(_) if self.rng.bool() => format!("{ty}::from_bits({seed} as _).tame()"),
                Type::Float(_) => format!("({seed} as i16 as {ty} * 0.25)"),
                Type::Int("u128" | "i128") => format!("(({seed} as {ty}) << 64 | d as {ty})"),
                _ => format!("({seed} as {ty})"),
            };
        }
        let variable = self.pick(&variables);
        let (value, from) = self.scalar_in(variable.name, &variable.ty);
        convert(value, &from, ty)
    }

    /// Some scalar inside `value`, and its type.
    fn scalar_in(&mut self, value: String, ty: &Type) -> (String, Type) {
        let side = self.rng.u32(..2) as usize;
        match ty {
            Type::Array(element, length) => {
                let index = self.array_index(*length);
                self.scalar_in(format!("{value}[{index}]"), element)
            }
            Type::Tuple(parts) | Type::Record(parts) => self.scalar_in(format!("{value}.{side}"), &parts[side]),
            Type::Option(inner) if self.one_in(5) => {
                let method = self.pick(&["unwrap()", "expect(\"a value\")"]);
                self.scalar_in(format!("{value}.{method}"), inner)
            }
            Type::Option(inner) => self.scalar_in(format!("{value}.unwrap_or_default()"), inner),
            Type::Choice(parts) => {
                let (one, ty) = self.scalar_in("x".into(), &parts[0]);
                let (two, other) = self.scalar_in("y".into(), &parts[1]);
                let (two, none) = (convert(two, &other, &ty), self.literal(&ty));
                (format!("(match {value} {{ One(x) => {one}, Two(_, y) => {two}, Neither => {none} }})"), ty)
            }
            Type::Slice | Type::OptionalWord | Type::OptionalSlot => (format!("({value}.digest(1) as u32)"), U32),
            _ => (value, ty.clone()),
        }
    }

    /// Now and then it can be out of bounds.
    pub(crate) fn array_index(&mut self, length: u32) -> String {
        match self.rng.u32(..8) {
            0..3 => self.rng.u32(..length).to_string(),
            3 => self.fill("$i", &USIZE, 0),
            4 => format!("{} as usize % {}", self.pick(&["a", "b", "c", "d"]), length + 1),
            _ => format!("{} as usize % {length}", self.pick(&["a", "b", "c", "d", "t", "n"])),
        }
    }

    fn aggregate(&mut self, ty: &Type, depth: u32) -> String {
        let depth = depth.saturating_sub(1);
        let mut part = |ty: &Type| self.expression(ty, depth);
        match ty {
            Type::Array(element, length) => {
                format!("[{}]", (0..*length).map(|_| part(element)).collect::<Vec<_>>().join(", "))
            }
            Type::Tuple(parts) => format!("({}, {})", part(&parts[0]), part(&parts[1])),
            Type::Record(parts) => format!("Record({}, {})", part(&parts[0]), part(&parts[1])),
            Type::Option(inner) => format!("(if {} {{ Some({}) }} else {{ None }})", part(&Type::Bool), part(inner)),
            Type::Choice(parts) => {
                let [tag, one, first, second] = [&U32, &parts[0], &parts[0], &parts[1]].map(part);
                format!("(match {tag} % 3 {{ 0 => One({one}), 1 => Two({first}, {second}), _ => Neither }})")
            }
            _ => unreachable!("the caller checked"),
        }
    }
}

fn convert(value: String, from: &Type, to: &Type) -> String {
    match (from, to) {
        _ if from == to => value,
        (Type::Bool, _) => format!("({value} as u8 as {to})"),
        (_, Type::Bool) => format!("({value} > 2 as {from})"),
        _ => format!("({value} as {to})"),
    }
}
