//! Dot products, sums of absolute differences, divisions of small numbers, trees of cheap branches and selects, and the
//! maths that has its own lowering.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[(8, "$dot"), (5, "$division"), (5, "$tree"), (4, "$maths"), (4, "$distance"), (4, "$best")]),

    // `x` and `y` are arrays of lanes, which `$A` and `$B` extend.
    ("dot", &[
        (6, "let (x, y) = ($bytes, $bytes);\n$four"),
        (5, "let (x, y) = ($halves, $bytes);\n$two"),
        (2, "let (x, y) = ($bytes, $bytes);
            x.iter().zip(y.iter()).fold(s as i32, |s, (&x, &y)| s.wrapping_add((x as $A as i32) * (y as $B as i32)))"),
        (2, "let (x, y) = ($seed, $seed); let mut sum = s as i32;
            for i in $lanes { sum = sum.wrapping_add((x >> (8 * i + $Shift)) as $A as i32 * ((y >> (8 * i)) \
            as $B as i32)); } sum"),
        (2, "let mut sum = 0i32;
            for (x, y) in head(tail(entries, t), $count).iter().zip(entries) { for i in 0..4 {
            sum = sum.wrapping_add(x.bytes[i] as $A as i32 * (y.bytes[i] as $B as i32)); $between
            } } sum"),
        (2, "let (x, y) = (&bytes[g * 4 + $skew..][..8], &bytes[$skew..][..8]);
            (0..$length).fold(0i32, |s, i| s.wrapping_add(x[i] as $A as i32 * (y[i] as $B as i32)))"),
        (1, "let (x, y) = ($bytes, $bytes);
            (0..4).fold(s, |s, i| s.wrapping_add((x[i] as $A as $Half).wrapping_mul(y[i] as $B as $Half) \
            as $Product as u32))"),
        (1, "packed::dp4a($word.to_le_bytes().map(|x| x as $A), entries[g].bytes.map(|x| x as $B), s as _)"),
        (1, "packed::dp2a_$end(entries[g].halves.map(|x| x as $Half), $word.to_le_bytes().map(|x| x as $B), s as _)"),
        (1, "packed::byte_perm($word, $word, $selector)"),
    ]),
    ("A", &[(1, "u8"), (1, "i8")]),
    ("B", &[(1, "u8"), (1, "i8")]),
    ("Half", &[(1, "u16"), (1, "i16")]),
    ("Product", &[(1, "u16"), (1, "i16")]),
    ("Shift", &[(5, "0"), (1, "4"), (1, "1")]),
    ("lanes", &[(3, "0..4"), (2, "0..8"), (1, "0..3"), (1, "1..5"), (1, "2..8"), (1, "4..8")]),
    ("length", &[(3, "4"), (2, "8"), (1, "${3..8}")]),
    ("skew", &[(4, "0"), (1, "${1..5}")]),
    ("between", &[(5, ""), (1, "out[$Row * THREADS + g].set(i as u32);"), (1, "s ^= sum as u32;")]),
    ("end", &[(1, "lo"), (1, "hi")]),
    ("selector", &[(2, "$word"), (1, "${0..65536}")]),
    ("bytes", &[
        (5, "$word.to_le_bytes()"), (2, "words[g].to_le_bytes()"), (3, "&entries[g + ${0..3}].bytes"),
        (1, "entries[t].bytes"),
        (1, "$word.to_be_bytes()"), (1, "(($seed >> ${0..40}) as u32).to_le_bytes()"), (1, "&bytes[g * 4..g * 4 + 4]"),
        (1, "(($word as i32) >> 8).to_le_bytes()"), (1, "($word << 8).to_le_bytes()"),
        (1, "($seed as i16 as i32).to_le_bytes()"),
    ]),
    ("halves", &[
        (3, "{ let w = $word; [w as u16, (w >> 16) as u16] }"), (2, "&entries[g].halves"),
        (1, "[$seed as u16, (a >> 16) as u16]"),
    ]),
    ("Sum", &[(6, "i32"), (3, "u32"), (1, "i64"), (1, "i16")]),
    ("four", &[
        (8, "let term = |i: usize| (x[i] as $A as $Sum).wrapping_mul(y[i] as $B as $Sum);\n$terms"),
        (1, "let term = |i: usize| (x[i] as $A as $Sum).wrapping_mul(x[i] as $B as $Sum);\n$terms"),
        (1, "let term = |i: usize| (x[i] as $A as $Sum).wrapping_mul(y[i ^ ${1..4}] as $B as $Sum);\n$terms"),
        (2, "let term = |i: usize| if i == ${0..4} { $odd } else { \
            x[i] as $A as $Sum }.wrapping_mul(y[i] as $B as $Sum);\n$terms"),
    ]),
    ("odd", &[
        (1, "x[i] as u8 as $Sum"), (1, "x[i] as i8 as $Sum"), (1, "(x[i] & 127) as $Sum"), (1, "y[i] as $A as $Sum"),
    ]),
    ("terms", &[
        (6, "(s as $Sum).wrapping_add(term(0)).wrapping_add(term(1)).wrapping_add(term(2)).wrapping_add(term(3))"),
        (2, "term(3).wrapping_add(term(1)).wrapping_add(term(0).wrapping_add(term(2)))"),
        (1, "term(0).wrapping_add(term(1)).wrapping_sub(term(2)).wrapping_add(term(3))"),
        (1, "term(0).wrapping_add(term(1)).wrapping_add(term(2)).wrapping_add(term(${0..4})).wrapping_add(term(${0.\
            .4}))"),
        (1, "let part = term(0).wrapping_add(term(1)); (part, part.wrapping_add(term(2)).wrapping_add(term(3)))"),
        (1, "(term(2), (0..4).map(term).fold(0, $Sum::wrapping_add))"),
    ]),
    ("two", &[(1, "let term = |i: usize| (x[i] as $Half as i32).wrapping_mul(y[$partner] as $B as i32);
        (s as i32).wrapping_add(term(0)).wrapping_add(term(1))")]),
    ("partner", &[(3, "i"), (3, "i + 2"), (1, "i + 1"), (1, "1 - i"), (1, "2 * i")]),

    ("division", &[
        (4, "let (x, y) = ($dividend as $Integer, $divisor as $Integer);\n$quotient"),
        // The dividend is at or beside a multiple of the divisor, where an estimate that is short by one shows.
        (3, "let y = ($divisor as u32 & 0x7fff_ffff).max(1);
            let x = (identity(($word >> 1) / y * y).wrapping_sub(t as u32 % 2) & 0x7fff_ffff) as $Integer; \
            let y = y as $Integer;
            $quotient"),
        (2, "let y = $divisor as $Integer;
            for i in 0..$count { let x = (mix(s, i as u32) >> 1) as $Integer;
            if $guard { s = mix(s, { $quotient }.digest(0) as u32); }
            } s"),
        (1, "let width = $divisor as usize;\nwords[g / width % 20 * 8 + g % width]"),
    ]),
    ("Integer", &[(4, "u32"), (3, "usize"), (2, "i32"), (1, "i64")]),
    ("dividend", &[
        (4, "($word >> 1)"), (2, "g"), (2, "(0x7fff_ffff - t as u32)"), (1, "($seed as u16)"), (1, "$word"),
        (1, "words.len()"),
        (1, "(0x7fff_ffe0 + g as u32)"), (1, "($seed as i16)"), (1, "far"),
    ]),
    ("divisor", &[
        (2, "n"), (3, "(n + 1)"), (2, "(t + 1)"), (3, "(1u32 << (t % 31))"), (1, "(1u32 << t)"),
        (2, "((1u32 << (t % 30)) + 1)"),
        (2, "(0x7fff_ffff - t as u32)"), (2, "(0x7fff_ffffu32 >> (t % 31))"), (3, "($word >> 1).max(1)"),
        (2, "($word >> ${1..31} | 1)"), (1, "($seed as u8)"), (1, "(0x7fff_fff0 + t as u32)"), (1, "($seed as i8 | 2)"),
        (1, "words.len()"),
    ]),
    ("guard", &[(2, "y != 0"), (1, "true"), (1, "s & 1 == 0")]),
    ("quotient", &[
        (3, "x / y"), (3, "x % y"), (4, "(x / y, x % y)"), (1, "x.checked_div(y)"), (1, "x.rem_euclid(y)"),
        (1, "(x as usize).div_ceil(y as usize)"),
    ]),

    ("tree", &[
        (4, "let mut state = Mode::of($word);
            for &byte in head(tail(bytes, g), $count * 3) {
            let (next, cost): (Mode, u32) = match (state, byte $mask) {
            $arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm
            _ => ($mode, 0) };
            state = next; s = mix(s, cost);
            } (s, state as u8)"),
        (2, "let (state, byte) = (Mode::of($word), $seed as u8);
            let (next, cost): (Mode, u32) = match (state, byte $mask) {
            $arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm\n$arm
            _ => ($mode, 0) };
            (next as u8, cost)"),
        (4, "let (x, y) = ($word, $word);
            match ($flag, $flag, x < y) {
            $case\n$case\n$case\n$case
            _ => $cheap }"),
        (1, "let (x, y) = ($word, $word);
            match x % ${3..9} { 0 => $cheap, 1 | 4 if $flag => $cheap, 2 => if $flag { $cheap } else { \
            $cheap }, _ => $cheap }"),
        (1, "let (x, y) = ($word, $word);
            match (x.checked_sub(y), $flag.then_some(y)) { (Some(x), Some(y)) => $cheap, (Some(x), _) => $cheap, \
            (_, Some(y)) if y > 9 => $cheap, _ => $cheap }"),
    ]),
    ("mask", &[(4, ""), (1, "& 127"), (1, "% 100")]),
    ("variant", &[(1, "Mode::Start"), (1, "Mode::Word"), (1, "Mode::Number"), (1, "Mode::Quote"), (1, "Mode::Escape")]),
    ("mode", &[(5, "$variant"), (1, "state")]),
    ("modes", &[(5, "$variant"), (2, "$variant | $variant"), (1, "_")]),
    ("values", &[
        (3, "${0..60}..=${60..140}"), (2, "${128..256}.."), (1, "..${1..50}"), (2, "${0..256} | ${0..256} | 255 | 0"),
        (2, "b'a'..=b'z' | b'A'..=b'Z'"), (1, "b'0'..=b'9'"),
    ]),
    ("arm", &[
        (12, "($modes, $values) => ($mode, $Cost),"), (12, "($modes, $values) => ($mode, ${0..5}),"),
        (1, "($modes, x) if x % 4 == 1 => ($mode, 2),"),
    ]),
    ("Cost", &[
        (4, "1"), (1, "u32::MAX"), (1, "70000"), (1, "byte as u32"), (1, "p"), (1, "(byte as u32).wrapping_sub(48)"),
    ]),
    ("truth", &[(2, "true"), (2, "false"), (1, "_")]),
    ("case", &[(1, "($truth, $truth, $truth) => $cheap,")]),
    // The last ones are poison, or panic, outside their arm.
    ("cheap", &[
        (3, "x"), (3, "y"), (2, "${0..99}"), (2, "x ^ y"), (2, "x.wrapping_add(y)"), (1, "x >> 3"), (1, "x.min(y)"),
        (1, "(x as f32 * 0.5) as u32"), (2, "if x < y { y - x } else { 1 }"), (2, "x.checked_shl(y).unwrap_or(2)"),
        (1, "x.checked_div(y).unwrap_or(3)"), (1, "x.checked_ilog2().unwrap_or(y)"), (1, "words[x as usize % 610]"),
    ]),

    ("maths", &[(1, "let (x, y): ($Float, $Float) = ($float, $float);\n$formula")]),
    ("Float", &[(3, "f32"), (2, "f64")]),
    ("float", &[
        (2, "floats.$Float[${0..2}]"), (1, "uniform_$Float"), (4, "($seed as i16 as $Float * 0.25)"),
        (2, "($seed as i64 as $Float)"),
        (2, "$Float::from_bits($seed as _)"), (1, "(t as $Float - 15.5).next_down()"),
        (1, "(t as $Float - 15.5).next_up()"),
        (1, "(1.0 / $Float::EPSILON + (t as $Float - 16.0) * 0.5)"),
        (1, "(-(t as $Float) * $Float::MIN_POSITIVE / 8.0)"),
    ]),
    ("modulus", &[
        (4, "1.0"), (1, "2.0"), (1, "256.0"), (1, "0.5"), (1, "-1.0"), (1, "3.0"), (1, "9223372036854775808.0"),
        (1, "18446744073709551616.0"),
    ]),
    ("formula", &[
        (3, "if x $relation 0.0 { x.sqrt() } else { y }"), (1, "if $flag { x.sqrt() } else { y.abs().sqrt() }"),
        (1, "let d = x * x - y; (d >= 0.0).then(|| -x - d.sqrt())"),
        (1, "(0..$count).fold(y, |y, i| if y > i as $Float { y - x.sqrt() } else { y + 1.0 })"),
        (3, "x.round()"), (1, "(x * y).round()"), (1, "x.round() as i32"), (4, "x % $modulus"),
        (1, "x.rem_euclid($modulus)"),
        (1, "(x * 0.1) % 1.0"), (2, "x.powi(${0..9})"), (1, "x.powi(-${1..5})"), (1, "x.powi($seed as i8 as i32)"),
        (1, "x.powi(2) + y"),
        // These are not exact, so only two digits count. No multiple of a quarter is near enough to a boundary.
        (2, "let (sin, cos) = ($seed as i8 as $Float * 0.25).sin_cos(); ((sin * 99.5) as i32, (cos * 99.5) as i32)"),
        (1, "let x = t as $Float * 0.25; ((x.cos() * 99.5) as i32, $flag.then(|| (x.sin() * 99.5) as i32))"),
    ]),
    ("distance", &[
        (3, "let term = |x: $Lane, y: $Lane| $difference;
            s.wrapping_add(term($word as _, $word as _)).wrapping_add(term($word as _, $word as _))"),
        (3, "let term = |x: $Lane, y: $Lane| $difference; let (x, y) = ($bytes, $bytes);
            (0..4).fold(s, |s, i| s.wrapping_add(term(x[i] as i8 as _, y[i] as _)))"),
        (2, "let term = |x: $Lane, y: $Lane| $difference;
            for i in 0..$count { s = s.wrapping_add(term(words[g + i] as _, $word as _)); } s"),
        (1, "let term = |x: $Lane, y: $Lane| $difference; let part = term($word as _, $word as _);
            (part, s.wrapping_add(part).wrapping_sub(term($word as _, ${0..128})))"),
    ]),
    ("Lane", &[(3, "u8"), (2, "i8"), (1, "u16"), (1, "i16"), (3, "u32"), (3, "i32"), (1, "i64")]),
    ("difference", &[
        (6, "x.abs_diff(y) as u32"), (2, "x.max(y).wrapping_sub(x.min(y)) as u32"),
        (2, "(x as i32).wrapping_sub(y as i32).unsigned_abs()"),
        (2, "(if x $relation y { y.wrapping_sub(x) } else { x.wrapping_sub(y) }) as u32"),
        (1, "x.abs_diff(y) as i8 as u32"),
    ]),

    // An arg-max with a tie-break. Scores are often equal.
    ("best", &[
        (3, "let pick = |x: ($Score, u32), y: ($Score, u32)| $pick;
            let item = |w: u32| ((w % 4) as $Score, w >> 2);
            pick(pick(item($word), item($word)), item($word))"),
        (2, "let pick = |x: ($Score, u32), y: ($Score, u32)| $pick;
            head(tail(entries, t), $count).iter().fold((1 as _, s), |x, e| pick(x, ((e.key % 4) as _, e.value)))"),
        (2, "#[derive(Clone, Copy)] struct Best($Score, i32, u8);
            let [x, y] = [$word, $word].map(|w| Best((w % 3) as _, w as i32 >> 2, w as u8));
            let z = $pick; (z.0, (z.1, z.2))"),
    ]),
    ("Score", &[(2, "u32"), (1, "i32"), (3, "f32"), (1, "u64")]),
    ("pick", &[
        (4, "if y.0 > x.0 || y.0 == x.0 && y.1 $relation x.1 { y } else { x }"),
        (2, "if x.0 $relation y.0 { x } else if x.0 == y.0 && x.1 < y.1 { x } else { y }"),
        (2, "if (x.0, x.1) $relation (y.0, y.1) { x } else { y }"),
        (2, "if x.0 > y.0 { x } else if x.0 < y.0 { y } else { let mut z = y; z.1 = x.1.$extreme(y.1); z }"),
    ]),
    ("extreme", &[(1, "min"), (1, "max")]),
];
