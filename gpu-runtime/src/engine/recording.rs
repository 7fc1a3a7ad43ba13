//! Work that is kept to be replayed.
//!
//! A kernel's parameters name its lane's mailbox, so the driver's graph is made for each lane at its first replay there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::mailbox::Tag;
use super::{Access, Lane, Mode, State};
use crate::backend::{Backend, GraphHandle, Node, Shape, Transfer};
use crate::launch::{Decoded, KernelId, Parameters};
use crate::{Grid, Result};

#[derive(Default)]
pub(crate) struct Recording {
    steps: Vec<Step>,
    accesses: Vec<Access>,
    kernels: BTreeSet<KernelId>,
    /// The last value that it gives to each constant.
    constants: BTreeMap<u128, Written>,
    /// `None` on a device without graphs.
    graphs: Vec<(Lane, Option<GraphHandle>)>,
}

enum Step {
    Transfer(Transfer),
    Launch(KernelId, Shape, Box<Parameters>),
}

struct Written {
    value: Arc<[u8]>,
    /// A copy of the value on the device.
    staged: u64,
    /// The kernels whose modules have been given it.
    given: BTreeSet<KernelId>,
}

impl Recording {
    pub(crate) fn add_access(&mut self, access: Access) {
        self.accesses.push(access);
    }

    pub(crate) fn add_transfer(&mut self, transfer: Transfer) {
        self.steps.push(Step::Transfer(transfer));
    }

    pub(crate) fn add_constant(&mut self, key: u128, value: Arc<[u8]>, staged: u64) {
        self.constants.insert(key, Written { value, staged, given: BTreeSet::new() });
    }

    pub(crate) fn finish(&mut self) {
        self.accesses.sort_by_key(|access| (access.history, access.mode, access.bytes.start, access.bytes.end));
        self.accesses.dedup();
    }

    pub(crate) fn destroy(&mut self, backend: &dyn Backend) {
        self.graphs.drain(..).filter_map(|(_, graph)| graph).for_each(|graph| backend.destroy_graph(graph));
    }
}

impl State {
    pub(crate) fn record_launch(
        &mut self,
        recording: &mut Recording,
        kernel: &'static Decoded,
        grid: &Grid,
        parameters: &Parameters,
    ) -> Result<()> {
        let module = self.modules.load(&*self.backend, &mut self.schedule, kernel)?;
        let shape = module.admit(grid, parameters)?;
        for copy in &module.constants {
            let Some(written) = recording.constants.get_mut(&copy.key) else { continue };
            copy.check_size(&written.value)?;
            if written.given.insert(kernel.id) {
                let give = Transfer::Copy { to: copy.address, from: written.staged, bytes: written.value.len() };
                recording.steps.push(Step::Transfer(give));
                recording.accesses.extend(module.constants_access(Mode::Write));
            }
        }
        recording.accesses.extend(module.constants_access(Mode::Read));
        recording.kernels.insert(kernel.id);
        recording.steps.push(Step::Launch(kernel.id, shape, Box::new(parameters.clone())));
        Ok(())
    }

    pub(crate) fn replay(&mut self, lane: Lane, recording: &mut Recording) -> Result<()> {
        let graph = self.graph_for(lane, recording)?;
        for &kernel in &recording.kernels {
            self.modules.refresh(&*self.backend, &mut self.schedule, lane, kernel)?;
        }
        self.schedule.prepare(lane, recording.accesses.iter())?;
        recording.kernels.iter().try_for_each(|&kernel| self.expect(lane, kernel))?;

        let (stream, step) = (self.schedule.stream(lane), self.schedule.next(lane).step);
        if !recording.kernels.is_empty() {
            self.mailboxes[lane.0].expect_graph(step);
        }
        let queued = match graph {
            Some(graph) => self.backend.launch_graph(stream, graph),
            None => recording.steps.iter().try_for_each(|step| match step {
                Step::Transfer(transfer) => self.backend.transfer(stream, transfer),
                Step::Launch(kernel, shape, parameters) => self.start(lane, *kernel, *shape, parameters),
            }),
        };
        self.schedule.commit(lane, recording.accesses.iter());
        for (&key, written) in &recording.constants {
            self.modules.set_constant(key, written.value.clone());
        }
        queued
    }

    fn graph_for(&self, lane: Lane, recording: &mut Recording) -> Result<Option<GraphHandle>> {
        if let Some(&(_, graph)) = recording.graphs.iter().find(|(made_for, _)| *made_for == lane) {
            return Ok(graph);
        }
        let (mailbox, mut nodes) = (&self.mailboxes[lane.0], Vec::new());
        for step in &recording.steps {
            match *step {
                Step::Transfer(transfer) => nodes.push(Node::Transfer(transfer)),
                Step::Launch(kernel, shape, ref own) => {
                    let module = self.modules.loaded(kernel)?;
                    nodes.extend(module.image.cooperative.then(|| Node::Transfer(mailbox.reset_arrivals())));
                    let hidden = [mailbox.address, Tag::new(kernel, None).0];
                    nodes.push(Node::Launch { function: &*module.function, shape, own, hidden });
                }
            }
        }
        let graph = self.backend.create_graph(&nodes).map_err(|error| error.during("cannot build the graph"))?;
        recording.graphs.push((lane, graph));
        Ok(graph)
    }
}
