//! Streams, and the events that time and join them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use crate::allocation::{Allocation, size_of_array};
use crate::buffer::Buffer;
use crate::engine::{Engine, RecordedEvent, StreamId};
use crate::error::Result;
use crate::queue::{Queue, Sink, Target, wrong_device_error};

/// A queue of work that runs in order, and may overlap the work of other streams.
///
/// Streams need no joining by hand: work that uses the same memory as earlier work waits for it, wherever that runs.
/// Dropping a stream neither waits for its work nor cancels it.
///
/// ```
/// # let gpu = gpu_runtime::Device::open()?;
/// let (first, second) = (gpu.stream()?, gpu.stream()?);
/// let (mut a, mut b) = (first.zeros::<u32>(4)?, second.zeros::<u32>(4)?);
/// a.fill_on(&first, 7)?;
/// b.copy_from_on(&second, &a)?;
/// assert_eq!(b.to_vec()?, [7; 4]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Stream {
    pub(crate) engine: Arc<Engine>,
    pub(crate) id: StreamId,
}

impl Stream {
    /// Makes a buffer of `len` elements, and queues zeroing it. Any stream of the device may use it.
    pub fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, Some(0))
    }

    /// Makes a buffer of `len` elements with arbitrary values, for a kernel or a copy to overwrite.
    ///
    /// It saves a pass over the memory, which may still hold what this process kept there. The simulator sets every
    /// bit, so that a float which nothing wrote is a NaN.
    pub fn unzeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::unzeroed_on(self, len)
    }

    /// Unless its bytes make valid elements, the caller must overwrite the buffer or drop it.
    pub(crate) fn allocate<T>(&self, len: usize, byte: Option<u8>) -> Result<Buffer<T>> {
        Ok(Buffer::new(Allocation::on_stream(&self.engine, self.id, size_of_array::<T>(len)?, byte)?, len))
    }

    /// Waits for the stream's work, and so for what that depends on.
    ///
    /// Its errors are those of [`Device::sync`](crate::Device::sync), for that work. A thread that has queued nothing
    /// on the stream also gets any that no call has returned yet.
    pub fn sync(&self) -> Result<()> {
        self.engine.sync_stream(self.id)
    }

    /// Marks the end of the work that has been queued so far.
    pub fn record(&self) -> Result<Event> {
        Event::record(&self.engine, self.id)
    }

    /// Holds the stream's later work until `event`, for an order that shared memory does not already give.
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.check_device(&self.engine)?;
        self.engine.wait_event(self.id, &event.event)
    }

    /// Waits for what `work` queues on this stream, and gives the time that it took by the device's clock.
    ///
    /// A kernel's first launch also loads it, so preload it first. The simulator gives its own running time.
    ///
    /// ```
    /// # let gpu = gpu_runtime::Device::open()?;
    /// let stream = gpu.stream()?;
    /// let mut buffer = stream.zeros::<f32>(1 << 16)?;
    /// let time = stream.time(|| buffer.fill_on(&stream, 1.0))?;
    /// assert!(!time.is_zero());
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        self.record()?.since(&start)
    }
}

impl<T: Pod> Buffer<T> {
    /// [`Stream::unzeroed`] on any queue, such as for an algorithm's temporary memory.
    ///
    /// For a graph's [`Capture`](crate::Capture), it is allocated at once, and every replay uses the same memory.
    pub fn unzeroed_on(queue: &impl Queue, len: usize) -> Result<Self> {
        let Target { engine, sink } = queue.target();
        let stream = match sink {
            Sink::Stream(stream) => stream,
            Sink::Trial(trial) => trial.stream,
            Sink::Capture(_) => StreamId::DEFAULT,
        };
        let byte = engine.backend.properties().ordinal.is_none().then_some(u8::MAX);
        let allocation = Allocation::on_stream(engine, stream, size_of_array::<T>(len)?, byte)?;
        if let Sink::Trial(trial) = sink {
            trial.note_temporary(&allocation);
        }
        Ok(Buffer::new(allocation, len))
    }
}

impl Queue for Stream {
    #[inline]
    fn target(&self) -> Target<'_> {
        Target { engine: &self.engine, sink: Sink::Stream(self.id) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.id != StreamId::DEFAULT {
            self.engine.lock().retire_stream(self.id);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.engine.backend.properties())
    }
}

/// A point in a stream's work, from [`Stream::record`].
pub struct Event {
    engine: Arc<Engine>,
    event: Arc<RecordedEvent>,
}

impl Event {
    pub(crate) fn record(engine: &Arc<Engine>, stream: StreamId) -> Result<Event> {
        Ok(Event { engine: engine.clone(), event: engine.record(stream)? })
    }

    /// Waits for the work before the event. Its errors are those of [`Stream::sync`].
    pub fn sync(&self) -> Result<()> {
        self.engine.sync_events(std::slice::from_ref(&*self.event))
    }

    /// Waits for both events, and gives the time from `start` to this one. Zero if this one came first.
    pub fn since(&self, start: &Event) -> Result<Duration> {
        start.check_device(&self.engine)?;
        self.engine.sync_events(&[RecordedEvent::clone(&start.event), RecordedEvent::clone(&self.event)])?;
        self.engine.backend.elapsed(start.event.handle, self.event.handle)
    }

    fn check_device(&self, engine: &Arc<Engine>) -> Result<()> {
        if Arc::ptr_eq(&self.engine, engine) { Ok(()) } else { Err(wrong_device_error("the event", &self.engine)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.engine.backend.destroy_event(self.event.handle);
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.engine.backend.properties())
    }
}
