//! A vector clock over streams.

use smallvec::SmallVec;

use crate::engine::history::{Point, StreamId};

/// For each stream, the last step that comes before something. It is sparse, as most streams never synchronise with
/// each other, and sorted.
#[derive(Clone, Debug, Default)]
pub(crate) struct VectorClock(SmallVec<[Point; 4]>);

impl VectorClock {
    #[inline]
    fn find(&self, stream: StreamId) -> Result<usize, usize> {
        // Most streams have never waited for another.
        match *self.0 {
            [only] if only.stream == stream => Ok(0),
            ref points => points.binary_search_by_key(&stream, |point| point.stream),
        }
    }

    #[inline]
    pub(crate) fn step(&self, stream: StreamId) -> u64 {
        self.find(stream).map_or(0, |index| self.0[index].step)
    }

    #[inline]
    pub(crate) fn covers(&self, point: Point) -> bool {
        self.step(point.stream) >= point.step
    }

    pub(crate) fn streams(&self) -> impl Iterator<Item = StreamId> {
        self.0.iter().map(|point| point.stream)
    }

    #[inline]
    pub(super) fn include(&mut self, point: Point) {
        match self.find(point.stream) {
            Ok(index) => self.0[index].step = self.0[index].step.max(point.step),
            Err(index) => self.0.insert(index, point),
        }
    }

    pub(crate) fn merge(&mut self, other: &VectorClock) {
        other.0.iter().for_each(|&point| self.include(point));
    }

    pub(super) fn retain(&mut self, keep: impl Fn(Point) -> bool) {
        self.0.retain(|point| keep(*point));
    }
}
