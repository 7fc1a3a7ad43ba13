//! Bad PTX is an error that says where, and nothing makes the simulator panic.

use gpu_sim::{Error, Launch, Options, Simulator};

use crate::harness::{grid, module};
use crate::trust::operands::scramble;

#[test]
fn an_unknown_instruction_or_modifier_is_named() {
    let cases = [
        ("vabsdiff4.u32.u32.u32 %r0, %r1, %r2, %r3;", "not an instruction"),
        ("add.fancy.u32 %r0, %r1, %r2;", "`.fancy`"),
        ("mov.u32 %r0, %gridid;", "`%gridid`"),
        ("call.uni vprintf;", "`vprintf`"),
        (
            "cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [%d0, {%r0, %r1, %r2}], [%slot];",
            "plain tiles",
        ),
        ("fence.proxy.alias;", "`.async`"),
    ];
    for (body, reason) in cases {
        let error = grid(1, 1).result(&format!("exit; {body}")).unwrap_err();
        let (message, name) = (error.to_string(), body.split([' ', ';']).next().unwrap());
        assert!(matches!(error, Error::Unsupported { line: 11, .. }), "{error:?}");
        assert!(message.contains(&format!("`{name}`")) && message.contains(reason), "{message}");
    }
}

#[test]
fn a_syntax_error_has_its_line() {
    for body in ["add.u32 %r0, %r1;", "bra NOWHERE;", "mov.u32 %r32, 0;", "mov.u32 %r0, 0x;", "ld.u32 %r0, [%d0;", "/*"]
    {
        assert!(matches!(grid(1, 1).result(body), Err(Error::Syntax { line: 11, .. })), "{body}");
    }
}

#[test]
fn every_way_to_write_a_number_gives_its_bits() {
    for seed in 0..50 {
        let value = (scramble(seed) >> (32 + seed % 32)) as u32;
        let (negative, float) = (value.wrapping_neg(), f32::from_bits(value & 0xbfff_ffff));
        let integers = [
            format!("{value}"),
            format!("{value:#X}U"),
            format!("0{value:o}"),
            format!("{value:#b}"),
            format!("-{negative}"),
        ];
        integers.iter().for_each(|text| grid(1, 1).leaves(&format!("mov.u32 %r0, {text};"), |_| value));
        let floats = [
            format!("0f{:08X}", float.to_bits()),
            format!("0d{:016x}", f64::from(float).to_bits()),
            format!("{:e}", f64::from(float)),
        ];
        floats.iter().for_each(|text| grid(1, 1).leaves(&format!("mov.f32 %r0, {text};"), |_| float.to_bits()));
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let simulator = Simulator::new(Options::default());
    assert!(simulator.load(&module("", &format!("mov.b32 %r0, {};", "{".repeat(100_000)))).is_err());
    assert!(simulator.load(&module("", &("{".repeat(100_000) + &"}".repeat(100_000)))).is_ok());
}

const DECLARATIONS: &str = r#".file 1 "a\\b.rs"
    .const .b32 c[2] = {1, -2}; .global .u64 p[] = {generic(c)+4, 0xFF00(f)}; .extern .shared .b8 rest[];
    .func (.param .b32 r) f(.param .align 4 .b8 a[4]) { .reg .b32 %r; ld.param.b32 %r, [a]; st.param.b32 [r], %r; ret; }"#;

const CONTROL: [&str; 6] = [
    "A: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %t; @%p0 bra A; @!%p0 bra B; bra A; B: barrier.sync 0, 64",
    "{ .param .b32 x; .param .b32 y; st.param.b32 [x], %t; call.uni (y), f, (x); ld.param.b32 %r0, [y]; }",
    "T: .branchtargets C, D; and.b32 %r1, %t, 1; brx.idx %r1, T; C: @%p1 exit; D: nanosleep.u32 5",
    ".local .align 8 .b8 own[24]; cvta.local.u64 %d0, own; st.v2.u32 [%d0+8], {%t, 1}; .loc 1 2 3\n",
    "ld.const.u32 %r0, [c+4]; ld.global.u64 %d0, [p]; isspacep.const %p0, %d0; ld.acquire.gpu.u32 %r1, [%mine]",
    "mov.u32 %r0, %ctaid.y; activemask.b32 %r1; bar.warp.sync %r1; prefetch.global.L2 [%out]; membar.cta",
];

/// Registers for the lines of the trust tests, which cover every instruction.
const REGISTERS: &str = ".reg .b128 %v; .reg .pred %p, %q, %c<2>; .reg .b16 %h, %s<6>, %e<6>, %b<6>;
    .reg .b64 %d, %w, %x<6>, %g<6>, %tex<99>, %global; .reg .b32 %r, %t<4>, %i<6>, %n<6>, %f<6>, %E<6>, %B<6>;
    .reg .b32 %H<6>, %G<6>, %F<6>, %u<6>, %shared, %lane; mad.wide.u32 %global, %t, 16, %out;
    mad.lo.u32 %shared, %t, 16, tile; not.b64 %x0, %mine; not.b32 %i0, %t; mul.lo.u32 %i1, %t, 0x9e3779b9;";

/// Splits before each character that is not part of a word.
fn pieces(text: &str) -> Vec<&str> {
    let starts = text.match_indices(|c: char| !c.is_alphanumeric()).map(|(at, _)| at);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

#[test]
fn mutated_programs_load_and_run_without_a_panic() {
    let mut lines: Vec<&str> = include_str!("trust/digests.txt").lines().map(|line| &line[9..]).collect();
    lines.extend(CONTROL.repeat(60));
    let odd = [
        " 0",
        " -1",
        " 4294967296",
        " 18446744073709551615",
        " 0f7FC00000",
        " é",
        " \"",
        ".pred",
        ".b128",
        ".b8",
        ".v8",
        " _",
    ];
    let mut vocabulary: Vec<&str> =
        lines.iter().chain([&DECLARATIONS]).flat_map(|line| pieces(line)).chain(odd).collect();
    vocabulary.sort_unstable();
    vocabulary.dedup();
    let mut options = Options::default();
    (options.step_limit, options.memory_limit, options.profile) = (5000, 1 << 20, true);
    let simulator = Simulator::new(options);
    let buffer = simulator.allocate(4096).unwrap().to_le_bytes();

    let cases = std::env::var("WARPLOOM_FUZZ_CASES").map_or(4000, |cases| cases.parse().unwrap());
    let mut loaded = 0;
    for case in 0..cases {
        let mut state = scramble(case);
        let mut below = |limit: usize| {
            state = scramble(state);
            state as usize % limit
        };
        let mut parts = [pieces(DECLARATIONS), pieces(lines[below(lines.len())])];
        let part = &mut parts[below(8).min(1)];
        for _ in 0..=below(2) {
            let at = below(part.len());
            // A modifier for a modifier, or a register for a register, gets furthest.
            let alike: Vec<_> =
                vocabulary.iter().filter(|word| word.chars().next() == part[at].chars().next()).collect();
            match below(8) {
                0 => part[at] = "",
                1 => part.insert(at, vocabulary[below(vocabulary.len())]),
                2 => part.truncate(at + 1),
                _ => part[at] = alike[below(alike.len())],
            }
        }
        let ptx = module(&parts[0].concat(), &format!("{REGISTERS} {};", parts[1].concat()));
        let attempt = std::panic::catch_unwind(|| {
            let module = simulator.load(&ptx).ok()?;
            Some(simulator.launch(&module, &Launch::new("test", [1; 3], [64, 1, 1], &[&buffer])))
        });
        loaded += u64::from(attempt.unwrap_or_else(|_| panic!("case {case} panicked:\n{ptx}")).is_some());
    }
    assert!(simulator.take_profile().total().instructions > loaded);
    assert!((cases / 10..cases * 9 / 10).contains(&loaded), "{loaded} of {cases} loaded");
}
