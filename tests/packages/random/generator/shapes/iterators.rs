//! Stacks of iterator adaptors over elements of 1, 4, 12 and 16 bytes, and the loops and reductions that consume them.
//!
//! Every item has a `key`. `$exact` is double-ended and knows its length, `$any` need be neither, and `$sparse`
//! searches for each item. `calls` counts the calls of closures, so that a skipped or repeated one shows.

use super::Grammar;

#[rustfmt::skip]
pub(super) const GRAMMAR: Grammar = &[
    ("shape", &[(1, "let (local, calls) = (spread::<${1..12}>(b), Cell::new(0u32));
        let (limit, mut state) = ($word, $word);
        let result = { $consumer };
        (result, (calls.get(), state))")]),
    ("consumer", &[
        (8, "for x in $any {\n$body\n} s"), (6, "for x in $sparse {\n$body\n} s"),
        (3, "$any\n.fold(s, |s, x| mix(s, x.key()))"), (2, "$sparse\n.fold(s, |s, x| mix(s, x.key()))"),
        (5, "for x in $strided {\n$body\n} s"), (2, "$strided\n.fold(s, |s, x| mix(s, x.key()))"),
        (16, "$sparse\n$item\n$reduction\n$ending"), (1, "$any\n$item\n$reduction\n$ending"),
        (3, "$sparse\n.map(|x| $ordered).$extreme()$ending"),
        (3, "let mut rest = $any;
            let first = rest.nth($skipped).map(|x| x.key());
            for x in rest { $body }
            (first, s)"),
        (2, "let mut rest = $any;
            while let Some(x) = rest.nth($count) { $body }
            s"),
        (1, "let mut rest = $exact;
            while let Some(x) = if s & 4 == 0 { rest.nth($count) } else { rest.nth_back($count) } { $body }
            (s, rest.len())"),
        (1, "let mut rest = $sparse;
            for x in rest.by_ref().take($count) { $body }
            (s, rest.next().map(|x| x.key()))"),
        (1, "for x in $sparse.take(5) { for y in $sparse.take(9) {\ns = mix(s, x.key() ^ y.key());\n} } s"),
        (1, "$any.position(|x| $test)"), (1, "$sparse.count()"), (1, "$sparse.last().map(|x| x.key())"),
        (1, "$exact.rfind(|x| $test).map(|x| x.key())"),
    ]),
    ("body", &[
        (8, "s = mix(s, x.key());"), (2, "if $test { continue } s = mix(s, x.key());"),
        (2, "s = mix(s, x.key()); if s % ${3..40} == 0 { break }"), (1, "s = mix(s, words[x.key() as usize % 601]);"),
        (1, "s = mix(s, x.key()); out[$Row * THREADS + g].set(s);"),
        (1, "for j in 0..x.key() % 3 { s = mix(s, j ^ x.key()) }"),
    ]),
    ("buffer", &[
        (5, "words"), (3, "bytes"), (3, "triples"), (2, "quads"), (2, "entries"), (2, "shared"), (2, "local"),
        (1, "constant"), (1, "argument"),
    ]),
    ("global", &[(3, "words"), (2, "bytes"), (2, "triples"), (1, "quads"), (1, "entries"), (1, "shared")]),
    ("slice", &[
        (4, "head(&$buffer[..], $count * 4)"), (3, "head(tail(&$buffer[..], $count), ${1..40})"),
        (2, "$global[g..g + $count]"), (2, "$global[t * ${1..4}..][..${1..20}]"), (1, "$global[n..${5..50}]"),
        (2, "local"), (1, "tail($global, ${100..200})"), (1, "$global.get(far..far.wrapping_add(t)).unwrap_or(&[])"),
        (2, "$global"),
    ]),
    ("step", &[
        (4, "${1..6}"), (3, "32"), (3, "n + 1"), (1, "t % 4 + 1"), (1, "THREADS"), (1, "far.max(1)"), (1, "n"),
        (1, "$huge"),
    ]),
    ("skipped", &[(8, "$count"), (4, "t"), (1, "g"), (1, "far"), (1, "$huge")]),
    ("huge", &[
        (1, "usize::MAX"), (1, "usize::MAX - t"), (1, "(1 << 63) + t % 2"), (1, "(1 << 32) + t % 3"),
        (1, "(1 << 62) + 1"),
        (1, "(1 << 31) - t % 2"), (1, "a as usize | 1"),
    ]),
    ("width", &[(4, "${1..5}"), (2, "n + 1"), (1, "t % 3 + 1")]),
    ("source", &[
        (14, "$slice.iter()"), (2, "$slice.iter().copied()"), (2, "(0..$count * 3)"), (1, "(t..n * 9)"),
        (2, "$slice.windows($width)"), (2, "$slice.chunks($width)"), (2, "$slice.chunks_exact($width)"),
        (1, "$slice.rchunks($width)"), (1, "local.into_iter()"), (1, "table[..$count * 4].iter().map(W::get)"),
    ]),
    ("exact", &[
        (22, "$source"), (4, "$exact.skip($skipped)"), (4, "$exact.step_by($step)"), (3, "$exact.take($skipped)"),
        (4, "$exact.zip($exact)"), (3, "$exact.enumerate()"), (3, "$exact.rev()"), (1, "$exact$counted"),
    ]),
    ("counted", &[(1, ".map(|x| { calls.set(calls.get() + 1); x })"), (1, ".inspect(|_| calls.set(calls.get() + 1))")]),
    // How the threads of a warp share a row.
    ("strided", &[
        (3, "$source.skip($skipped).step_by($step)"), (3, "$source.zip($source).skip(t).step_by($step)"),
        (2, "$source.enumerate().skip(t).step_by(32)"), (1, "$source.skip(t).step_by($step).enumerate()"),
        (4, "$global.iter().zip($global).skip($skipped).step_by($step)"),
        (1, "$source.skip(t).step_by(32).zip($source.skip(t).step_by($step))"),
    ]),
    ("any", &[
        (20, "$exact"), (2, "$any.skip($skipped)"), (2, "$any.step_by($step)"), (2, "$any.take($skipped)"),
        (1, "$any.enumerate()"), (1, "$any.zip($any)"), (2, "$sparse"), (1, "$any.take_while(|x| x.key() % 16 != 3)"),
        (1, "$any.skip_while(|x| $test)"), (1, "$source.map(|x| x.key()).chain($source.map(|x| x.key()))"),
        (1, "$any.map_while(|x| x.key().checked_sub(${1..9}))"), (1, "$any.peekable()"),
    ]),
    ("sparse", &[
        (8, "$source.filter(|x| $test)"), (6, "$any.filter(|x| $test)"), (2, "$exact.filter(|x| $test).rev()"),
        (3, "$any.filter_map(|x| ($test).then(|| x.key() ^ limit))"),
        (2, "$source.filter_map(|x| words.get(x.key() as usize % 900))"),
        (2, "$source.enumerate().filter(|x| $test)"), (1, "$sparse.filter(|x| $test)"), (1, "$sparse.enumerate()"),
        (1, "$sparse$counted"), (1, "$sparse.take($count)"), (1, "$sparse.skip($count)"),
        (1, "$source.filter({ let mut last = 0; move |x| mem::replace(&mut last, x.key()) < x.key() })"),
    ]),
    ("test", &[
        (4, "x.key() % ${2..6} == 0"), (3, "x.key() > limit"), (3, "x.key() >> (t % 8) & 1 == 0"),
        (1, "x.key() == limit"), (1, "x.key() % 64 == t as u32"), (1, "bytes[x.key() as usize % 601] > 99"),
        (1, "{ calls.set(calls.get() + 1); (calls.get() ^ x.key()) % 3 == 0 }"),
    ]),
    ("item", &[
        (5, ""), (3, ".map(|x| x.key())"), (1, ".map(|x| x.key() as u8)"), (3, ".map(|x| (x.key() % 7, x.key()))"),
        (1, ".map(|x| (x.key() as u8, x.key() as usize))"), (1, ".map(|x| (x.key() as i16 as f32, x.key()))"),
        (2, ".map(|x| spread::<${1..7}>(x.key().into()))"), (1, ".map(|x| x.key().checked_sub(limit))"),
        (1, ".map(|x| (x.key() as usize, [x.key(), limit, 3]))"),
    ]),
    // Keys are often equal, so that it matters which of two items is kept.
    ("reduction", &[
        (3, ".$extreme_by_key(|x| x.key() % ${2..9})"), (2, ".$extreme_by_key(|x| (x.key() ^ limit) >> 3)"),
        (3, ".$extreme_by(|x, y| (x.key() % 5).cmp(&(y.key() % 5)))"),
        (2, ".$extreme_by(|x, y| (x.key() as f32).total_cmp(&(y.key() as f32)))"),
        (2, ".$extreme_by(move |x, y| (x.key() & limit).cmp(&(y.key() & limit)))"),
        (1, ".$extreme_by(|x, y| (x.key() ^ limit).cmp(&(y.key() ^ t as u32)))"),
        (1, ".$extreme_by_key(|x| { state = mix(state, x.key()); state % 8 })"),
        (3, ".reduce(|x, y| if x.key() % 8 $relation y.key() % 8 { x } else { y })"),
        (2, ".reduce(|x, y| { state = mix(state, x.key()); if state & 8 == 0 { x } else { y } })"),
        (2, ".reduce({ let mut own = limit as $Own; move |x, y| { own = own.wrapping_add(y.key() as $Own); \
            if own % 3 == 0 { x } else { y } } })"),
        (1, ".reduce({ let own = Cell::new(limit); move |x, y| if own.replace(y.key()) & 1 == 0 { x } else { y } })"),
        (1, ".reduce(|x, y| if words[y.key() as usize % 601] & 1 == 0 { x } else { y })"),
        (1, ".map(|x| x.key()).reduce(mix)"), (1, ".map(|x| x.key()).reduce(u32::wrapping_sub)"),
        (1, ".map(|x| [x.key(), 1, limit, 2, 3]).reduce(|x, y| [y[4], x[0], mix(x[1], y[0]), x[2], x[3]])"),
    ]),
    ("Own", &[(1, "u8"), (2, "u32"), (1, "u64"), (1, "u128")]),
    ("extreme", &[(1, "min"), (1, "max")]),
    ("ordered", &[
        (2, "x.key()"), (2, "(x.key() % 4, x.key())"), (1, "x.key() as u8"), (1, "[x.key() % 2, x.key(), 1]"),
    ]),
    ("ending", &[
        (4, ".map(|x| x.key())"), (3, ".map_or(${0..3}, |x| x.key())"), (1, ".map(|x| x.key()).unwrap_or(limit)"),
        (1, ".expect(\"an item\").key()"),
    ]),
];
