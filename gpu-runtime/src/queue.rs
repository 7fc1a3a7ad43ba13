//! Where work can be sent.

use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::allocation::{Allocation, Region};
use crate::backend::Transfer;
use crate::capture::Capture;
use crate::engine::{Engine, StreamId};
use crate::error::{Error, Result};
use crate::trial::Trial;

/// What takes launches, copies and writes to constants: a [`Device`](crate::Device), a [`Stream`](crate::Stream)
/// or a graph's [`Capture`].
///
/// A device stands for its default stream. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Device`, a `Stream` or a graph's `Capture`")]
pub trait Queue {
    #[doc(hidden)]
    fn target(&self) -> Target<'_>;
}

/// No other crate can name this, which seals [`Queue`].
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub(crate) engine: &'a Arc<Engine>,
    pub(crate) sink: Sink<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Sink<'a> {
    Stream(StreamId),
    Capture(&'a Capture),
    Trial(&'a Trial<'a>),
}

impl Queue for Capture {
    fn target(&self) -> Target<'_> {
        Target { engine: self.engine(), sink: Sink::Capture(self) }
    }
}

impl Queue for Trial<'_> {
    fn target(&self) -> Target<'_> {
        Target { engine: self.engine, sink: Sink::Trial(self) }
    }
}

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<Q: Queue + ?Sized> Queue for $pointer {
            fn target(&self) -> Target<'_> {
                (**self).target()
            }
        }
    )*};
}

through_pointers!(&Q, &mut Q, Box<Q>, Rc<Q>, Arc<Q>);

impl<'a> Target<'a> {
    /// The default stream of an allocation's device.
    pub(crate) fn default_of(allocation: &'a Allocation) -> Self {
        Self { engine: &allocation.engine, sink: Sink::Stream(StreamId::DEFAULT) }
    }

    #[inline]
    pub(crate) fn check_owns(self, regions: &[Region<'_>]) -> Result<()> {
        match regions.iter().find(|region| !Arc::ptr_eq(&region.allocation.engine, self.engine)) {
            None => Ok(()),
            Some(region) => Err(wrong_device_error("a buffer or texture", &region.allocation.engine)),
        }
    }

    /// Queues `transfers`, after copying `host_bytes`'s bytes from the host to its address. Does nothing if the regions
    /// are empty.
    pub(crate) fn transfer(
        self,
        regions: &[Region<'_>],
        host_bytes: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        self.check_owns(regions)?;
        if regions.iter().all(|region| region.access.bytes.is_empty()) {
            return Ok(());
        }
        match self.sink {
            Sink::Stream(stream) => {
                let accesses: SmallVec<[_; 2]> = regions.iter().map(|region| region.access.clone()).collect();
                self.engine.transfer(stream, &accesses, host_bytes, transfers)
            }
            Sink::Capture(capture) => capture.transfer(regions, host_bytes, transfers),
            Sink::Trial(trial) if trial.is_rehearsal() => Ok(()),
            Sink::Trial(trial) => {
                trial.save(regions)?;
                Self { sink: Sink::Stream(trial.stream), ..self }.transfer(regions, host_bytes, transfers)
            }
        }
    }
}

#[cold]
pub(crate) fn wrong_device_error(what: &str, owner: &Engine) -> Error {
    Error::invalid(format!(
        "{what} belongs to another device ({}); each `Device` that is opened is separate, and its clones are not",
        owner.backend.properties().name
    ))
}
