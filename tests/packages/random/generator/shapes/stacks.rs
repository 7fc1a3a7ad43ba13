//! Structs that hold an array and a length, and local arrays that are used as stacks or sliding windows.
//!
//! The arrays start with values that a later read can tell from stale memory and from each other.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[
        (2, "$declare\n$start\n$walk\n$end"),
        // At most one step of these keeps the initialisation from being trimmed.
        (6, "let mut items = [$constant; $Capacity]; let mut len = ${1..4}usize.min($Capacity);
            for _ in 0..n * 3 + t % 4 {
            let Some(top) = len.checked_sub(1) else { break };
            len = top; s = mix(s, items[len].key()).rotate_left(7);
            $descent
            $slip
            } (s, len)"),
        (3, "struct Stack { items: [$Item; $Capacity], len: usize }
            impl Stack {
            fn push(&mut self, item: $Item) { self.items[self.len] = item; self.len += 1; }
            fn pop(&mut self) -> Option<$Item> { self.len = self.len.checked_sub(1)?; Some(self.items[self.len]) }
            }
            for root in 0..$roots {
            let mut k = Stack { items: [$constant; $Capacity], len: ${0..3} }; k.push(Make::of(s | 1 << 9));
            let mut fuel = n * 4 + 3;
            while let Some(x) = k.pop() {
            s = mix(s, x.key()).rotate_left(7); fuel -= 1; if fuel == 0 { break }
            if s % 3 == 0 && k.len + ${1..3} < $Capacity { k.push($value); k.push($value); \
            } else if s & 8 == 0 { k.push($value); }
            }
            } s"),
        (3, "$declare\n$start\nfor i in 0..$count + 2 {\n$operation\n$operation\n$operation\n}\n$end"),
        (1, "$declare\n$start\n$operation\n$operation\n$operation\n$end"),
        (6, "$array\nlet len = $bounded;\n$prefix\n$prefix\n(s, v.key())"),
        (4, "$array\nfor _ in 0..$count {\n$shift\nv[${0..9} % $Capacity] = $value; s = mix(s, v[0].key());\n}
            $shift\n(s, v.key())"),
        // An index that depends on the data keeps the array in local memory.
        (2, "$array\nfor _ in 0..$count { v[s as usize % $Capacity] = $value; s = mix(s, v[t % $Capacity].key()); }
            (s, v.key())"),
    ]),
    ("roots", &[(2, "1"), (1, "n")]),
    ("constant", &[
        (2, "<$Item>::of(!0)"), (1, "<$Item>::of(0)"), (2, "<$Item>::of(0x0707_0707)"), (1, "<$Item>::of($word)"),
    ]),
    ("put", &[(1, "items[len] = $value; len += 1;")]),
    ("descent", &[
        (3, "if s % 3 != 0 && len + 2 <= $Capacity { $put $put }"), (1, "if s % 3 != 0 { $put $put }"),
        (2, "if s & 1 == 0 { $put } if s & 6 != 0 && len < $Capacity { $put }"),
        (1, "if len + 2 < $Capacity { items[len] = $value; items[len + 1] = $value; \
            len += 1 + (s >> 4 & 1) as usize; }"),
        (1, "for _ in 0..s % 4 { if len < $Capacity { $put } }"),
    ]),
    ("slip", &[
        (6, ""), (1, "if s % 5 == 0 && len < $Capacity { len += 1 }"), (1, "if s % 5 == 0 { len = ${0..5} }"),
        (1, "if let Some(x) = items.get(len + ${0..2}) { s ^= x.key() }"),
        (1, "s ^= items[${0..9} % $Capacity].key();"),
        (1, "if s % 5 == 0 && len + 2 <= $Capacity { items[len + ${0..2}] = $value; len += 2 }"),
        (1, "if len > 1 { items[len - 2] = items[len - 1]; }"), (1, "items[t % $Capacity] = $value;"),
    ]),
    ("declare", &[(1, "#[derive(Clone, Copy)] $layout struct Stack { $fields }
        let mut k = Stack { items: [$filler; $Capacity], len: 0, other: [7; $Capacity], tag: c as u8 };
        let i = 0usize;")]),
    ("layout", &[(1, ""), (1, "#[repr(C)]")]),
    ("fields", &[
        (2, "items: [$Item; $Capacity], len: $Count, other: [u16; $Capacity], tag: u8"),
        (1, "tag: u8, len: $Count, items: [$Item; $Capacity], other: [u16; $Capacity]"),
        (1, "other: [u16; $Capacity], items: [$Item; $Capacity], tag: u8, len: $Count"),
    ]),
    ("Item", &[(5, "u32"), (1, "u8"), (1, "u16"), (2, "usize"), (1, "[u32; 3]"), (1, "(u32, u8)")]),
    ("Count", &[(6, "usize"), (2, "u32"), (1, "u8")]),
    ("Capacity", &[(2, "${2..8}"), (2, "8"), (3, "16"), (2, "32"), (1, "${9..40}")]),
    ("filler", &[(2, "Make::of(0)"), (1, "Make::of(!0)"), (2, "Make::of(0x0503_0107)"), (2, "Make::of($word)")]),
    ("start", &[
        (3, "k.len = 1;"), (3, "$push"), (1, "k.len = 2;"), (1, "$push\n$push"), (1, "k.len = ($count % 3) as _;"),
    ]),
    ("top", &[(1, "k.len as usize")]),
    ("value", &[(3, "Make::of(mix(s, ${0..99}))"), (1, "Make::of(s >> 3)"), (1, "Make::of($word)")]),
    ("push", &[
        (6, "k.items[$top] = $value; k.len += 1;"),
        (6, "if ($top) < $Capacity { k.items[$top] = $value; k.len += 1; }"),
        (1, "k.len += 1; k.items[$top - 1] = $value;"),
        (2, "if ($top) < $Capacity { k.items[$top] = $value; k.other[$top] = s as u16; k.len += 1; }"),
        (1, "k.items[$top] = $value; k.len += (s >> 5 & 1) as $Count;"),
        // These leave a hole.
        (1, "if ($top) < $Capacity { if s & 16 == 0 { k.items[$top] = $value; } k.len += 1; }"),
        (1, "if $top + 2 <= $Capacity { k.items[$top + ${0..2}] = $value; k.len += 2; }"),
    ]),
    ("pop", &[
        (6, "if k.len > 0 { k.len -= 1; s = mix(s, k.items[$top].key()); }"),
        (1, "k.len = k.len.wrapping_sub(1); s = mix(s, k.items[$top].key());"),
        (1, "k.len = k.len.saturating_sub(1); s = mix(s, k.items[$top].key());"),
        (2, "if let Some(len) = k.len.checked_sub(1) { k.len = len; \
            s = mix(s, k.items[$top].key() ^ k.other[$top] as u32); }"),
    ]),
    ("read", &[
        (2, "if k.len > 0 { s = mix(s, k.items[$top - 1].key()); }"),
        (3, "if let Some(x) = k.items.get($top + ${0..2}) { s = mix(s, x.key()); }"),
        (2, "s = mix(s, k.items[${0..9} % $Capacity].key());"),
        (1, "s = mix(s, k.items[s as usize % $Capacity].key());"),
        (2, "for x in &k.items[..$top] { s = mix(s, x.key()); }"), (1, "s = mix(s, k.other[t % $Capacity].into());"),
        (1, "if k.len > 1 { s = mix(s, k.items[$top - 2].key()); }"),
    ]),
    ("copy", &[
        (2, "let saved = k; $push if s & 32 == 0 { k = saved; }"),
        (1, "let mut twin = k; twin.items[t % $Capacity] = $value; s = mix(s, twin.items[n % $Capacity].key());"),
        (1, "k = identity(k);"), (1, "k.items.copy_within(1.., 0);"), (1, "k.items.swap(0, $top % $Capacity);"),
        (1, "k.other = [s as u16; $Capacity];"), (1, "k.items[..2].fill($value);"),
    ]),
    ("operation", &[
        (5, "$push"), (4, "$pop"), (3, "if s >> ${3..12} & 1 == 0 { $push } else { $pop }"), (2, "$read"), (1, "$copy"),
        (1, "k.tag = k.tag.wrapping_add(s as u8);"), (1, "if s % 7 == 0 { k.len = ${0..3}; }"),
    ]),
    // The depth-first search of a tree.
    ("walk", &[(1, "let mut fuel = n * 3 + ${1..9};
        while k.len > 0 && fuel > 0 {
        fuel -= 1; k.len -= 1;
        s = mix(s, k.items[$top].key()).rotate_left(7);
        $children
        }")]),
    ("children", &[
        (4, "if s % 3 != 0 {\n$push\n$push\n}"), (3, "if s & 1 == 0 { $push }\nif s & 6 != 0 { $push }"),
        (1, "for _ in 0..s % 4 { $push }"), (2, "$push\n$operation"),
    ]),
    ("end", &[(5, "(s, k.len)"), (2, "$read\n(s, k.tag)"), (1, "(s, (k.items.key(), k.other))")]),
    ("array", &[
        (1, "let mut v: [$Item; $Capacity] = std::array::from_fn(|i| Make::of(mix(s, i as u32) ^ s >> i / 2));"),
    ]),
    // The last may be too long.
    ("bounded", &[
        (3, "$count.min($Capacity)"), (2, "$seed as usize % ($Capacity + 1)"), (1, "t % $Capacity + 1"), (1, "n"),
    ]),
    ("prefix", &[
        (3, "for i in 0..len { v[i] = Make::of(words[g + i]); }"), (3, "for i in 0..len { s = mix(s, v[i].key()); }"),
        (2, "for x in &mut v[..len] { s = mix(s, x.key()); *x = $value; }"),
        (2, "for i in 1..len { v[i] = Make::of(mix(v[i - 1].key(), v[i].key())); }"),
        (1, "for i in 0..len { s = mix(s, v[i].key()); if s % 7 == 0 { break } v[i] = $value; }"),
        (1, "for i in (0..len).step_by(2) { v[i] = $value; }"), (1, "for i in 0..=len { s = mix(s, v[i].key()); }"),
        (1, "for i in (0..len).rev() { s = mix(s, v[i].key()); }"),
    ]),
    ("shift", &[
        (3, "v.copy_within(${1..3}.., 0);"), (3, "v.copy_within(..$Capacity - $Distance, $Distance);"),
        (2, "v.rotate_left($Distance);"), (2, "v.rotate_right($Distance);"), (1, "v[1..].rotate_left(1);"),
        (1, "v.copy_within($Capacity / 4..$Capacity / 2 + 1, $Capacity / 3);"), (1, "v.copy_within(t % 3.., 0);"),
        (1, "if $flag { v.rotate_right(1) } else { v.copy_within(1.., 0) }"),
    ]),
    ("Distance", &[(2, "1"), (1, "2")]),
];
