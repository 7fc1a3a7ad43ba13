//! Loops and branches around barriers and shuffles. Nothing here can panic.
//!
//! The CPU runs one thread at a time, so what a thread passes to another is a function of its index `t`, and of values
//! that the two have in common. The near misses are trip counts and conditions that only a tile agrees on.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[
        (3, "for i in $block {\n$any\n} s"), (1, "for i in $block {\n$any\n$own\n$any\n} s"),
        (3, "for i in $tile {\n$shuffle\n} s"),
        (1, "for j in $block { for i in $tile {\n$shuffle\n}\nlet i = j; $any\n} s"),
        (2, "let i = n; if $agreed {\n$shuffle\n} else {\n$own\n}\n$shuffle\ns"),
        (1, "let i = n; if $agreed {\n$shuffle\n} else {\n$shuffle\n} s"),
        (2, "for i in $block {\nif $agreed { $leave }\n$shuffle\n}\nlet i = 1usize; $any\ns"),
        (1, "let mut i = 0usize; while i < t / $Lanes % 3 { $own i += 1; }\n$shuffle\ns"),
    ]),
    ("Lanes", &[(1, "2"), (2, "4"), (3, "8"), (2, "16"), (1, "32")]),
    ("block", &[
        (4, "0..n"), (2, "0..n + ${1..9}"), (1, "0..p as usize % 13"), (1, "(0..n * 3).step_by(2)"),
        (1, "0..n + g / BLOCK"),
        (1, "0..words.len() % 11"), (1, "(0..n).rev()"), (1, "0..${1..9}usize"),
    ]),
    ("tile", &[
        (2, "$block"), (3, "0..n + t / $Lanes"), (1, "t / $Lanes..n + 4"), (1, "0..initial(g / $Lanes) as usize % 7"),
    ]),
    ("agreed", &[
        (3, "t / $Lanes % 2 == 0"), (2, "n > 2"), (1, "g < BLOCK"), (2, "(i + t / $Lanes) % 3 == 1"), (1, "t < $Lanes"),
        (1, "words.get(g / $Lanes).is_some_and(|w| w & 1 == 0)"),
    ]),
    ("leave", &[(1, "break"), (1, "continue")]),
    ("passed", &[
        (3, "|t| mix(initial(t), i as u32)"), (1, "|t| p ^ (t + i) as u32"),
        (1, "|t| words.get(t + i).copied().unwrap_or(3)"),
    ]),
    ("source", &[(2, "t + 1"), (2, "t ^ ${1..8}"), (1, "i"), (1, "0"), (1, "s as usize % 64")]),
    ("shuffle", &[(1, "s = mix(s, W::shuffle::<$Lanes>(t, $passed, $source));")]),
    ("any", &[(1, "$shuffle"), (1, "s = mix(s, W::exchange(tile, t, $passed, $source));")]),
    ("own", &[
        (1, "s = s.rotate_left(i as u32);"), (1, "if s & 4 == 0 { s = mix(s, words.get(g).copied().unwrap_or(1)) }"),
    ]),
];
