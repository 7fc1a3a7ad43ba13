//! The failures that have yet to be reported to each thread, and the stream position of each.

use std::collections::BTreeMap;

use crate::engine::history::{Point, StreamId};
use crate::engine::host_thread::HostThread;
use crate::engine::taint::FailureId;

/// A thread's work failed or read tainted memory, on a stream or before something that the stream waited for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Notice {
    /// `None` if only a sync of the whole device can still report it.
    pub(super) stream: Option<StreamId>,
    /// `None` if the thread can make no more calls.
    pub(super) thread: Option<HostThread>,
    pub(super) failure: FailureId,
}

/// Each with the first step of its stream that it holds for.
#[derive(Default)]
pub(super) struct Notices(BTreeMap<Notice, u64>);

impl Notices {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn add(&mut self, notice: Notice, step: u64) {
        self.0.entry(notice).and_modify(|first| *first = step.min(*first)).or_insert(step);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Notice, u64)> {
        self.0.iter().map(|(notice, step)| (*notice, *step))
    }

    /// Those on the stream of `point`, up to there.
    pub(super) fn up_to(&self, point: Point) -> impl Iterator<Item = Notice> {
        let stream = Some(point.stream);
        let from_stream = self.0.range(Notice { stream, thread: None, failure: FailureId(0) }..);
        let on_stream = from_stream.take_while(move |(notice, _)| notice.stream == stream);
        on_stream.filter(move |(_, step)| **step <= point.step).map(|(notice, _)| *notice)
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&Notice) -> bool) {
        self.0.retain(|notice, _| keep(notice));
    }
}
