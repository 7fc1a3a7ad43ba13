//! The devices and streams that calls have used. They stay open until the process ends.

use crate::Tensor;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use warploom::dlpack::Location;
use warploom::interop::cudarc::driver::{result::ctx, sys::CUcontext};
use warploom::{Device, Error, Result, Stream};

struct Opened {
    device: Device,
    /// By handle.
    streams: HashMap<usize, &'static Arc<Stream>>,
}

fn opened() -> MutexGuard<'static, HashMap<Location, Opened>> {
    static OPENED: LazyLock<Mutex<HashMap<Location, Opened>>> = LazyLock::new(Mutex::default);
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The one on which `tensor` is ready.
pub(crate) fn stream_of(tensor: &Tensor) -> Result<&'static Arc<Stream>> {
    thread_local! {
        static LAST: Cell<Option<(Location, usize, &'static Arc<Stream>)>> = const { Cell::new(None) };
    }
    match LAST.get() {
        Some((location, handle, stream)) if (location, handle) == (tensor.location(), tensor.stream) => Ok(stream),
        _ => find_or_open(tensor).inspect(|&stream| LAST.set(Some((tensor.location(), tensor.stream, stream)))),
    }
}

fn find_or_open(tensor: &Tensor) -> Result<&'static Arc<Stream>> {
    let (mut all, location) = (opened(), tensor.location());
    if let Some(stream) = all.get(&location).and_then(|opened| opened.streams.get(&tensor.stream)) {
        return Ok(stream);
    }
    let device = match (all.get(&location), location) {
        (Some(opened), _) => opened.device.clone(),
        (None, Location::Cpu) => Device::simulator()?,
        (None, Location::Cuda(ordinal)) => Device::cuda(ordinal)?,
        (None, _) => return Err(Error::invalid_input(format_args!("Warploom cannot run on {location}"))),
    };
    let stream = if device.is_simulator() {
        device.stream()
    } else {
        // SAFETY: the handle is a library's current stream. PyTorch's last as long as the process, and the manual asks
        // that of any other.
        unsafe { device.stream_from_raw(tensor.stream as _) }
    };
    let stream = Box::leak(Box::new(Arc::new(stream?)));
    all.entry(location).or_insert(Opened { device, streams: HashMap::new() }).streams.insert(tensor.stream, stream);
    Ok(stream)
}

/// Returns all that has gone wrong, as there may be no later call.
pub(crate) fn check() -> Vec<Error> {
    let devices = Vec::from_iter(opened().iter().map(|(&location, opened)| (location, opened.device.clone())));
    let mut errors = Vec::new();
    for (location, device) in devices {
        let _restored = CurrentContext::save(location);
        // A graph may be replayed on a stream that we have never seen. If this fails, the next calls say why.
        wait_for_gpu(device.default_stream());
        errors.extend([device.poll(), device.sync()].into_iter().filter_map(Result::err));
    }
    errors
}

/// For all work on it, of any library. Returns false if that may go on.
pub(crate) fn wait_for_gpu(stream: &Stream) -> bool {
    !stream.to_cudarc().is_ok_and(|stream| stream.context().synchronize().is_err())
}

/// Warploom makes its GPU the thread's current one, which is where PyTorch would then put new tensors.
pub(crate) struct CurrentContext(CUcontext);

impl CurrentContext {
    pub(crate) fn save(location: Location) -> Option<Self> {
        static HAS_SEVERAL: LazyLock<bool> = LazyLock::new(|| Device::cuda_count() > 1);
        let current = (location != Location::Cpu && *HAS_SEVERAL).then(ctx::get_current)?.ok()?;
        Some(Self(current.unwrap_or_default()))
    }
}

impl Drop for CurrentContext {
    fn drop(&mut self) {
        // SAFETY: it was current a moment ago, or is null. This fails only if its owner has destroyed it since.
        let _ = unsafe { ctx::set_current(self.0) };
    }
}
