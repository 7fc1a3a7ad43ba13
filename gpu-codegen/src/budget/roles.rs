//! Whether the block can give a `Pipeline`'s roles their threads and registers. Otherwise it would panic or hang.

use super::violation::{Cause, Violation, count};
use super::{Key, Subject, registers};
use gpu_abi::descriptor::Operation;

const WARPGROUP: u32 = 128;
/// Registers are allocated in multiples of this.
const UNIT: u32 = 8;

pub(super) fn check(kernel: &Subject) -> Option<Violation> {
    let notes = kernel.image.ptx.lines().filter_map(|line| line.trim().strip_prefix(Operation::PIPELINE_NOTE));
    let mut splits = notes.filter_map(|note| note.split_once(' '));
    splits.find_map(|(producer, consumer)| check_one(kernel, producer.parse().ok()?, consumer.parse().ok()?))
}

/// Both counts of registers are zero if the roles keep what they start with.
fn check_one(kernel: &Subject, producer: u32, consumer: u32) -> Option<Violation> {
    let (Subject { name, arch, .. }, threads) = (kernel, kernel.resources.threads);
    let warpgroups = threads / WARPGROUP;
    if warpgroups < 2 || !threads.is_multiple_of(WARPGROUP) {
        let headline = format!("kernel `{name}` runs a `Pipeline` in a block of {}", count(threads, "thread"));
        let help = format!("give it {WARPGROUP} threads for the producer, and {WARPGROUP} for each consumer");
        return Some(Violation::new(Cause::BlockSize, Key::Block, *arch, headline).help(help));
    }
    let (consumers, start) = (warpgroups - 1, registers::at_entry(kernel) / UNIT * UNIT);
    let most = (start * warpgroups).saturating_sub(producer) / consumers / UNIT * UNIT;
    (consumer > most).then(|| {
        let headline = format!(
            "kernel `{name}` has a `Pipeline` whose consumers would wait for ever for {consumer} registers per thread"
        );
        Violation::new(Cause::Registers, Key::Block, *arch, headline)
            .note(format!("its {warpgroups} warpgroups start with {start} each, and the producer keeps {producer}"))
            .help(format!("{} can have at most {most}", count(consumers, "consumer")))
    })
}
