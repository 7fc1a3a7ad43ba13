//! Short loops whose counters run near the limits of their type, or of the narrower one that their ends came from.

use crate::Writer;
use crate::types::Type;

/// The type of the ends, and that of the counter. The compiler narrows a `usize` that it knows to fit in 32 bits.
#[rustfmt::skip]
const TYPES: &[(u32, [&str; 2])] = &[
    (6, ["usize", "usize"]), (8, ["u32", "usize"]), (1, ["u8", "usize"]), (1, ["i32", "i64"]), (2, ["u32", "u32"]),
    (1, ["i32", "i32"]), (1, ["u8", "u8"]), (1, ["i8", "i8"]), (1, ["i16", "i16"]), (1, ["u128", "u128"]),
];

#[rustfmt::skip]
const EDGE: &[(u32, &str)] = &[
    (4, "far as $t"), (2, "a as $t"), (1, "(b as u32 >> 1) as $t"), (1, "$t::MAX - $K"), (2, "$t::MAX - (t % 8) as $t"),
    (1, "(u32::MAX as usize - t % 16) as $t"), (1, "(i32::MAX as usize - t % 16) as $t"), (1, "$t::MIN + $K"),
    (1, "(t % 4) as $t"),
];

/// Fewer than 32 apart, and now and then in the wrong order.
#[rustfmt::skip]
const ENDS: &[(u32, &str)] = &[
    (2, "(edge as $t, edge.saturating_add(n as _) as $t)"), (2, "(edge.saturating_sub(n as _) as $t, edge as $t)"),
    (2, "(edge as $t, (edge as $t).saturating_add($K))"), (1, "(edge as $t, (edge as $t).wrapping_add(n as $t % 8))"),
    (1, "(edge as $t, (edge | 15) as $t)"), (1, "((edge & !15) as $t, edge as $t)"),
    (2, "((edge ^ $K) as $t, (edge & !15).saturating_add((t % 16) as _) as $t)"),
];

#[rustfmt::skip]
const HEAD: &[(u32, &str)] = &[
    (2, "for i in low..high {"), (4, "for i in low..=high {"), (2, "for i in (low..high).rev() {"),
    (3, "for i in (low..=high).rev() {"), (2, "for i in (low..high).step_by($K + 1) {"),
    (2, "for i in (low..=high).step_by(n + 1) {"), (1, "for i in (low..=high).rev().step_by($K + 1) {"),
    (1, "while at < high { let i = at; at += 1;"), (1, "at = high; while at > low { at -= 1; let i = at;"),
    (2, "while low <= at && at < high { let i = at; at = at.wrapping_add($K + 1);"),
    (1, "while at != low.wrapping_add(n as $t) { let i = at; at = at.wrapping_add(1);"),
    (1, "while at != low.wrapping_sub($K) { at = at.wrapping_sub(1); let i = at;"),
];

#[rustfmt::skip]
const USE: &[(u32, &str)] = &[
    (4, "i"), (1, "(i as f32)"), (1, "(i / 3)"), (2, "words[i as usize]"), (1, "words.get(i as usize).copied()"),
    (3, "words[(i as usize).wrapping_sub(low as usize)]"), (1, "words[(i as usize).wrapping_sub(far)]"),
    (1, "bytes[(high as usize).wrapping_sub(i as usize)]"), (1, "table[i as usize % 161].get()"),
];

impl Writer {
    /// Opens a loop that leaves its mark in `trace`, and its last place in `at`. `counter` stays below 32, since other
    /// templates multiply it without wrapping.
    pub(crate) fn loop_near_edge(&mut self, counter: &str) -> String {
        let [narrow, ty] = self.weighted(TYPES).map(Type::Int);
        let edge = self.one_of(EDGE, &narrow, 0);
        let [ends, head, used] = [ENDS, HEAD, USE].map(|templates| self.one_of(templates, &ty, 0));
        self.line(&format!("let edge = {edge}; let (low, high) = {ends}; let mut at = low;"));
        format!("{head} trace = {used}.digest(trace); let {counter} = i.abs_diff(low) as usize % 32;")
    }
}
