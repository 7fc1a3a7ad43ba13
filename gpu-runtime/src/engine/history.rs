//! The uses of one allocation that later work may have to wait for.

use std::ops::Range;

/// A stream's index in its device's tables. A dropped stream's id is reused for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StreamId(pub(super) usize);

impl StreamId {
    pub(crate) const DEFAULT: StreamId = StreamId(0);
}

/// A position in a stream: the end of its `step`th command, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub(super) stream: StreamId,
    pub(super) step: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    Write,
}

/// Identifies one allocation's history. It is valid on one device only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HistoryId(pub(super) usize);

/// Some bytes of one allocation, and what an operation does to them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub(crate) history: HistoryId,
    pub(crate) bytes: Range<usize>,
    pub(crate) mode: Mode,
}

impl Access {
    pub(crate) fn whole(history: HistoryId, mode: Mode) -> Self {
        Self { history, bytes: 0..usize::MAX, mode }
    }

    pub(super) fn conflicts_with(&self, other: &Access) -> bool {
        self.history == other.history && self.conflicts_with_use(&other.bytes, other.mode)
    }

    fn conflicts_with_use(&self, bytes: &Range<usize>, mode: Mode) -> bool {
        self.mode.max(mode) == Mode::Write && bytes.start.max(self.bytes.start) < bytes.end.min(self.bytes.end)
    }
}

/// The maximum number of reads, and of writes, that are tracked separately per stream.
const MAX_USES: usize = 32;

#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    uses: Vec<Use>,
    pub(super) owner: Owner,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Owner {
    #[default]
    Us,
    /// It keeps the memory alive for its own graphs.
    AnotherLibrary,
    /// The same, and it lent the memory during a capture of that stream, so that it is ready only in that graph.
    Capture(StreamId),
}

struct Use {
    bytes: Range<usize>,
    mode: Mode,
    at: Point,
}

impl History {
    /// The uses that must end before `access` starts.
    pub(super) fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        self.uses.iter().filter(|used| access.conflicts_with_use(&used.bytes, used.mode)).map(|used| used.at)
    }

    /// Adds a use that was ordered after its conflicts, and forgets those that are finished or that it subsumes.
    /// `finished` gives a stream's last step that is known to have finished.
    #[inline]
    pub(super) fn add(&mut self, access: &Access, at: Point, finished: impl Fn(StreamId) -> u64) {
        match self.uses.last_mut() {
            // A loop that launches on the same memory over and over.
            Some(last) if last.mode == access.mode && last.at.stream == at.stream && last.bytes == access.bytes => {
                last.at = at;
            }
            _ => self.add_distinct(access, at, finished),
        }
    }

    #[inline(never)]
    fn add_distinct(&mut self, access: &Access, at: Point, finished: impl Fn(StreamId) -> u64) {
        let Access { ref bytes, mode, .. } = *access;
        if bytes.is_empty() {
            return;
        }
        let is_same_kind = |used: &Use| used.mode == mode && used.at.stream == at.stream;
        // Launches with new sizes use nested ranges. A use that includes this one has already removed all that this one
        // subsumes before it, so the search can stop there. Finished uses then stay until the list is full.
        while self.uses.pop_if(|last| is_same_kind(last) && includes(bytes, &last.bytes)).is_some() {}
        let is_nested = self.uses.last().is_none_or(|last| is_same_kind(last) && includes(&last.bytes, bytes));
        if !is_nested {
            return self.add_anywhere(access, at, finished);
        }
        if self.uses.len() >= MAX_USES {
            // Shrinking sizes keep the list full. Merging its two oldest uses leaves the range of the first.
            let (first, second) = (&self.uses[0], &self.uses[1]);
            let can_merge = is_same_kind(first) && is_same_kind(second) && includes(&first.bytes, &second.bytes);
            if !can_merge || first.at.step <= finished(at.stream) {
                return self.add_anywhere(access, at, finished);
            }
            self.uses[0].at = self.uses.remove(1).at;
        }
        self.uses.push(Use { bytes: bytes.clone(), mode, at });
    }

    #[inline(never)]
    fn add_anywhere(&mut self, access: &Access, at: Point, finished: impl Fn(StreamId) -> u64) {
        let Access { ref bytes, mode, .. } = *access;
        let is_same_kind = |used: &Use| used.mode == mode && used.at.stream == at.stream;
        let (finished_here, mut kept) = (finished(at.stream), 0);
        // `retain` would make a call for each use.
        for index in 0..self.uses.len() {
            let used = &self.uses[index];
            let done = if used.at.stream == at.stream { finished_here } else { finished(used.at.stream) };
            if !(used.at.step <= done || includes(bytes, &used.bytes) && (mode == Mode::Write || is_same_kind(used))) {
                if kept < index {
                    self.uses.swap(kept, index);
                }
                kept += 1;
            }
        }
        self.uses.truncate(kept);
        self.uses.push(Use { bytes: bytes.clone(), mode, at });
        if self.uses.len() <= MAX_USES {
            return;
        }

        // Merging the two oldest bounds the list. At worst, work on the gap between them waits for old work.
        let mut indices = self.uses.iter().enumerate().filter(|(_, used)| is_same_kind(used)).map(|(index, _)| index);
        if let (Some(first), Some(second), true) = (indices.next(), indices.next(), indices.count() + 2 > MAX_USES) {
            let older = self.uses.remove(first).bytes;
            let newer = &mut self.uses[second - 1].bytes;
            *newer = newer.start.min(older.start)..newer.end.max(older.end);
        }
    }

    pub(super) fn clear(&mut self) {
        self.uses.clear();
        self.owner = Owner::Us;
    }
}

fn includes(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uses(history: &History) -> Vec<(Range<usize>, Mode, Point)> {
        history.uses.iter().map(|used| (used.bytes.clone(), used.mode, used.at)).collect()
    }

    #[test]
    fn shrinking_uses_are_merged_as_any_others() {
        let (mut quick, mut plain) = (History::default(), History::default());
        for step in 1..200 {
            let access = Access { history: HistoryId(0), bytes: step / 2..1000 - step, mode: Mode::Write };
            let at = Point { stream: StreamId::DEFAULT, step: step as u64 };
            let finished = |_| if step < 100 { 0 } else { 90 };
            quick.add_distinct(&access, at, finished);
            plain.add_anywhere(&access, at, finished);
            assert_eq!(uses(&quick), uses(&plain));
        }
    }

    #[test]
    fn stopping_at_an_including_use_leaves_the_same_uses() {
        let mut seed = 1u64;
        let mut below = |end: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % end
        };
        for _ in 0..2000 {
            let (mut quick, mut plain) = (History::default(), History::default());
            for step in 1..=MAX_USES as u64 {
                let (start, mode) = (below(4) / 3 * below(8), [Mode::Read, Mode::Write][below(8) / 5]);
                let access = Access { history: HistoryId(0), bytes: start..start + 1 + below(9), mode };
                let at = Point { stream: StreamId(below(6) / 5), step };
                quick.add_distinct(&access, at, |_| 0);
                plain.add_anywhere(&access, at, |_| 0);
                assert_eq!(uses(&quick), uses(&plain));
            }
        }
    }
}
