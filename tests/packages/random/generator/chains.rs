//! Short chains of the integer operations that an assembler fuses or reasons about, and of a float's sign operations.
//!
//! Such a fault needs two or three operations side by side, which deep expressions over all operations seldom have.
//! So operands here come straight from the inputs, and each chain's result goes straight to the output.
//!
//! `$o` is an operand, `$v` one that may be negated or the like, and `$k` a literal. `$s` and `$u` are the signed and
//! unsigned integers as wide as `$t`, and `$w` is any integer type. `$h` is a shift's distance, `$c` a comparison of
//! `x` and `y`, `$r` a cheap result made of them, and `$m` the mask of the sign bit.

use crate::Writer;
use crate::expression::Templates;
use crate::types::Type;

/// A GPU has most of its fused instructions for 32 bits.
#[rustfmt::skip]
const TYPES: &[(u32, &str)] = &[
    (2, "u8"), (2, "i8"), (2, "u16"), (3, "i16"), (6, "u32"), (9, "i32"), (2, "u64"), (3, "i64"), (1, "usize"),
    (1, "isize"), (1, "u128"), (1, "i128"),
];

#[rustfmt::skip]
const PER_THREAD: Templates = &[
    (4, "(a as $t)"), (4, "(b as $t)"), (4, "(c as $t)"), (4, "(d as $t)"), (1, "(a as $w as $t)"),
    (1, "(table[t].get() as $t)"), (1, "(t as $t)"), (1, "((b as $t).wrapping_shl($t::BITS / 2) ^ c as $t)"),
    (1, "(floats.f32[0].to_bits() as $t)"), (1, "(floats.f64[0].to_bits() as $t)"),
];

#[rustfmt::skip]
const UNIFORM: Templates = &[
    (4, "(p as $t)"), (4, "(q as i32 as $t)"), (1, "(far as $t)"), (1, "(((p as u64) << 32 | q as u64) as $t)"),
    (1, "(constant[$K % 6] as $t)"), (1, "(uniform_f32.to_bits() as $t)"),
];

#[rustfmt::skip]
const VALUE: Templates = &[
    (10, "$o"), (4, "$o.wrapping_neg()"), (1, "(!$o)"), (2, "(($o as $s).wrapping_abs() as $t)"), (2, "$k"),
];

/// `@` is the chain so far.
#[rustfmt::skip]
const STEP: Templates = &[
    (6, "@.wrapping_neg()"), (3, "((@ as $s).wrapping_abs() as $t)"), (1, "((@ as $s).saturating_abs() as $t)"),
    (1, "((@ as $s).saturating_neg() as $t)"), (1, "((@ as $s).signum() as $t)"), (2, "(!@)"),
    (7, "@.min($v)"), (7, "@.max($v)"), (3, "@.min($v).min($v)"), (3, "@.max($v).max($v)"), (2, "@.max(0)"),
    (1, "((@ as $s).min($v as $s) as $t)"), (1, "((@ as $u).max($v as $u) as $t)"),
    (2, "@.clamp($t::MIN / 2, $t::MAX >> ($K % 7))"), (1, "@.clamp(0, 127)"),
    (1, "(match ($v, $v) { (x, y) => @.clamp(x.min(y), x.max(y)) })"),
    (3, "@.wrapping_shl($h)"), (3, "@.wrapping_shr($h)"), (1, "((@ as $s).wrapping_shr($h) as $t)"),
    (1, "((@ as $u).wrapping_shr($h) as $t)"), (1, "@.unbounded_shr($h)"), (1, "@.rotate_left($h)"),
    (1, "(match (@, ($h) as u64 | (c as u64 & 1) << 32) { (x, by) => if by < $t::BITS as u64 { x << by } else { 0 } })"),
    (1, "(match (@, ($h) as u64 | (c as u64 & 1) << 32) { (x, by) => if by < $t::BITS as u64 { x >> by } else { 0 } })"),
    (1, "table.get(((@ as i8).wrapping_add(100) as isize + 128) as usize).map_or(0, |slot| slot.get() as $t)"),
    (4, "@.wrapping_add($v)"), (3, "@.wrapping_sub($v)"), (1, "@.wrapping_mul($v)"), (1, "(@.abs_diff($v) as $t)"),
    (1, "@.saturating_add($v)"), (1, "@.saturating_sub($v)"), (1, "(@ & $v)"), (1, "(@ ^ $v)"), (2, "(@ as $w as $t)"),
    (1, "(@ ^ $m as $t)"), (1, "(@ & !$m as $t)"), (2, "(match (@, $v) { (x, y) => if $c { $r } else { $r } })"),
];

#[rustfmt::skip]
const DISTANCE: Templates = &[(3, "$K"), (2, "$t::BITS - 1"), (1, "$t::BITS / 2"), (2, "d as u32"), (1, "q"), (1, "t as u32")];

/// Tests of the same two values, of which one may seem to decide another.
#[rustfmt::skip]
const DECISION: Templates = &[
    (4, "if $c { if $c { $r } else { $r } } else { $r }"), (2, "if $c { $r } else if $c { $r } else { $r }"),
    (1, "if $c { if $c { $r } else { $r } } else if $c { $r } else { $r }"), (1, "if $c && $c { $r } else { $r }"),
    (1, "if $c || $c { $r } else { $r }"), (1, "if $c != $c { $r } else { $r }"), (1, "$c as $t + 2 * $c as $t"),
];

#[rustfmt::skip]
const RESULT: Templates = &[
    (2, "x"), (2, "y"), (2, "$o"), (1, "$k"), (2, "x.wrapping_mul(8)"), (2, "x.wrapping_shl($K + 3)"), (2, "$o | $k"),
    (1, "x.wrapping_sub(y)"), (1, "x.wrapping_neg()"), (1, "y ^ $o"),
];

#[rustfmt::skip]
const FLOAT_OPERAND: Templates = &[
    (4, "floats.$t[0]"), (4, "floats.$t[1]"), (2, "uniform_$t"), (2, "$t::from_bits(a as $u)"),
    (1, "$t::from_bits(b as $u | $t::INFINITY.to_bits())"), (1, "$t::from_bits(!$K)"),
];

/// Rust defines every bit of what these make of a NaN.
#[rustfmt::skip]
const SIGN_STEP: Templates = &[
    (6, "(-@)"), (5, "@.abs()"), (3, "@.copysign($o)"), (1, "$o.copysign(@)"), (1, "@.copysign(-1.0)"),
    (2, "$t::from_bits(@.to_bits() ^ $m)"), (2, "$t::from_bits(@.to_bits() & !$m)"), (1, "$t::from_bits(@.to_bits() | $m)"),
    (1, "$t::from_bits(@.to_bits() & !$m | $o.to_bits() & $m)"), (1, "$t::from_bits(@.to_bits().wrapping_add($m))"),
    (2, "(if c & 1 == 0 { @ } else { $o })"), (1, "(match @ { x => if x < 0.0 { -x } else { x } })"),
    (1, "(match @ { x => if x.is_sign_negative() { -x } else { x } })"), (1, "(0..n).fold(@, |x, _| -x)"),
    (1, "identity(@)"), (1, "[@, $o, $o][t % 3]"),
];

/// In the last two, arithmetic uses the value as well.
#[rustfmt::skip]
const SIGN_USE: Templates = &[
    (8, "@.to_bits()"), (1, "(@.to_bits() ^ $m)"), (1, "(@.to_bits() & !$m)"), (1, "@.is_sign_negative()"),
    (2, "(@.total_cmp(&$o) as i8)"), (1, "(match @ { x => (x.to_bits(), x * $o) })"),
    (1, "(match @ { x => (x.to_bits(), x < $o) })"),
];

impl Writer {
    /// A statement that computes one chain and records its result.
    pub(crate) fn chain(&mut self, row: u32) -> String {
        let ty = Type::Int(self.weighted(TYPES));
        let value = match self.rng.u32(..8) {
            0..4 => self.steps("$v", STEP, &ty),
            4..6 => {
                let decision = self.one_of(DECISION, &ty, 0);
                let second = self.weighted(&[(3, UNIFORM), (2, PER_THREAD), (1, VALUE)]);
                format!("(match ({}, {}) {{ (x, y) => {decision} }})", self.operand(&ty), self.one_of(second, &ty, 0))
            }
            _ => {
                let ty = self.float_type();
                let value = self.steps("$o", SIGN_STEP, &ty);
                return format!("trace = {}.digest(trace);", self.one_of(SIGN_USE, &ty, 0).replace('@', &value));
            }
        };
        // A store keeps the last step from fusing with the digest's arithmetic. Each chain has a row of its own.
        if ty.bits() <= 32 && self.one_in(3) {
            return format!("if let Some(w) = out.get({row} * THREADS + g) {{ w.set({value} as u32) }}");
        }
        format!("trace = {value}.digest(trace);")
    }

    fn steps(&mut self, start: &str, steps: Templates, ty: &Type) -> String {
        let start = self.fill(start, ty, 0);
        (0..self.rng.u32(1..4)).fold(start, |chain, _| self.one_of(steps, ty, 0).replace('@', &chain))
    }

    fn operand(&mut self, ty: &Type) -> String {
        let templates = match ty {
            Type::Float(_) => FLOAT_OPERAND,
            _ if self.one_in(5) => UNIFORM,
            _ => PER_THREAD,
        };
        self.one_of(templates, ty, 0)
    }

    /// How a comparison reads `@`: as signed, as unsigned or as a float.
    fn view(&mut self, ty: &Type) -> String {
        let same_bits = match ty.bits() {
            8 | 16 => "warploom::f16::from_bits(@ as u16)",
            32 => "f32::from_bits(@ as u32)",
            _ => "f64::from_bits(@ as u64)",
        };
        self.weighted(&[(6, "(@ as i#)"), (6, "(@ as u#)"), (2, same_bits), (1, "(@ as f32)")])
            .replace('#', &ty.bits().to_string())
    }

    pub(crate) fn chain_hole(&mut self, kind: u8, ty: &Type) -> String {
        match kind {
            b'o' => self.operand(ty),
            b'v' => self.one_of(VALUE, ty, 0),
            b'k' => self.literal(ty),
            b's' => format!("i{}", ty.bits()),
            b'u' => format!("u{}", ty.bits()),
            b'w' => self.integer_type().to_string(),
            b'h' => self.one_of(DISTANCE, ty, 0),
            b'r' => self.one_of(RESULT, ty, 0),
            b'm' => format!("(1u{} << {})", ty.bits(), ty.bits() - 1),
            b'c' => {
                let [left, right] = self.pick(&[["x", "y"], ["y", "x"]]);
                let relation = self.weighted(&[(3, "<"), (3, "<="), (3, ">"), (3, ">="), (1, "=="), (1, "!=")]);
                let view = self.view(ty);
                format!("({} {relation} {})", view.replace('@', left), view.replace('@', right))
            }
            _ => unreachable!("a template has an unknown hole"),
        }
    }
}
