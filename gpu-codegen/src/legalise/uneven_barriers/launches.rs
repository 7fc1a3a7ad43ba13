//! Tries launches, and a few threads of each, until one is a witness or the fuel is spent.
//!
//! A build must give the same result each time, so the choices are a fixed function of the try's number.

use super::arithmetic::truncate;
use super::program::{Input, Program};
use super::run::{Follow, Interpreter, Launch, Stop, Thread};
use super::witness::{self, Trace, Witness};
use gpu_model::WARP_SIZE;
use rustc_hash::FxBuildHasher;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

/// Interpreted steps for the search, and then for the other threads of a witness's block.
const FUEL: usize = 200_000;
const TRIES: usize = 106;
/// Sizes that end inside a warp and inside a block, small counts, whole warps, and sizes that pass a minimum.
const SIZES: [u64; 13] = [100, 5, 1000, 17, 1, 2, 3, 0, 96, 48, 384, 4096 + 96, (1 << 22) + 96];
/// What a limit becomes once a thread has failed its check.
const LARGE: u64 = 1 << 24;
/// The most of the kernel's own constants that are tried, as arguments and as indices.
const MAX_CONSTANTS: usize = 6;

pub(super) fn search(program: &Program) -> Option<Witness> {
    let constants = program.constants.iter().copied().filter(|constant| (2..LARGE).contains(constant));
    let constants = Vec::from_iter(constants.rev().take(MAX_CONSTANTS));
    let (mut interpreter, mut tried) = (Interpreter::new(program, FUEL), BTreeSet::new());
    let mut checker = Interpreter::new(program, 4 * FUEL);
    for number in 0..TRIES {
        let (mut launch, block, size) = choose(program, &constants, number);
        if !tried.insert((launch.inputs.clone(), launch.data, block)) {
            continue;
        }
        let few = threads_to_try(program, constants.iter().chain([&size]).copied());
        if run_block(program, &mut interpreter, &mut launch, block, &few).is_some()
            && passes_checks(program, &mut checker, &mut launch, block, &few)
        {
            let all = Vec::from_iter(0..program.threads());
            interpreter.fuel += FUEL;
            // If there is no fuel to see that no other thread panics, the few must do.
            let witness = run_block(program, &mut interpreter, &mut launch, block, &all);
            if witness.is_some() || interpreter.fuel == 0 {
                return witness
                    .or_else(|| run_block(program, &mut Interpreter::new(program, FUEL), &mut launch, block, &few));
            }
            interpreter.fuel = interpreter.fuel.saturating_sub(FUEL);
        }
        if interpreter.fuel == 0 {
            break;
        }
    }
    None
}

/// The launch, a block of it, and the size that most of its arguments have. At first, all of them do.
fn choose(program: &Program, constants: &[u64], number: usize) -> (Launch, [u64; 3], u64) {
    let pick = |purpose: usize, choices: &[u64]| {
        choices[(FxBuildHasher.hash_one((number, purpose)) >> 8) as usize % choices.len()]
    };
    let near = constants.iter().flat_map(|&constant| [constant - 1, constant, constant + 1]);
    let sizes = Vec::from_iter(SIZES.into_iter().chain(near).chain([program.threads()]));
    let is_plain = number < 2 * SIZES.len();
    let size = if is_plain { SIZES[number / 2] } else { pick(0, &sizes) };
    let block: [u64; 3] = std::array::from_fn(|axis| match program.block[axis] {
        _ if !program.reads_block_index(axis) => 0,
        length if is_plain => [0, size / length][number % 2],
        length => pick(1 + axis, &[0, 1, 2, size / length, size / length, size.min(1000)]),
    });
    let value = |(index, &input): (usize, &Input)| {
        let value = if is_plain { size } else { pick(8 + 2 * index, &[size, pick(9 + 2 * index, &sizes)]) };
        match input {
            Input::GridSize(axis) => block[axis] + if is_plain { 1 } else { pick(4 + axis, &[1, 1, 2, 3]) },
            Input::Parameter { is_pair: true, .. } => value << 32 | if is_plain { size } else { pick(7, &sizes) },
            // It may be a `bool`, or a small enum.
            Input::Parameter { bits: ..=8, .. } | Input::Field { bits: ..=8, .. } if size > 3 => {
                pick(8 + 2 * index, &[0, 1])
            }
            Input::Parameter { bits, .. } | Input::Field { bits, .. } => truncate(value, bits),
        }
    };
    let inputs = program.inputs.iter().enumerate().map(value).collect();
    (Launch { inputs, data: [1, 3, 0][number % 3] }, block, size)
}

/// The edges of the block and of its first warps, and the threads around each of `marks`, with their warps' edges.
fn threads_to_try(program: &Program, marks: impl Iterator<Item = u64>) -> Vec<u64> {
    let (count, warp) = (program.threads(), u64::from(WARP_SIZE));
    let marks = marks.map(|mark| mark % count).chain([1, warp, program.block[0], count - 1]);
    let threads = marks.flat_map(|mark| [mark / warp * warp, mark, mark / warp * warp + warp - 1]);
    BTreeSet::from_iter(threads.filter(|&thread| thread < count)).into_iter().collect()
}

/// Whether no thread is found to panic on the paths that an arrival does not depend on.
fn passes_checks(
    program: &Program,
    interpreter: &mut Interpreter,
    launch: &mut Launch,
    block: [u64; 3],
    threads: &[u64],
) -> bool {
    // Often the grid's first thread checks the arguments for all.
    let threads = threads.iter().map(|&index| Thread { block, index });
    [Thread { block: [0; 3], index: 0 }].into_iter().chain(threads).all(|thread| {
        loop {
            let Err(Stop::Panic(node)) = interpreter.trace(launch, thread, Follow::All) else { return true };
            if !enlarge_limit(program, launch, node) {
                return false;
            }
        }
    })
}

/// A launch in which a thread panics is no witness.
fn run_block(
    program: &Program,
    interpreter: &mut Interpreter,
    launch: &mut Launch,
    block: [u64; 3],
    threads: &[u64],
) -> Option<Witness> {
    // For the grid's barrier, a thread of another block.
    let elsewhere = (block != [0; 3] && program.syncs_grid()).then_some(Thread { block: [0; 3], index: 0 });
    let threads = elsewhere.into_iter().chain(threads.iter().map(|&index| Thread { block, index }));
    loop {
        let trace = |thread| Ok(Trace::new(thread, interpreter.trace(launch, thread, Follow::Live)?));
        match threads.clone().map(trace).collect::<Result<Vec<_>, _>>() {
            Ok(traces) => return witness::find(program, launch, &traces),
            Err(Stop::Panic(node)) if enlarge_limit(program, launch, node) => {}
            Err(_) => return None,
        }
    }
}

/// Says whether the check that ends `node` is a bounds check whose limit could still grow.
fn enlarge_limit(program: &Program, launch: &mut Launch, node: usize) -> bool {
    let can_grow = |input: Input| {
        matches!(input, Input::Parameter { bits: 32.., is_pair: false, .. } | Input::Field { bits: 32.., .. })
    };
    let limit = program.nodes[node]
        .limits
        .iter()
        .find(|&&limit| can_grow(program.inputs[limit]) && launch.inputs[limit] < LARGE);
    limit.inspect(|&&limit| launch.inputs[limit] = LARGE).is_some()
}
