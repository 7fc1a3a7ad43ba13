//! Recording work for a graph, and keeping its memory alive.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::allocation::{Allocation, KeepAlive, Region, Storage};
use crate::backend::Transfer;
use crate::engine::{Effect, Engine, Mode, Recording, StreamId};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::kernel::{DecodedKernel, Parameters};
use crate::sync::lock;

/// A [`Queue`](crate::Queue) that records work for a [`Graph`](crate::Graph) and runs none of it.
/// [`Device::capture`](crate::Device::capture) lends one.
pub struct Capture {
    engine: Arc<Engine>,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    recording: Recording,
    /// By locator.
    held: HashMap<usize, KeepAlive>,
}

impl Contents {
    /// Records one operation, and keeps its memory alive.
    fn hold(&mut self, effect: Effect, regions: &[Region<'_>]) {
        for Region { allocation, .. } in regions {
            self.held.entry(allocation.locator()).or_insert_with(|| KeepAlive::by_graph(allocation));
        }
        self.recording.add_operation(effect, regions.iter().map(|region| region.access.clone()).collect());
    }

    /// Puts bytes on the device for the graph to copy from, and gives their address.
    fn stage(&mut self, engine: &Arc<Engine>, bytes: &[u8]) -> Result<u64> {
        let staged = Allocation::uploaded(engine, crate::bytes::of(bytes))?;
        self.hold(Effect::Overwrite, &[staged.whole(Mode::Read)]);
        Ok(staged.address)
    }
}

impl Capture {
    pub(crate) fn new(engine: Arc<Engine>) -> Self {
        Self { engine, contents: Mutex::default() }
    }

    /// Ends the capture. It can then be replayed.
    pub(crate) fn finish(&self) {
        lock(&self.contents).recording.finish();
    }

    pub(crate) fn replay(&self, stream: StreamId) -> Result<()> {
        let Contents { recording, held } = &mut *lock(&self.contents);
        self.engine.replay(stream, recording, || {
            if held.values().any(|held| held.allocation.is_lent()) {
                return Err(Error::invalid(
                    "the graph uses memory that is lent to cudarc; drop the loan before the replay",
                ));
            }
            Ok(())
        })
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    pub(crate) fn transfer(
        &self,
        regions: &[Region<'_>],
        host_bytes: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        check_can_hold(regions)?;
        let mut contents = lock(&self.contents);
        if let Some((to, bytes)) = host_bytes {
            let from = contents.stage(&self.engine, bytes)?;
            contents.recording.add_transfer(Transfer::Copy { to, from, bytes: bytes.len() });
        }
        contents.hold(Effect::Overwrite, regions);
        transfers.iter().for_each(|&transfer| contents.recording.add_transfer(transfer));
        Ok(())
    }

    pub(crate) fn launch(
        &self,
        kernel: &'static DecodedKernel,
        grid: &Grid,
        parameters: &Parameters,
        regions: &[Region<'_>],
    ) -> Result<()> {
        check_can_hold(regions)?;
        self.engine.load(kernel)?;
        let mut contents = lock(&self.contents);
        self.engine.with(|state| state.record_launch(&mut contents.recording, kernel, grid, parameters))?;
        contents.hold(Effect::Compute, regions);
        Ok(())
    }

    pub(crate) fn write_constant(&self, key: u128, value: &[u8]) -> Result<()> {
        let mut contents = lock(&self.contents);
        let staged = contents.stage(&self.engine, value)?;
        contents.recording.add_constant(key, value.into(), staged);
        Ok(())
    }
}

fn check_can_hold(regions: &[Region<'_>]) -> Result<()> {
    if regions.iter().any(|region| matches!(region.allocation.storage, Storage::Borrowed)) {
        return Err(Error::invalid(
            "a graph cannot keep memory that is borrowed from cudarc alive; use `Stream::adopt`",
        ));
    }
    Ok(())
}

impl Drop for Capture {
    fn drop(&mut self) {
        lock(&self.contents).recording.destroy(&*self.engine.backend);
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Capture({})", self.engine.backend.properties())
    }
}
