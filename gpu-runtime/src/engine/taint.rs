//! Which bytes of an allocation a failed launch could have written, or later work has computed from those.

use std::ops::Range;

use smallvec::SmallVec;

/// Numbers a device's failures in the order in which they were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FailureId(pub(super) u64);

/// The failures that some bytes depend on. Sorted.
pub(super) type Causes = SmallVec<[FailureId; 4]>;

#[derive(Default)]
pub(super) struct Taint {
    /// Sorted, disjoint and not empty.
    segments: Vec<(Range<usize>, Causes)>,
    /// The newest failure that has reached the allocation, even if it has been overwritten since.
    newest: Option<FailureId>,
}

impl Taint {
    #[inline]
    pub(super) fn is_clean(&self) -> bool {
        self.segments.is_empty()
    }

    pub(super) fn newest(&self) -> Option<FailureId> {
        self.newest
    }

    /// The tainted parts of `bytes`.
    pub(super) fn within(&self, bytes: &Range<usize>) -> impl Iterator<Item = (Range<usize>, &Causes)> + use<'_> {
        let Range { start, end } = *bytes;
        let clip = move |range: &Range<usize>| range.start.max(start)..range.end.min(end);
        self.segments[self.overlapping(bytes)].iter().map(move |(range, causes)| (clip(range), causes))
    }

    fn overlapping(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.segments.partition_point(|(range, _)| range.end <= bytes.start);
        let count = self.segments[first..].partition_point(|(range, _)| range.start < bytes.end);
        first..if bytes.is_empty() { first } else { first + count }
    }

    /// Drops causes. Each range must keep one.
    pub(super) fn retain(&mut self, keep: impl Fn(FailureId) -> bool) {
        self.segments.iter_mut().for_each(|(_, causes)| causes.retain(|cause| keep(*cause)));
    }

    /// Makes `causes` all that `bytes` depend on.
    pub(super) fn set(&mut self, bytes: &Range<usize>, causes: &[FailureId]) {
        if bytes.is_empty() {
            return;
        }
        self.newest = self.newest.max(causes.last().copied());
        let indices = self.overlapping(bytes);
        let old = &self.segments[indices.clone()];
        // A loop that goes on using a buffer after a failure.
        if matches!(old, [(range, same)] if range.start <= bytes.start && bytes.end <= range.end && **same == *causes) {
            return;
        }
        let before = old.first().map(|(range, causes)| (range.start..bytes.start, causes.clone()));
        let after = old.last().map(|(range, causes)| (bytes.end..range.end, causes.clone()));
        let parts = [before, Some((bytes.clone(), Causes::from_slice(causes))), after].into_iter().flatten();
        self.segments.splice(indices, parts.filter(|(range, causes)| !range.is_empty() && !causes.is_empty()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_agree_with_a_value_for_each_byte() {
        let ranges = || (0..=5).flat_map(|start| (start..=5).map(move |end| start..end));
        for (first, second) in ranges().flat_map(|first| ranges().map(move |second| (first.clone(), second))) {
            for (third, last) in ranges().flat_map(|third| [None, Some(1), Some(3)].map(|last| (third.clone(), last))) {
                let (mut taint, mut expected) = (Taint::default(), [None; 5]);
                for (bytes, cause) in [(&first, Some(1)), (&second, Some(2)), (&third, last)] {
                    taint.set(bytes, cause.map(FailureId).as_slice());
                    expected[bytes.clone()].fill(cause.map(FailureId));
                }
                let mut found = [None; 5];
                taint.within(&first).for_each(|(bytes, causes)| found[bytes].fill(Some(causes[0])));
                assert_eq!(found[first.clone()], expected[first.clone()]);
                assert_eq!(taint.is_clean(), expected == [None; 5]);
            }
        }
    }
}
