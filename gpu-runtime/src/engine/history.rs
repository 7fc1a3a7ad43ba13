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

/// Oldest first.
#[derive(Default)]
pub(super) struct History(Vec<Use>);

struct Use {
    bytes: Range<usize>,
    mode: Mode,
    at: Point,
}

impl History {
    /// The uses that must end before `access` starts.
    pub(super) fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        self.0.iter().filter(|used| access.conflicts_with_use(&used.bytes, used.mode)).map(|used| used.at)
    }

    /// Adds a use that was ordered after its conflicts, and forgets those that are finished or that it subsumes.
    #[inline]
    pub(super) fn add(&mut self, access: &Access, at: Point, is_finished: impl Fn(Point) -> bool) {
        match self.0.last_mut() {
            // A loop that launches on the same memory over and over.
            Some(last) if last.mode == access.mode && last.at.stream == at.stream && last.bytes == access.bytes => {
                last.at = at;
            }
            _ => self.add_distinct(access, at, is_finished),
        }
    }

    #[inline(never)]
    fn add_distinct(&mut self, access: &Access, at: Point, is_finished: impl Fn(Point) -> bool) {
        let Access { ref bytes, mode, .. } = *access;
        if bytes.is_empty() {
            return;
        }
        let is_same_kind = |used: &Use| used.mode == mode && used.at.stream == at.stream;
        self.0.retain(|used| {
            let covered = bytes.start <= used.bytes.start && used.bytes.end <= bytes.end;
            !(is_finished(used.at) || covered && (mode == Mode::Write || is_same_kind(used)))
        });
        self.0.push(Use { bytes: bytes.clone(), mode, at });

        // Merging the two oldest bounds the list. At worst, work on the gap between them waits for old work.
        let mut indices = self.0.iter().enumerate().filter(|(_, used)| is_same_kind(used)).map(|(index, _)| index);
        if let (Some(first), Some(second), true) = (indices.next(), indices.next(), indices.count() + 2 > MAX_USES) {
            let older = self.0.remove(first).bytes;
            let newer = &mut self.0[second - 1].bytes;
            *newer = newer.start.min(older.start)..newer.end.max(older.end);
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
