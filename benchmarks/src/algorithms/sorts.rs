//! The sorts.

use super::{Data, cub};
use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::Result;
use warploom::Span;
use warploom_algorithms::Sort;

/// Independent keys of one or two words.
#[derive(Clone, Copy)]
struct Keys {
    len: usize,
    words: u32,
    data: Data,
}

/// What a race sorts in place, as words.
#[derive(Clone, Copy)]
enum Layout {
    Keys,
    /// The keys, and then for each a hash of it.
    Pairs,
}

impl Keys {
    fn new(bench: &Bench, bits: u32, words: u32, data: Data) -> Keys {
        Keys { len: bench.size(30_001, 1 << bits), words, data }
    }

    /// In a skewed key, each bit is set once in eight times.
    fn at(self, index: usize) -> u64 {
        let random = |seed: u32| u64::from(Random::new(seed).word(index));
        let word = |seed| {
            if self.data == Data::Skewed { random(seed) & random(seed + 1) & random(seed + 2) } else { random(seed) }
        };
        if self.words == 2 { word(4) << 32 | word(1) } else { word(1) }
    }

    /// The key of each rank. Sixteen threads each sort a share, and a search over the keys' bits joins those.
    fn sorted(self) -> impl Fn(usize) -> u64 + Sync {
        let shares = in_parallel(16, |share| {
            let mut keys = Vec::from_iter((share..self.len).step_by(16).map(|i| self.at(i)));
            keys.sort_unstable();
            keys
        });
        move |rank| {
            let below = |limit: u64| shares.iter().map(|keys| keys.partition_point(|&key| key < limit)).sum::<usize>();
            (0..32 * self.words)
                .rev()
                .fold(0, |key, bit| if below(key | 1 << bit) <= rank { key | 1 << bit } else { key })
        }
    }

    /// The data's word at `index`, if `key` gives its keys.
    fn word(self, layout: Layout, index: usize, key: impl Fn(usize) -> u64) -> u32 {
        match layout {
            Layout::Pairs if index >= self.len => Random::new(9).word(key(index - self.len) as usize),
            _ if self.words == 2 => (key(index / 2) >> (index % 2 * 32)) as u32,
            _ => key(index) as u32,
        }
    }

    fn race(
        self,
        bench: &Bench,
        layout: Layout,
        rival: &'static str,
        sort: &dyn Fn(&mut Span<u32>) -> warploom::Result<()>,
    ) -> Result<Outcome> {
        let (what, len) = match layout {
            Layout::Keys => (format!("u{}", 32 * self.words), self.len * self.words as usize),
            Layout::Pairs => ("u32 pairs".into(), 2 * self.len),
        };
        let input = bench.input(len, move |i| self.word(layout, i, |at| self.at(at)))?;
        let (other, sorted) = (bench.stream.unzeroed::<u32>(len)?, self.sorted());
        bench
            .race(format!("{} {what}", Count(self.len)), Work::Keys(self.len), len)
            .updating(&input)
            .ours(None, |data| Ok(sort(data)?))
            .library("CUB", cub::entrant(bench, rival, &[other.address()], [self.len, 0]))
            .run(Tolerance::EXACT, |i| self.word(layout, i, &sorted).into())
    }
}

pub(super) fn keys<const BITS: u32>(bench: &Bench, data: Data) -> Result<Outcome> {
    Keys::new(bench, BITS, 1, data).race(bench, Layout::Keys, "sort_u32", &|keys| keys.sort_on(&bench.stream))
}

pub(super) fn wide_keys(bench: &Bench, data: Data) -> Result<Outcome> {
    let sort = |words: &mut Span<u32>| words.cast_mut::<u64>()?.sort_on(&bench.stream);
    Keys::new(bench, 28, 2, data).race(bench, Layout::Keys, "sort_u64", &sort)
}

pub(super) fn pairs(bench: &Bench, data: Data) -> Result<Outcome> {
    Keys::new(bench, 28, 1, data).race(bench, Layout::Pairs, "sort_pairs", &|both| {
        let (keys, values) = both.split_at_mut(both.len() / 2);
        keys.sort_pairs_on(&bench.stream, values)
    })
}

pub(super) fn merge(bench: &Bench, data: Data) -> Result<Outcome> {
    let sort = |keys: &mut Span<u32>| keys.sort_by_on(&bench.stream, u32::cmp);
    Keys::new(bench, 28, 1, data).race(bench, Layout::Keys, "merge_sort", &sort)
}
