//! Loops that are unrolled for their constant trip counts, and loops with several latches, exits and inner loops.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[
        (7, "for (i, j) in $pairs {\n$visit\n} s"),
        (1, "$pairs.fold(s, |s, (i, j)| mix(s, $word >> ((i + 2 * j) & 31)))"),
        (6, "let mut v = [s; $Length];
            for i in $indices { v[i] = $element; }
            $sweep
            $sweep
            v.iter().fold(s, |s, &x| mix(s, x))"),
        (6, "let (mut x, mut y, mut found) = ($word, $word, None::<u32>);
            'outer: for i in $trips {
            $step
            $step
            $step
            s = mix(s, x);
            }
            ((s, found), (x, y))"),
        (3, "let (mut x, mut y, mut found, mut i) = ($word, $word, None::<u32>, 0usize);
            'outer: loop {
            i += 1; if i > $count * 2 { break }
            match mix(x, i as u32) >> 9 & 3 {
            0 => { $step }
            1 => { $inner }
            2 => { $step $leave }
            _ => { $leave $step }
            }
            }
            ((s, found), (x ^ y, i))"),
        // Two counters at a distance that is constant, or nearly so.
        (3, "let mut i = $count; let mut j = i + ${0..4};
            while $either < n * 8 + ${0..20} {
            s = mix(s, words[i] ^ j as u32);
            $advance
            }
            (s, (i, j))"),
        // A variable that differs only in the first iteration.
        (2, "let (mut i, mut skip, mut is_first) = (0usize, $count, true);
            loop {
            i += skip; if is_first { s ^= $word } else { s = s.rotate_left(3) } is_first = $again;
            if i >= n * 9 { break }
            s = mix(s, words[i]); i += 1; skip = $skip;
            }
            (s, (i, skip))"),
        // An inner loop that carries on from where it stopped.
        (2, "let mut i = $count;
            'outer: loop {
            $restart
            let x = loop { if i >= n * 7 { break 'outer } i += 1; let x = words[i]; if x % ${2..5} == 0 { break x } };
            s = mix(s, x);
            }
            (s, i)"),
        // The unroller leaves these a remainder.
        (3, "for i in $uniform {\ns = mix(s, $load);\n} s"),
        (4, "$divergent"), (4, "$chunked"), (4, "$nested"),
    ]),
    ("pairs", &[
        (3, "(-1..=1i32).flat_map(|i| (-1..=1i32).map(move |j| (i, j)))"),
        (2, "(0..${0..5}i32).flat_map(|i| (0..${1..5}i32).map(move |j| (i, j)))"),
        (2, "(0..${1..7}i32).flat_map(|i| (i..${1..6}).map(move |j| (i, j)))"),
        (1, "[(0, 1), (-1, 0), (2, -2i32)].into_iter()"), (2, "(0..${0..6}i32).map(|i| (i, -i))"),
        (1, "[-1, 1i32].into_iter().flat_map(|i| [(i, 0), (0, i)])"),
        (1, "(0..2i32).flat_map(|i| (0..$count as i32).map(move |j| (i, j)))"),
        (3, "$pairs.chain($pairs)"), (2, "$pairs.filter(|&(i, j)| (i, j) != (0, 0))"), (1, "$pairs.skip(${1..4})"),
        (1, "$pairs.step_by(${2..4})"), (1, "$pairs.take(${1..9})"), (1, "$pairs.chain(std::iter::once((3, 3)))"),
    ]),
    ("visit", &[
        (3, "s = mix(s, words[(g as i32 + 40 + i * 16 + j) as usize]);"),
        (2, "if let Some(&x) = words.get((t as i32 + i * 8 + j) as usize) { s = mix(s, x) }"),
        (1, "s = mix(s, (i * 7 + j) as u32); if s % 11 == 0 { break }"),
        (1, "if s >> (j & 7) & 1 == 0 { continue } s = mix(s, i as u32);"),
    ]),
    ("Length", &[(1, "${2..20}"), (3, "${20..70}"), (1, "64"), (1, "${70..130}")]),
    ("indices", &[
        (6, "0..$Length"), (2, "(0..$Length).rev()"), (1, "(0..$Length).step_by(${2..4})"), (1, "1..=$Length - 1"),
        (1, "0..$count.min($Length)"),
    ]),
    ("element", &[(2, "mix($word, i as u32)"), (2, "words[g + i]"), (1, "bytes[i].into()")]),
    ("sweep", &[
        (2, ""), (3, "for i in 1..$Length { v[i] = mix(v[i - 1], v[i]).rotate_left(5); }"),
        (2, "for i in $indices { v[i] ^= v[(i + ${1..9}) % $Length].rotate_left(i as u32); }"),
        (1, "for i in 0..$Length - 1 { if v[i] > v[i + 1] { v.swap(i, i + 1) } }"),
        (1, "for i in $indices { s = mix(s, v[i]); if s % 29 == 0 { break } v[i] = s; }"),
        (1, "for i in $indices { v[i] = v[(i + n) % $Length].wrapping_add(1); }"),
        (1, "for i in 0..=$Length { if i == $Length && t != n + 29 { break } s = mix(s, v[i]); }"),
    ]),
    ("trips", &[(3, "0..n + 2"), (2, "0..$count * 2"), (2, "0..${2..12}usize"), (1, "(t..n * 30).step_by(32)")]),
    ("step", &[
        (3, "x = mix(x, y) ^ i as u32;"), (1, "y = y.wrapping_add(words[x as usize % 601]);"), (1, "(x, y) = (y, x);"),
        (3, "if $test { $change continue 'outer }"), (3, "$leave"), (4, "$inner"),
        (2, "if $test { $inner } else { $leave $change }"), (1, "if $test { $change $leave } else { $change }"),
        (1, "out[$Row * THREADS + g].set(x);"),
    ]),
    ("inner", &[
        (3, "for j in 0..$count { y = mix(y, j as u32); }"), (2, "for j in 0..x % 4 { $change $leave }"),
        (1, "for j in 0..$count { if $test { $change continue 'outer } $change }"),
        (1, "for &w in head(tail(words, t), n) { if w % 4 == x % 4 { break } y = mix(y, w); }"),
    ]),
    ("leave", &[
        (3, "if $rare { break 'outer }"), (3, "if $rare { found = Some(x ^ i as u32); break 'outer }"),
        (2, "if $rare { $change break 'outer }"), (1, "if $rare { return (x, y).digest(trace) }"),
    ]),
    ("change", &[(2, "x = mix(x, 7).rotate_left(9);"), (2, "y ^= x >> 3;"), (1, "s = mix(s, y);")]),
    ("test", &[(3, "x >> ${0..20} & 1 == 0"), (1, "x < y"), (1, "(i + t) % 3 == 0"), (1, "i == n")]),
    ("rare", &[(3, "mix(x, y) % ${3..12} == 1"), (1, "i == $count"), (1, "x % 8 == y % 8")]),
    ("either", &[(1, "i"), (1, "j")]),
    ("Stride", &[(2, "${1..5}"), (1, "(n + 1)")]),
    ("advance", &[
        (3, "i += $Stride; j += $Stride;"), (3, "i = j + $Stride; j = i + ${0..4};"),
        (1, "j += $Stride; i += ${1..4};"),
        (2, "if s & 2 == 0 { i += 1; j += 1; continue } i += 2; j += ${1..4};"), (1, "(i, j) = (j + 1, i + 1);"),
    ]),
    ("again", &[(4, "false"), (1, "s % 4 == 0")]),
    ("skip", &[(3, "${0..5}"), (1, "n"), (1, "skip / 2")]),
    ("restart", &[(3, ""), (1, "s = s.rotate_left(1);"), (1, "i += 1;"), (1, "out[$Row * THREADS + g].set(s);")]),
    ("uniform", &[
        (4, "0..n"), (2, "0..n + ${1..9}"), (1, "0..p as usize % 11"), (1, "1..n"), (1, "0..n + g / 32"),
        (1, "0..n + t / 16"),
    ]),
    ("load", &[
        (2, "words[g + i]"), (2, "words[i * THREADS % 512 + g]"), (1, "triples[i][1]"), (1, "i as u32 ^ p"),
        (1, "shared[i]"),
    ]),
    // Short loops that only read, whose trip counts differ within a warp.
    ("divergent", &[
        (3, "for &x in head(tail(words, g), $varying) { $absorb } s"),
        (2, "let row = &words[t..t + $varying]; let mut last = 0;
            for i in 0..row.len() { let x = row[i]; last = s; $absorb } (s, last)"),
        (1, "for (&x, &y) in head(words, $varying).iter().zip(tail(bytes, t)) { $absorb s ^= y as u32; } s"),
        (1, "head(tail(bytes, g), $varying).iter().fold(0.5f32, |sum, &x| sum * 0.75 + x as f32)"),
    ]),
    ("varying", &[(2, "t % ${2..12}"), (2, "$seed as usize % ${4..14}"), (1, "t + n"), (1, "bytes[g] as usize / 16")]),
    ("absorb", &[
        (4, "s = mix(s, x);"), (1, "s = s.wrapping_add(x);"), (1, "if x & 1 == 0 { s = mix(s, x) }"),
        (1, "s = s.rotate_left(1) ^ x / (s | 1);"), (1, "s = mix(s, x); out[$Row * THREADS + g].set(s);"),
    ]),
    // Only the last chunk is short.
    ("chunked", &[
        (3, "for chunk in head(tail(words, t), $total).chunks($Chunk) {
            for i in 0..chunk.len() { let x = chunk[i]; $consume }
            s = s.rotate_left(3); } s"),
        (3, "let (start, len) = (g * $Chunk, $total);
            for i in start..(start + $Chunk).min(len) {\nlet x = words[i]; $consume\n} s"),
        (2, "for i in (0..($total).saturating_sub(t).min($Chunk))$stepped {\nlet x = words[g + i]; $consume\n} s"),
        (1, "for i in 0..(($total) as i32 - t as i32).min($Chunk) {\nlet x = words[g + i as usize]; $consume\n} s"),
    ]),
    ("Chunk", &[(3, "4"), (3, "${2..10}"), (1, "16")]),
    ("total", &[(3, "n * 7 + ${0..9}"), (2, "words.len() / ${1..9}"), (1, "p as usize % 99"), (1, "$count")]),
    ("stepped", &[(4, ""), (1, ".step_by(2)"), (1, ".rev()")]),
    ("consume", &[
        (4, "$absorb"), (1, "$absorb if s % 13 == 0 { break }"), (1, "s = mix(s, words[x as usize % 601]);"),
    ]),
    // Runs whose lengths are known only at run time, and may be zero.
    ("nested", &[
        (3, "for (i, j) in (0..$count).flat_map(|i| ($run).map(move |j| (i, j))) {
            let x = words[g + i * 8 + j]; $consume\n} s"),
        (2, "for j in (0..$count).flat_map(|i| $run) {\nlet x = words[t + j]; $consume\n} s"),
        (2, "for &x in (0..$count).flat_map(|i| &words[g + i..][..($run).len()]) {\n$consume\n} s"),
        (2, "for &x in head(tail(words, t), $total).chunks(n + 1).flatten() {\n$consume\n} s"),
        (1, "for &x in head(tail(triples, t), $count).iter().flatten() {\n$consume\n} s"),
        (1, "for j in (0..n).flat_map(|i| $run).flat_map(|i| i..i + t % 3) {\nlet x = words[j]; $consume\n} s"),
    ]),
    ("run", &[(3, "0..n"), (2, "i..n"), (1, "0..i"), (2, "0..bytes[g + i] as usize % 5"), (1, "t % 4..n + 1")]),
];
