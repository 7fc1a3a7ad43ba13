//! Work that is captured once and replayed many times.

use std::fmt;
use std::sync::Arc;

use crate::capture::Capture;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::queue::{Queue, Sink, wrong_device_error};

/// A sequence of launches, copies, fills and writes to constants that replays for about the cost of one launch.
///
/// It keeps the memory that it uses alive. A replay is ordered like any other work on that memory, so buffers and
/// constants can be written before it and read after it. Arguments passed by value are fixed at the capture.
///
/// ```
/// # let gpu = gpu_runtime::Device::open()?;
/// let (mut input, mut output) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(2)?);
/// let graph = gpu.capture(|graph| output.copy_from_on(graph, &input))?;
/// input.write(&[4, 2])?;
/// graph.replay(&gpu)?;
/// assert_eq!(output.to_vec()?, [4, 2]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Graph {
    captured: Capture,
}

impl Device {
    /// Makes a graph of the work that `record` sends to its argument. Work that it sends elsewhere runs as usual.
    pub fn capture(&self, record: impl FnOnce(&Capture) -> Result<()>) -> Result<Graph> {
        let captured = Capture::new(self.engine().clone());
        record(&captured)?;
        captured.finish();
        Ok(Graph { captured })
    }
}

impl Graph {
    /// Queues the graph's work on a device or stream. The first replay on each stream builds the graph, and is slow.
    pub fn replay(&self, queue: &impl Queue) -> Result<()> {
        let (target, engine) = (queue.target(), self.captured.engine());
        if !Arc::ptr_eq(target.engine, engine) {
            return Err(wrong_device_error("the graph", engine));
        }
        let Sink::Stream(stream) = target.sink else {
            return Err(Error::unsupported("a graph cannot be replayed into a capture; capture its work again"));
        };
        self.captured.replay(stream)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({})", self.captured.engine().backend.properties())
    }
}
