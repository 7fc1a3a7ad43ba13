//! Every pass, in the order in which it runs.
//!
//! The pipeline runs this table, the file tests and `WARPLOOM_DISABLE` look names up in it, and a test compares the
//! list in `docs/architecture.md` with it. A pass is the function `run` of the module that has its name, unless it
//! names another.

use super::step::{PassEntry, Stage, Step, optional, required};
use crate::ir::Op;
use crate::kernel::Kernel;
use crate::optimise::address_spaces;
use crate::{emit, legalise, link, optimise};
use Step::{Group, If, Llvm, Run, Spending, While, WhileShrinking};

const STAGES: [&Stage; 9] = [&LEGALISE, &ASSUME, &SIMPLIFY, &REFINE, &PROVE, &PROVE_SURE, &OPTIMISE, &ROLL, &EMIT];

/// From host IR to valid NVPTX IR, or to an error at the user's line.
pub(crate) const LEGALISE: Stage = Stage {
    result: "legal",
    steps: &[
        Run(required!(legalise::overflow)),
        Run(required!(legalise::fma)),
        Run(required!(note_aborts = legalise::precise_panics::note_aborts)),
        Run(required!(note_offsets = optimise::null_checks::note_offsets)),
        Run(required!(note_features = legalise::cpu_features::note_needs)),
        Group(FLATTEN),
        Run(required!(legalise::cpu_features)),
        Run(required!(legalise::positions)),
        Group(CLEAN_UP),
        Run(required!(legalise::versions)),
        Run(required!(legalise::parameters)),
        Run(required!(legalise::variables)),
        Run(required!(legalise::slots)),
        Run(required!(legalise::operations)),
        Group(CLEAN_UP),
        // Panics go first, or the formatting code that they mention would be linked.
        If(KNOWN_PANICS, CLEAN_UP),
        While(LINK_TOOLCHAIN, usize::MAX, &[Run(TABLES), Group(FLATTEN), If(KNOWN_PANICS, CLEAN_UP)]),
        If(OTHER_PANICS, CLEAN_UP),
        Run(TABLES),
        Run(required!(legalise::atomics)),
        Run(required!(legalise::unroll)),
        Run(required!(legalise::wide_casts)),
        Run(required!(legalise::cpu_code)),
        If(required!(absent_features = legalise::cpu_features::cut_absent), &[If(OTHER_PANICS, CLEAN_UP)]),
        Run(required!(legalise::shims)),
        Run(required!(legalise::math)),
        Run(required!(link::libdevice)),
        Run(required!(legalise::precise_panics)),
        Run(required!(legalise::verify)),
        Run(required!(legalise::uneven_barriers)),
    ],
};
const FLATTEN: &[Step] = &[
    Run(required!(isolate_panics = legalise::panics::isolate)),
    Run(required!(legalise::host)),
    Run(optional!(optimise::fuse_reduce)),
    Run(required!(legalise::inline)),
];
const CLEAN_UP: &[Step] = &[Llvm(legalise::CLEAN_UP), Llvm("globaldce")];
const KNOWN_PANICS: PassEntry = required!(known_panics = legalise::panics::lower_plain);
const OTHER_PANICS: PassEntry = required!(other_panics = legalise::panics::lower_rest);
const LINK_TOOLCHAIN: PassEntry =
    PassEntry { name: "link_toolchain", is_optional: false, run: |kernel, libraries| libraries.link_toolchain(kernel) };
const TABLES: PassEntry = required!(legalise::tables);

/// Starts the variants.
pub(crate) const ASSUME: Stage =
    Stage { result: "assumed", steps: &[Run(required!(optimise::small_launch)), Run(SMALL_FIELDS)] };
const SMALL_FIELDS: PassEntry = optional!(small_fields = optimise::small_launch::bound_fields);

/// Inlines, simplifies, and unrolls the loops whose trip counts are constants.
pub(crate) const SIMPLIFY: Stage = Stage {
    result: "simplified",
    steps: &[
        Run(required!(detect_wrapping_offsets = address_spaces::detect_wrapping_offsets)),
        Group(JOIN_OPTIONS),
        Run(optional!(optimise::index_pointers)),
        Llvm(legalise::CLEAN_UP),
        Run(optional!(optimise::flatten_loops)),
        Group(JOIN_OPTIONS),
        If(optional!(optimise::peel_first_step), &[Llvm(legalise::CLEAN_UP)]),
        Group(SIMPLIFY_ROUND),
        While(optional!(optimise::peel_first_step), 2, SIMPLIFY_ROUND),
        While(optional!(optimise::resolve_choices), 2, SIMPLIFY_ROUND),
        While(optional!(optimise::nest_loops), LOOP_DEPTH, SIMPLIFY_ROUND),
        If(optional!(optimise::merge_counters), SIMPLIFY_ROUND),
        While(optional!(optimise::simplify_latches), LOOP_DEPTH, SIMPLIFY_ROUND),
        Spending(
            &[
                If(optional!(optimise::full_chunks), SIMPLIFY_ROUND),
                While(optional!(optimise::unroll_constant_loops), LOOP_DEPTH, SIMPLIFY_ROUND),
            ],
            &[],
        ),
        // An array's iterator holds its counter beside the elements. Each round frees the counters of one more level of
        // loops from memory, which lets those loops unroll, which frees the elements.
        WhileShrinking(uses_of_local_memory, LOOP_DEPTH, SIMPLIFY_ROUND),
        Spending(&[If(optional!(optimise::expand_moves), SIMPLIFY_ROUND)], &[]),
        If(SMALL_FIELDS, SIMPLIFY_ROUND),
        Group(FOLD_POINTER_TESTS),
        Run(optional!(optimise::trim_stacks)),
        If(optional!(optimise::narrow_float_casts), &[TIDY]),
        Run(optional!(zero_payloads = optimise::resolve_choices::zero_payloads)),
    ],
};
const SIMPLIFY_ROUND: &[Step] = &[
    Group(JOIN_OPTIONS),
    Run(optional!(optimise::index_pointers)),
    Spending(&[Run(optional!(optimise::split_locals))], &[]),
    Run(optional!(optimise::keep_roots_conditional)),
    Run(optional!(optimise::keep_outer_loops_rolled)),
    // The first half of O3.
    Llvm("thinlto-pre-link<O3>"),
];
const JOIN_OPTIONS: &[Step] =
    &[Group(FOLD_POINTER_TESTS), Run(optional!(optimise::jump_threading)), Run(optional!(optimise::single_latch))];
const FOLD_POINTER_TESTS: &[Step] = &[Run(optional!(optimise::null_checks)), Run(optional!(optimise::alignment))];

/// Stands in for `SIMPLIFY` where the IR was simplified before `ASSUME`: it only spreads the new ranges.
pub(crate) const REFINE: Stage = Stage {
    result: "refined",
    steps: &[
        Llvm(
            "instcombine<no-verify-fixpoint>,correlated-propagation,constraint-elimination,simplifycfg,loop(indvars),sccp",
        ),
        TIDY,
    ],
};

/// Turns the narrow variant into the proved one.
pub(crate) const PROVE: Stage = Stage { result: "proved", steps: &[If(required!(optimise::prove_checks), &[TIDY])] };

/// Turns it into the partial one.
pub(crate) const PROVE_SURE: Stage =
    Stage { result: "proved", steps: &[If(required!(prove_sure_checks = optimise::prove_checks::run_sure), &[TIDY])] };

/// Deals with the remaining checks, unrolls the other loops, and makes addresses and integers cheap.
pub(crate) const OPTIMISE: Stage = Stage {
    result: "optimised",
    steps: &[
        LOOP_SIMPLIFY,
        If(optional!(optimise::hoist_checks), &[TIDY, LOOP_SIMPLIFY]),
        Spending(
            &[
                If(optional!(optimise::flatten_branches), &[Llvm("simplifycfg"), TIDY, LOOP_SIMPLIFY]),
                Run(optional!(optimise::unroll_short_loops)),
            ],
            &[],
        ),
        Run(optional!(narrow_counters = optimise::narrow_integers::run_on_counters)),
        // What a GPU needs of the second half of O3.
        Llvm(
            "instcombine<no-verify-fixpoint>,adce,lower-constant-intrinsics,loop-mssa(loop-rotate,licm,indvars,loop-deletion)",
        ),
        Run(required!(note_constant_counts = optimise::check_unrolling::note_constant_counts)),
        Spending(UNROLL, &[Llvm("loop-unroll<O3;no-partial;no-runtime>")]),
        Llvm("sroa<preserve-cfg>,gvn"),
        If(optional!(optimise::split_overlaps), &[Llvm("sroa<preserve-cfg>")]),
        TIDY,
        Run(required!(optimise::check_unrolling)),
        If(
            optional!(assume_alignment = optimise::alignment::assume_tested),
            &[Run(ADDRESS_SPACES), Llvm("infer-alignment")],
        ),
        Run(optional!(optimise::drop_assumptions)),
        Spending(&[Run(optional!(optimise::overtake_checks))], &[]),
        If(optional!(optimise::merge_checks), &[TIDY]),
        Spending(&[Run(optional!(optimise::align_locals))], &[]),
        Run(optional!(optimise::widen_copies)),
        Run(optional!(optimise::float_casts)),
        Run(ADDRESS_SPACES),
        Llvm(
            "infer-alignment,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg<bonus-inst-threshold=4>,early-cse",
        ),
        Spending(&[Run(optional!(optimise::gather_fields))], &[]),
        Run(optional!(optimise::dot_products)),
        Run(optional!(optimise::absolute_differences)),
        Run(optional!(optimise::full_masks)),
        Run(optional!(optimise::addresses)),
        Llvm("instsimplify,dce"),
        Run(optional!(optimise::narrow_integers)),
        Run(optional!(optimise::divisions)),
        Run(optional!(optimise::remove_load_freeze)),
        Run(optional!(optimise::join_selects)),
        Llvm("instsimplify,early-cse"),
        Run(optional!(optimise::range_tests)),
        Llvm("function(early-cse,div-rem-pairs,adce),globaldce"),
        Run(optional!(optimise::keep_compares_apart)),
        Run(optional!(optimise::wide_offsets)),
        Run(optional!(optimise::cold_extensions)),
        Run(optional!(optimise::reconverge_loops)),
        Spending(&[Run(optional!(optimise::pin_loads))], &[Run(optional!(optimise::equality_exits))]),
    ],
};
const UNROLL: &[Step] = &[
    Run(optional!(keep_nests_rolled = optimise::keep_outer_loops_rolled::run_late)),
    Run(optional!(unroll_convergent = optimise::unroll_convergent::allow)),
    Llvm("loop-unroll<O3>"),
    If(optional!(optimise::unroll_remainders), &[Llvm("loop(loop-unroll-full)")]),
    Run(required!(restore_convergent = optimise::unroll_convergent::restore)),
];
const ADDRESS_SPACES: PassEntry = required!(optimise::address_spaces);
const LOOP_SIMPLIFY: Step = Llvm("loop-simplify");
const TIDY: Step = Llvm(
    "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg",
);

/// Follows a frugal `OPTIMISE` whose code still takes too many registers.
pub(crate) const ROLL: Stage = Stage { result: "rolled", steps: &[Run(required!(optimise::keep_loops_rolled))] };

/// From optimised IR to PTX. Architectures never share it.
pub(crate) const EMIT: Stage = Stage {
    result: "emitted",
    steps: &[
        Run(required!(emit::immediates)),
        Run(required!(emit::stack)),
        Run(required!(emit::polls)),
        Run(required!(finish_atomics = emit::atomics::run)),
        Run(required!(emit::cache_hints)),
        Run(required!(emit::copies)),
        Run(required!(emit::report)),
        Run(required!(emit::dependency)),
        Run(required!(emit::launch_words)),
        Run(required!(emit::shared)),
        Run(required!(emit::calls)),
        Run(required!(emit::skippable_exits)),
        Run(required!(emit::undefined)),
        Run(required!(emit::shifts)),
        Run(required!(emit::extended_indices)),
        Run(required!(hide_generic_pointers = address_spaces::hide_from_back_end)),
        Run(required!(emit::launch_bounds)),
        Run(required!(emit::simulator_notes)),
        Run(required!(emit::names)),
        Run(required!(emit::lines)),
        Run(required!(emit::ptx)),
        Run(required!(verify_address_spaces = address_spaces::verify)),
        Run(required!(keep_loads_below = emit::dependency::keep_loads_below)),
        Run(required!(emit::respell)),
    ],
};

/// Each pass once, in the order in which they first run.
pub(crate) fn passes() -> Vec<&'static PassEntry> {
    let mut seen = std::collections::HashSet::new();
    STAGES.iter().flat_map(|stage| stage.passes()).filter(|pass| seen.insert(pass.name)).collect()
}

/// Simplification is repeated for this many levels of nested loops.
const LOOP_DEPTH: usize = 3;

fn uses_of_local_memory(kernel: &Kernel) -> usize {
    let locals = kernel.module.instructions().into_iter().filter(|each| each.is(Op::Alloca));
    locals.map(|local| local.users().len()).sum()
}
