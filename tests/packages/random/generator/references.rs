//! References, slices and iterators into every kind of memory.
//!
//! `$R` is a `&u32`, `$N` an `Option<&u32>`, `$L` a short `&[u32]`, and `$M` one that uses no variable, so a closure
//! may hold it. `$A` is any iterator over `&u32`, `$D` a double-ended one, and `$E` one that also knows its length.
//! `$W` is an optional reference to a writable word that no other thread uses, and `$Z` an iterator over such words.
//! `$Q` tests a `w: u32`, and `$J` is a small count.
//!
//! Only references to elements are compared: the end of one array may be the start of another.

use crate::Writer;
use crate::expression::Templates;
use crate::types::{Type, U32};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Memory {
    Local,
    Shared,
    Global,
    Constant,
    Static,
    Argument,
}

impl Memory {
    #[rustfmt::skip]
    fn slices(self) -> Templates {
        match self {
            Memory::Local => &[(3, "(&first[..])"), (1, "(&second[..])")],
            Memory::Shared => &[(2, "head(shared, n + 3)"), (1, "(&shared[t..t + 5])"), (1, "(&shared[TABLE - 6..])")],
            Memory::Global => &[
                (2, "head(words, 7)"), (1, "head(tail(words, g), n)"), (1, "tail(words, words.len().saturating_sub(5))"),
            ],
            Memory::Constant => &[(1, "(&constant[..])")],
            Memory::Static => &[(2, "(&STATIC[..])"), (2, "literal"), (1, "ROWS[$J % 3]")],
            Memory::Argument => &[(1, "(&argument[..])")],
        }
    }
}

#[rustfmt::skip]
const MEMORIES: &[(u32, Memory)] = &[
    (5, Memory::Local), (4, Memory::Shared), (3, Memory::Global), (2, Memory::Constant), (2, Memory::Static),
    (1, Memory::Argument),
];

#[rustfmt::skip]
const COUNT: Templates = &[(3, "n"), (2, "$Kusize"), (2, "(t % 7)"), (1, "(a as usize % 9)"), (1, "(p as usize % 4)"), (1, "$i")];

#[rustfmt::skip]
const PREDICATE: Templates = &[
    (3, "w > a as u32"), (2, "w < p"), (3, "(w ^ b as u32) % 4 == 0"), (2, "w >> (t % 32) & 1 == 0"),
    (1, "w.count_ones() > $K * 3"), (1, "w == c as u32"), (1, "w % 8 == n as u32"),
];

/// `head` and `tail` stop at the end, so they often give a slice that is empty, or starts one past the last element.
#[rustfmt::skip]
const SLICE: Templates = &[
    (6, "head($L, $J)"), (6, "tail($L, $J)"), (1, "(&$L[$J / 3..])"), (2, "$L.get($J..$J).unwrap_or_default()"),
    (1, "$L.split_at_checked($J).map_or($L, |parts| parts.1)"), (1, "$L.split_last().map_or($L, |parts| parts.1)"),
    (1, "$L.chunks($K + 1).nth($J / 2).unwrap_or(&[])"), (1, "$L.chunks_exact($K + 1).remainder()"),
    (1, "slice::from_ref($R)"), (1, "$N.map_or(&[][..], slice::from_ref)"), (3, "(if $B { $L } else { $L })"),
    (1, "identity($L)"), (1, "{ let mut rest = $L.iter(); rest.nth($J); rest }.as_slice()"),
];

#[rustfmt::skip]
const EXACT: Templates = &[
    (6, "$L.iter()"), (3, "$E.rev()"), (2, "$E.skip($J)"), (2, "$E.take($J)"), (1, "$E.step_by($J + 1)"),
    (2, "$E.zip($E).map(|(x, y)| x.min(y))"), (1, "$E.peekable()"), (1, "$N.into_iter()"),
    (1, "$L.chunks($J + 1).map(|w| &w[w.len() - 1])"), (1, "$L.rchunks($K + 1).map(|w| &w[0])"),
    (2, "$L.windows(2).map(|w| &w[w[0] as usize & 1])"), (1, "[$R, $R].into_iter()"),
];

#[rustfmt::skip]
const DOUBLE_ENDED: Templates = &[
    (8, "$D.chain($D)"), (6, "$D.filter(|&&w| $Q)"), (2, "$D.rev()"), (2, "[$L, $L].into_iter().flatten()"),
    (1, "[$N, $N, $N].into_iter().flatten()"), (1, "$L.chunks($J + 1).rev().flatten()"),
    (1, "$L.windows(2).flatten()"), (1, "$L.split(|&w| $Q).filter_map(<[u32]>::first)"), (1, "$D.fuse()"),
    (1, "$D.filter_map(|&w| $M.get(w as usize % 8))"), (1, "$D.flat_map(|&w| head($M, w as usize % 3))"),
    (2, "{ let (all, at) = ($L, $J); head(all, at).iter().chain(tail(all, at)) }.into_iter()"),
];

#[rustfmt::skip]
const ANY: Templates = &[
    (3, "$A.chain($A)"), (2, "$A.skip($J)"), (2, "$A.take($J)"), (1, "$A.skip_while(|&&w| $Q)"),
    (1, "$A.take_while(|&&w| $Q)"), (1, "$A.step_by($K + 1)"), (1, "$A.peekable()"), (1, "$E.cycle().take($J)"),
    (2, "$A.zip($A).map(|(x, y)| if x ^ y < p { x } else { y })"),
    (1, "$A.scan(None, |last, w| Some(last.replace(w))).flatten()"),
];

#[rustfmt::skip]
const OPTION: Templates = &[
    (4, "$A.last()"), (4, "$D.filter(|&&w| $Q).last()"), (4, "$A.find(|&&w| $Q)"), (1, "$D.rfind(|&&w| $Q)"),
    (2, "$A.min_by_key(|&&w| w ^ a as u32)"), (2, "$A.max_by_key(|&&w| w.rotate_left(t as u32) % 5)"), (1, "$A.max()"),
    (1, "$A.max_by(|x, y| (*x % 5).cmp(&(*y % 5)))"), (1, "$A.min_by(|&&x, &&y| (x as i32).cmp(&(y as i32)))"),
    (2, "$A.nth($J)"), (1, "$D.nth_back($J)"), (1, "$A.reduce(|x, y| if x & 3 < y & 3 { y } else { x })"),
    (1, "$A.fold($N, |found, x| { let w = *x; if $Q { Some(x) } else { found } })"),
    (2, "{ let mut all = $A.peekable(); while all.next_if(|&&w| $Q).is_some() {} all }.peek().copied()"),
    (2, "$N.or($N)"), (1, "$N.xor($N)"), (1, "$N.and($N)"), (2, "$N.filter(|&&w| $Q)"), (1, "$N.max($N)"),
    (1, "$N.and_then(|&w| $M.get(w as usize % 8))"), (1, "$B.then_some($R)"), (3, "(if $B { $N } else { $N })"),
    (1, "[$N, $N, None][$J % 3]"), (1, "identity($N)"), (1, "larger($N, $N)"), (2, "last_above($L, a as u32)"),
];

#[rustfmt::skip]
const OPTION_LEAF: Templates = &[(2, "None::<&u32>"), (5, "$M.get($J)"), (1, "$M.first()"), (1, "$M.last()")];

#[rustfmt::skip]
const REFERENCE: Templates = &[(8, "$N.unwrap_or(&STATIC[$K % 5])"), (2, "$M.first().unwrap_or(&shared[t])"), (1, "$N.or($N).unwrap()")];

#[rustfmt::skip]
const SLOTS: Templates = &[
    (3, "tile.iter().skip(t).step_by(BLOCK).take($J)"), (3, "out.iter().skip(g).step_by(THREADS).take($J)"),
    (1, "tile.chunks(BLOCK).filter_map(|row| row.get(t))"),
];

#[rustfmt::skip]
const SLOT: Templates = &[
    (3, "$Z.filter(|w| { let w = w.get(); $Q }).last()"), (2, "$Z.chain($Z).find(|w| { let w = w.get(); $Q })"),
    (2, "$Z.max_by_key(|w| w.get() ^ a as u32)"), (2, "$W.or($W)"), (2, "(if $B { $W } else { $W })"), (1, "identity($W)"),
];

const SLOT_LEAF: Templates = &[(1, "None::<&W>"), (2, "tile.get($P)"), (2, "out.get($O)")];

/// Each is then cast.
#[rustfmt::skip]
pub(crate) const READ: Templates = &[
    (4, "$N.map_or(7, |w| *w)"), (2, "(*$R)"), (2, "read($N)"), (3, "$A.fold(1u32, |sum, w| sum.rotate_left(5) ^ w)"),
    (1, "$D.rfold(1u32, |sum, w| sum.rotate_left(5) ^ w)"), (1, "$A.count()"), (1, "$E.len()"), (1, "$L.len()"),
    (1, "$A.position(|&w| $Q).unwrap_or(99)"), (1, "$E.rposition(|&w| $Q).unwrap_or(99)"), (1, "$A.cmp($A)"),
    (1, "index_of($L, $R)"), (1, "$W.map_or(7, W::get)"),
    (1, "head(table, $J).iter().filter(|w| { let w = w.get(); $Q }).last().or($W).map_or(7, W::get)"),
];

#[rustfmt::skip]
pub(crate) const TEST: Templates = &[
    (3, "$N.is_some()"), (3, "ptr::eq($R, $R)"), (3, "ptr::eq(address($N), address($N))"), (1, "address($N).is_null()"),
    (1, "($N == $N)"), (1, "$L.is_empty()"), (1, "$A.any(|&w| $Q)"), (1, "$W.is_none()"),
    (1, "$W.zip($W).is_some_and(|(x, y)| ptr::eq(x, y))"),
];

#[rustfmt::skip]
pub(crate) const STATEMENT: Templates = &[
    (4, "for w in $A { trace = w.digest(trace) }"), (2, "if let Some(w) = $W { w.set(w.get() ^ $U) }"),
    (1, "let mut all = $D; while let Some(w) = all.next() { trace = (w, all.next_back()).digest(trace) }"),
    (1, "let mut all = $A.peekable(); while let Some(w) = all.next() { trace = (w, all.peek().copied()).digest(trace) }"),
];

/// Each changes `found`, an `Option<&u32>` that the loop carries.
#[rustfmt::skip]
const SEARCH: Templates = &[
    (5, "for x in $A { let w = *x; if $Q { found = Some(x) } }"),
    (2, "for x in $A { let w = *x; trace = found.digest(trace); found = ($Q).then_some(x) }"),
    (2, "for x in $A { if found.is_none_or(|best| best ^ p < x ^ p) { found = Some(x) } }"),
    (1, "for x in $A { let w = *x; if $Q { keep_larger(&mut found, x) } }"),
    (1, "for _ in 0..$J { found = found.and_then(|&w| $M.get(w as usize % 6)) }"),
];

/// Writes through references to the local arrays, before anything borrows them.
#[rustfmt::skip]
const UPDATE: Templates = &[
    (2, "for w in first.iter_mut().skip($J).chain(&mut second) { *w ^= b as u32 }"),
    (2, "if let Some(w) = first.iter_mut().filter(|&&mut w| $Q).last().or(second.get_mut($J)) { *w = !*w }"),
    (1, "for (x, y) in first.iter_mut().rev().zip(second.iter_mut().skip($J)) { mem::swap(x, y) }"),
    (1, "for pair in first.chunks_mut($J + 1) { pair.reverse() }"), (1, "complement(first.get_mut($J));"),
];

impl Writer {
    /// Picks few memories, since LLVM gives a pointer an address space only if all that it may point to share one.
    pub(crate) fn declare_memories(&mut self) {
        self.memories = (0..self.weighted(&[(3, 1), (4, 2), (2, 4)])).map(|_| self.weighted(MEMORIES)).collect();
        if self.memories.contains(&Memory::Static) {
            // Each mention of a `const` may have another address.
            self.line("let literal: &[u32] = &LITERAL;");
        }
        if self.memories.contains(&Memory::Local) {
            let lengths = [self.rng.u32(3..9), self.rng.u32(1..5)];
            self.line(&format!("let mut first = spread::<{}>(c);", lengths[0]));
            self.line(&format!("let mut second = spread::<{}>(d);", lengths[1]));
            if self.one_in(3) {
                let update = self.one_of(UPDATE, &U32, 0);
                self.line(&format!("{update} trace = (first, second).digest(trace);"));
            }
        }
    }

    /// An expression of one of the types that hold a reference.
    pub(crate) fn reference(&mut self, ty: &Type, depth: u32) -> String {
        let (inner, leaves) = match ty {
            Type::OptionalWord => (OPTION, OPTION_LEAF),
            Type::OptionalSlot => (SLOT, SLOT_LEAF),
            _ => (SLICE, &[(2, "$M"), (1, "head($M, $J)"), (1, "tail($M, $J)")][..]),
        };
        if depth > 0 && !self.one_in(4) {
            return self.one_of(inner, ty, depth - 1);
        }
        let places = self.places_of(ty);
        if places.is_empty() || self.one_in(3) { self.one_of(leaves, ty, 0) } else { self.pick(&places) }
    }

    /// A loop that carries a reference.
    pub(crate) fn search(&mut self) -> String {
        let (start, search) = (self.reference(&Type::OptionalWord, 1), self.one_of(SEARCH, &U32, 1));
        format!("let mut found = {start}; {search} trace = found.digest(trace);")
    }

    pub(crate) fn reference_hole(&mut self, kind: u8, depth: u32) -> String {
        let is_simpler = depth == 0 || self.one_in(3);
        match kind {
            b'L' => self.reference(&Type::Slice, depth),
            b'N' => self.reference(&Type::OptionalWord, depth),
            b'W' => self.reference(&Type::OptionalSlot, depth),
            b'R' => self.one_of(REFERENCE, &U32, depth),
            b'Z' => self.one_of(SLOTS, &U32, 0),
            b'Q' => self.one_of(PREDICATE, &U32, 0),
            b'J' => self.one_of(COUNT, &U32, 0),
            b'M' => {
                let memory = self.pick(&self.memories.clone());
                self.one_of(memory.slices(), &U32, 0)
            }
            b'E' if depth == 0 => self.fill("$L.iter()", &U32, 0),
            b'E' => self.one_of(EXACT, &U32, depth - 1),
            b'D' if is_simpler => self.reference_hole(b'E', depth),
            b'D' => self.one_of(DOUBLE_ENDED, &U32, depth - 1),
            b'A' if is_simpler || self.rng.bool() => self.reference_hole(b'D', depth),
            b'A' => self.one_of(ANY, &U32, depth - 1),
            _ => unreachable!("a template has an unknown hole"),
        }
    }

    /// The variables, and the parts of them, that have the type `wanted`.
    fn places_of(&mut self, wanted: &Type) -> Vec<String> {
        let mut pending: Vec<_> = self.variables.iter().map(|each| (each.name.clone(), each.ty.clone())).collect();
        let mut places = Vec::new();
        while let Some((place, ty)) = pending.pop() {
            match ty {
                _ if ty == *wanted => places.push(place),
                Type::Array(element, length) => {
                    pending.push((format!("{place}[{}]", self.array_index(length)), *element))
                }
                Type::Tuple(parts) | Type::Record(parts) => {
                    pending.extend(parts.into_iter().enumerate().map(|(side, ty)| (format!("{place}.{side}"), ty)));
                }
                Type::Option(inner) => pending.push((format!("{place}.unwrap_or_default()"), *inner)),
                Type::Choice(parts) => pending.push((format!("{place}.first()"), parts[0].clone())),
                _ => {}
            }
        }
        places
    }
}
