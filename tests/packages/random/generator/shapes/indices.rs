//! Indices that come from `Option`s, signed offsets, floats and loads, and accesses to neighbouring fields and
//! elements.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[
        (6, "$range"), (6, "$payload"), (5, "$offsets"), (8, "$cast"), (4, "$fields"), (4, "$neighbours"),
        (2, "$atomics"), (7, "$gather"),
    ]),
    ("position", &[
        (4, "t"), (2, "g"), (2, "(t + n)"), (1, "far"), (1, "($seed as usize)"), (1, "($word as usize)"),
        (1, "(g % 8)"),
    ]),
    ("low", &[
        (4, "${0..5}"), (3, "n"), (1, "far"), (1, "(p as usize)"), (1, "(t / 2)"), (1, "(usize::MAX - ${0..9})"),
    ]),
    ("Width", &[(3, "(n + 3)"), (2, "${4..20}usize"), (1, "n")]),
    ("limit", &[
        (3, "n"), (3, "words.len()"), (2, "${1..40}"), (1, "far"), (1, "(q as usize)"), (1, "(usize::MAX - ${0..4})"),
    ]),
    ("below", &[(6, "<"), (1, "<="), (1, ">")]),
    ("Narrow", &[(3, "u32"), (2, "u8"), (1, "u16"), (1, "i32"), (1, "u64")]),
    ("range", &[
        (4, "$position.checked_sub($low).filter(|&x| x $below $limit)$use"),
        (2, "($position as $Narrow).checked_sub($low as usize as $Narrow).filter(|&x| x $below $limit as usize as \
            $Narrow)
            .map(|x| x as usize)$use"),
        (2, "$position.checked_add_signed($delta).filter(|&x| x $below $limit)$use"),
        (2, "let (x, low): (usize, usize) = ($position, $low);
            if x >= low && x.wrapping_sub($nearly) $below $limit { words[x.wrapping_sub(low) % 700] } else { 5 }"),
        (1, "let (x, low): (usize, usize) = ($position, $low); \
            (x < low || x - low >= $limit, x > low && x - low < $limit)"),
        (4, "let at = $position.checked_sub($low).filter(|&x| x $below $limit);
            for i in 0..n { if let Some(x) = at { s = mix(s, words[(x % 512) + i]) } s ^= s >> 3; }
            (s, at.is_none())"),
        (2, "let (x, low) = ($word >> ${0..2}, $word >> ${0..3}); (x >= low) & (x.wrapping_sub(low) < $length)"),
        (4, "for i in 0..$taps { for j in 0..3 {
            let y = (g / 8 + i).checked_sub($Pad).filter(|&y| y < $Side);
            let x = (g % 8 + j).checked_sub($Pad).filter(|&x| x < $Side);
            if let (Some(y), Some(x)) = (y, x) { s = mix(s, words[(y * $Side + x) % 640]); }
            } } s"),
    ]),
    ("Pad", &[(2, "1"), (1, "2"), (3, "n / 2"), (1, "t % 3")]),
    ("Side", &[(4, "n"), (1, "${2..9}"), (1, "words.len()"), (1, "(n + 3)")]),
    ("length", &[
        (2, "${1..99}"), (1, "0x7fff_ffff + ${0..3}"), (1, "0xc000_0000"), (1, "p"), (1, "words.len() as u32"),
    ]),
    ("taps", &[(3, "3"), (1, "n")]),
    ("nearly", &[(4, "low"), (1, "low ^ 1"), (1, "low.wrapping_add(1)")]),
    ("use", &[
        (2, ""), (2, ".map_or(9, |x| words[x])"), (1, ".and_then(|x| bytes.get(x)).copied()"),
        (1, ".unwrap_or(${0..3})"),
        (1, ".is_some()"), (1, ".map(|x| triples[x % 256][2]).unwrap_or(s)"),
    ]),
    ("payload", &[
        (7, "let mut best: Option<$Payload> = $initial;
            for (i, &w) in head(tail(words, t), $count * 2).iter().enumerate() {
            $update
            }
            $finish"),
        (2, "let x = $flag.then_some($position); let y = if $flag { x } else { $position.checked_sub($low) };
            let at = y.unwrap_or(${0..3}).wrapping_mul(${1..4});
            (if y.is_some() { words[at % 640] } else { at as u32 }, x.$combine(y))"),
        (2, "let (x, y): (usize, usize) = ($position, $limit); let z = x.$extreme(y).wrapping_add(${0..3});
            if x $relation y { words.get(z).copied() } else { Some(z as u32 ^ $word) }"),
        (1, "let (i, len, step): (usize, usize, usize) = ($position, $limit, $low);
            let taken = len.wrapping_sub(i).min(step);
            if i.max(i.wrapping_add(taken)) $below len { taken } else { 77 }"),
    ]),
    ("Payload", &[(3, "u32"), (2, "usize"), (1, "u8"), (1, "f32")]),
    ("initial", &[(4, "None"), (1, "Some(4 as _)"), (1, "$flag.then_some(t as _)")]),
    ("update", &[
        (4, "if w % 3 == 0 { best = Some(bytes[i] as _) }"),
        (3, "if w % 2 == 0 { if bytes[i] > 99 { best = Some(w as _) } } else if w % 8 == 1 { best = $initial; \
            s ^= words[i] }"),
        (3, "if w < s { s = w; best = Some(i as _); }"), (2, "if w % 3 == 0 { best = Some(w as _) }"),
        (1, "if w % 4 == 0 { best = Some(w as _) } else if w % 4 == 1 { best = None }"),
        (1, "if w % 5 == 0 { best = Some(i as _); break }"), (1, "best = best.or((w % 3 == 0).then_some(i as _));"),
        (1, "if best.is_none_or(|best| best < w as $Payload) { best = Some(w as _) }"),
    ]),
    // Without `identity`, the digest's extension comes between the payload and the choice.
    ("finish", &[
        (8, "identity(best.unwrap_or(${0..9} as _))"), (1, "best.unwrap_or(${0..9} as _)"),
        (1, "best.unwrap_or(s as _)"), (1, "(best.unwrap_or(1 as _), best.is_some())"),
        (1, "(best.unwrap_or(1 as _), best.unwrap_or(2 as _))"), (1, "words[best.unwrap_or_default() as usize % 610]"),
    ]),
    ("combine", &[(1, "or"), (1, "xor"), (1, "and"), (1, "min"), (1, "max")]),
    ("extreme", &[(2, "min"), (2, "max"), (1, "saturating_sub")]),
    ("delta", &[
        (3, "-${1..5}"), (1, "${0..5}"), (2, "(n as isize - 3)"), (2, "($seed as i8 as isize)"),
        (1, "(p as i32 as isize)"),
        (1, "(far as isize)"), (1, "isize::MIN"), (1, "-(t as isize / 2)"),
    ]),
    ("Signed", &[(2, "isize"), (2, "i32"), (1, "i64")]),
    ("Buffer", &[(4, "words"), (1, "bytes"), (1, "triples"), (1, "entries"), (1, "shared")]),
    ("offsets", &[
        (2, "$Buffer[(g + ${0..9}).wrapping_add_signed($delta)].key()"),
        (1, "$Buffer.get((t as isize).wrapping_add($delta) as usize).map(Key::key)"),
        (4, "let (x, y, width) = ((g % 8) as $Signed, (g / 8) as $Signed, $Width as $Signed);
            for i in $around { for j in $around {
            if y + i >= 0 && x + j >= 0 && x + j < width { s = mix(s, $Buffer[((y + i) * width + x + j) \
            as usize].key()); }
            } } s"),
        // The part of the index that does not change is negative, though the sum is not.
        (4, "let row = (t * ${1..3}).wrapping_sub($Back);
            for i in $ahead {
            s = mix(s, $Buffer[row.wrapping_add(i)].key());
            } s"),
        (2, "let row = (g as $Signed / 8 - ${1..4}) * $Width as $Signed - t as $Signed % 8;
            for i in 0..n as $Signed + 9 {
            let at = row + i * $Width as $Signed;
            if at >= 0 { s = mix(s, $Buffer[at as usize].key()); }
            } s"),
        (2, "for i in 0..n {\ns = mix(s, $Buffer[(g + ${0..40}).wrapping_sub(i * ${1..9})].key());\n} s"),
        (2, "let at = $word as usize % ${50..210};
            if $flag { s = triples[at][0]; out[$Row * THREADS + g].set(s); }
            for i in 0..$count { s = mix(s, $Buffer[at].key() ^ words[at + i]); } s"),
    ]),
    ("Back", &[(2, "${1..40}usize"), (2, "(n * 5)"), (1, "far")]),
    ("ahead", &[
        (3, "$Back..$Back.wrapping_add(n)"), (1, "(0..4).map(|i: usize| i.wrapping_add($Back))"), (1, "n..n * 2"),
    ]),
    ("around", &[(3, "-1..=1"), (1, "-2..1"), (1, "-(n as $Signed / 2)..=n as $Signed / 2")]),
    ("Float", &[(3, "f32"), (2, "f64")]),
    ("float", &[
        (2, "floats.$Float[${0..2}]"), (1, "uniform_$Float"), (4, "($seed as i8 as $Float * 0.75)"),
        (1, "($seed as $Float)"),
        (2, "(t as $Float * 1.5 - 2.0)"), (2, "(if t % 8 == n { $extraordinary } else { t as $Float })"),
        (2, "(4294967296.0 + ($seed as i8 as $Float) * $scale)"), (2, "$extraordinary"),
    ]),
    ("scale", &[(1, "1.0"), (1, "0.25"), (1, "256.0")]),
    ("extraordinary", &[(1, "[$Float::NAN, $Float::INFINITY, -$Float::INFINITY, 4294967295.0, 4294967296.0, \
            4294967040.0, \
        4294967299.0, 2147483648.0, -0.9, -1.0, 1.8446744e19, 9.223372e18, 255.5, 256.0][($seed as usize ^ t) % 14]")]),
    ("cast", &[(1, "let u: $Float = $float; let x = u$rounding as $target;\n$casted")]),
    ("rounding", &[(5, ""), (1, ".floor()"), (1, ".round()"), (1, ".max(0.0)")]),
    ("target", &[
        (14, "usize"), (1, "u64 as usize"), (2, "i64 as usize"), (1, "u8 as usize"), (1, "u32 as usize"),
        (1, "i32 as usize"),
    ]),
    ("bound", &[
        (3, "n"), (3, "words.len()"), (2, "${1..300}"), (1, "far"), (1, "(p as usize)"),
        (2, "(u32::MAX as usize - ${0..2})"),
        (1, "(1 << 32)"),
    ]),
    ("casted", &[
        (3, "words[x]"), (3, "words.get(x).copied()"), (2, "if x < n { words[x * 8 + t] } else { 1 }"),
        (3, "x.min($bound)"), (2, "words[x.min($bound)]"),
        (3, "if x $relation $bound { x.wrapping_mul(3) } else { 1 }"),
        (1, "if x < $bound { words[x] as usize } else { x }"),
        (2, "if x.wrapping_add(1) < $bound { x } else { 2 }"), (2, "x.wrapping_add(1).min($bound)"),
        (2, "if x < words.len() { words[x] ^ words[x + 1] } else { 0 }"), (1, "x.saturating_add(1).min($bound)"),
        (1, "(x.min($bound), x.max($bound))"), (1, "(x as i64).clamp(-1, 300)"),
        (1, "((x as i64) < n as i64, x as u32)"),
        (1, "let y = if $flag { x } else { t }; if y < $bound { y } else { 0 }"),
        (1, "let y = x.wrapping_mul(4).wrapping_add(t); if x <= $bound { y } else { 3 }"),
    ]),
    ("at", &[(4, "g"), (2, "$word as usize % 200"), (1, "t + n"), (1, "g * 3")]),
    ("field", &[
        (4, "e.key"), (4, "e.value"), (1, "u32::from(e.halves[${0..2}])"), (1, "u32::from(e.bytes[${0..4}])"),
        (1, "u32::from(e.bytes[t % 4])"),
    ]),
    ("fields", &[
        (3, "let e = &entries[$at];\nif $field % 3 == 0 { $field } else if $flag { $field ^ 1 } else { 0 }"),
        (2, "for e in head(tail(entries, t), $count) { if $field & 3 == 1 { s = mix(s, $field); $after } } s"),
        (1, "head(entries, 40).iter().find(|e| e.key % 32 == t as u32).map(|e| $field)"),
        (2, "let e = &$rows[$at];\nif e[${0..3}] & 1 == 0 { s = e[${0..3}]; out[$Row * THREADS + g].set(s); \
            s ^= e[${0..3}] } s"),
        (1, "let i = $at; if entries[i].key & 1 == 0 { entries.get(i + ${0..2}).map(|e| $field) } else { None }"),
        (1, "let e = &quads[$at]; let x = e[0] ^ e[1];\nif x & 2 == 0 { e[2].wrapping_add(e[3]) } else { x }"),
    ]),
    ("after", &[(2, ""), (1, "break"), (1, "out[$Row * THREADS + g].set($field);")]),
    ("rows", &[(2, "quads"), (1, "triples")]),
    ("Group", &[(4, "4"), (2, "2"), (1, "3"), (1, "8")]),
    ("Plain", &[(3, "words"), (2, "bytes")]),
    ("neighbours", &[
        (3, "let i = g * $Group + $skew;\n(0..$Group).fold(s, |s, j| mix(s, $Plain[i + j].key()))"),
        (2, "$Plain[$skew..].chunks_exact($Group).nth(g).map(|x| x.iter().fold(s, |s, x| mix(s, x.key())))"),
        (2, "$rows[$at]"), (1, "$Plain[$skew..].as_chunks::<$Group>().0.get(g).copied()"),
        (1, "for x in head(tail(quads, t), n) { s = mix(s, x.key()) } s"),
        (2, "cache::$hinted(&$rows[$at])"), (1, "cache::prefetch_l2(&words[g]); cache::$hinted(&$Buffer[$at]).key()"),
        (1, "let w = &$writable; w.set(s); w.stream(w.get() ^ cache::$hinted(&words[g])); w.get()"),
    ]),
    ("skew", &[(5, "0"), (2, "${1..5}"), (1, "n"), (1, "n * 4")]),
    ("hinted", &[(1, "load_streaming"), (1, "load_l1"), (1, "load_l2"), (1, "load_uncached")]),
    ("writable", &[
        (3, "out[$Row * THREADS + g]"), (2, "tile[${0..5} * BLOCK + t]"),
        (1, "(if $flag { &out[g] } else { &tile[t] })"),
    ]),
    ("atomic", &[(1, "w.update(Update::$operation, $word)")]),
    ("operation", &[(3, "Add"), (1, "Sub"), (1, "Min"), (1, "Max"), (1, "And"), (1, "Or"), (1, "Xor"), (1, "Swap")]),
    ("atomics", &[
        (2, "let w = &$writable; $atomic; w.get()"), (2, "let w = &$writable; w.set(s); ($atomic, $atomic)"),
        (1, "let w = &$writable; for _ in 0..$count { $atomic; } $atomic"),
        (1, "let w = &$writable; let old = $atomic; if $flag { s = old } (s, w.get())"),
    ]),
    // A loaded index is checked, and the loads after that check do not depend on it.
    ("gather", &[
        (5, "let mut local = spread::<8>(b);
            for i in $counted {
            let j = $loaded; let w = $independent;
            $indirect
            s = mix(s, $independent);
            } (s, local[t % 8])"),
        (2, "let (mut local, i) = (spread::<8>(b), n);
            let j = $loaded; let w = $independent;
            $indirect
            let j = $loaded; let w = $independent;
            $indirect
            (s, local[t % 8])"),
        (2, "let mut local = spread::<8>(b);
            for (i, (&j, &w)) in head(tail(words, g), $count * 2).iter().zip(bytes).enumerate() {
            let (j, w) = (j as usize, w as u32);
            $indirect
            } (s, local[t % 8])"),
    ]),
    ("counted", &[(3, "0..n"), (3, "0..${2..9}usize"), (2, "0..n * 2 + 1"), (1, "0..$count"), (1, "(0..n).rev()")]),
    ("loaded", &[
        (4, "words[g + i] as usize"), (2, "bytes[g * 2 + i] as usize"), (1, "entries[g + i].key as usize"),
        (1, "triples[i][${0..3}] as usize"),
    ]),
    ("independent", &[
        (3, "words[g + i + ${1..70}]"), (2, "bytes[t + i] as u32"), (1, "entries[g + i].value"),
        (1, "quads[t + i].key()"),
        (1, "words[i * THREADS + g]"), (1, "if $flag { words[g + i + 1] } else { 3 }"),
    ]),
    // The proof cannot bound this, so its check stays in the proved variant.
    ("unbounded", &[(1, "if j % 251 == 77 { j } else { j % ${2..161} }")]),
    // Each is out of bounds now and then.
    ("indirect", &[
        (12, "s = mix(s, $Buffer[$unbounded].key() ^ w);"),
        (3, "s = mix(s, words[$unbounded]); out[$Row * THREADS + g].set(s ^ w);"),
        (2, "if w & 1 == 0 { s = mix(s, words[$unbounded]) }"),
        (3, "s = mix(s, words[(j as u32 % ${598..604}) as usize] ^ w);"), (2, "s = mix(s, triples[j % 261][1] ^ w);"),
        (2, "s = mix(s, bytes[(j as u32 >> ${22..25}) as usize] as u32).wrapping_add(w);"),
        (1, "s = mix(s, words[((j as i32 >> 23) + ${200..260}) as usize] ^ w);"),
        (2, "local[j % 8 + (j % 509 == 77) as usize * 8] ^= w;"), (1, "s = mix(s, shared[j % 161] ^ w);"),
        (1, "s = mix(s, words[j % 601] ^ w); if s % 5 == 0 { return s.digest(trace) }"),
        (1, "assert!(j % 256 != 77); s = mix(s, w);"),
    ]),
];
