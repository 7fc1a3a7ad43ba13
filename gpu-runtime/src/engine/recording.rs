//! The operations of a captured graph, and their replay.
//!
//! A kernel's parameters name its stream's mailbox, so the driver's graph is made for each stream at its first replay
//! there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::journal::{Effect, Operations, Outcome, Work};
use super::mailbox::reset_arrivals;
use super::modules::Requirements;
use super::{Access, Engine, Mode, State, StreamId};
use crate::backend::{Backend, Function, GraphHandle, LaunchConfig, Node, Transfer};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::{DecodedKernel, KernelId, Parameters};

#[derive(Default)]
pub(crate) struct Recording {
    steps: Vec<Step>,
    /// What each call does to memory, while it is being captured.
    captured: Vec<(Effect, Box<[Access]>)>,
    /// The same, afterwards.
    operations: Operations,
    /// The accesses of all operations and modules.
    accesses: Vec<Access>,
    needs: Requirements,
    last_kernel: Option<KernelId>,
    kernels: BTreeSet<KernelId>,
    /// The last value that it writes to each constant.
    constants: BTreeMap<u128, ConstantWrite>,
    /// `None` on a device without graphs.
    graphs: Vec<(StreamId, Option<GraphHandle>)>,
}

enum Step {
    Transfer(Transfer),
    Launch(KernelId, Arc<dyn Function>, LaunchConfig, Box<Parameters>),
}

struct ConstantWrite {
    value: Arc<[u8]>,
    /// A copy of the value on the device.
    staged: u64,
    /// The kernels whose modules have been given it.
    given: BTreeSet<KernelId>,
}

impl Recording {
    pub(crate) fn add_operation(&mut self, effect: Effect, accesses: Box<[Access]>) {
        self.accesses.extend_from_slice(&accesses);
        self.captured.push((effect, accesses));
    }

    pub(crate) fn add_transfer(&mut self, transfer: Transfer) {
        self.steps.push(Step::Transfer(transfer));
    }

    pub(crate) fn add_constant(&mut self, key: u128, value: Arc<[u8]>, staged: u64) {
        self.constants.insert(key, ConstantWrite { value, staged, given: BTreeSet::new() });
    }

    pub(crate) fn finish(&mut self) {
        self.accesses.sort_by_key(|access| (access.history, access.mode, access.bytes.start, access.bytes.end));
        self.accesses.dedup();
        self.operations = std::mem::take(&mut self.captured).into();
    }

    pub(crate) fn destroy(&mut self, backend: &dyn Backend) {
        self.graphs.drain(..).filter_map(|(_, graph)| graph).for_each(|graph| backend.destroy_graph(graph));
    }
}

impl Engine {
    /// Queues a graph, if `check` allows it at that point in program order.
    pub(crate) fn replay(
        &self,
        stream: StreamId,
        recording: &mut Recording,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.ensure_print_buffer(stream, recording.needs)?;
        let graph = self.graph_for(stream, recording)?;
        let conflicts = |copy: &Access| recording.accesses.iter().any(|access| access.conflicts_with(copy));
        let mut state = self.lock_for(stream)?;
        while state.host_copies.iter().any(conflicts) {
            drop(self.await_host_copy(state));
            state = self.lock_for(stream)?;
        }
        let queued = check().and_then(|()| state.replay(stream, recording, graph));
        drop(state);
        queued.map_err(|error| self.explain(error))
    }

    /// Builds the driver's graph if need be, which allocates and so may wait.
    fn graph_for(&self, stream: StreamId, recording: &mut Recording) -> Result<Option<GraphHandle>> {
        if let Some(&(_, graph)) = recording.graphs.iter().find(|(made_for, _)| *made_for == stream) {
            return Ok(graph);
        }
        let mailbox = self.lock().streams[stream.0].mailbox.address;
        let mut nodes = Vec::new();
        for step in &recording.steps {
            match *step {
                Step::Transfer(transfer) => nodes.push(Node::Transfer(transfer)),
                Step::Launch(kernel, ref function, config, ref parameters) => {
                    nodes.extend(function.image().cooperative.then(|| Node::Transfer(reset_arrivals(mailbox))));
                    nodes.push(Node::Launch {
                        function: &**function,
                        config,
                        parameters,
                        hidden: [mailbox, kernel.tag()],
                    });
                }
            }
        }
        let graph =
            self.retry_on_oom(|| self.backend.create_graph(&nodes).map_err(|it| it.during("cannot build the graph")))?;
        recording.graphs.push((stream, graph));
        Ok(graph)
    }
}

impl State {
    /// The kernel must have been loaded.
    pub(crate) fn record_launch(
        &mut self,
        recording: &mut Recording,
        kernel: &'static DecodedKernel,
        grid: &Grid,
        parameters: &Parameters,
    ) -> Result<()> {
        let module = self.modules.loaded(kernel.id)?;
        let config = module.check_launch(grid, parameters)?;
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
        recording.needs = Requirements {
            panic_slot: recording.needs.panic_slot || module.needs.panic_slot,
            stream_mailbox: true,
            text: recording.needs.text || module.needs.text,
        };
        recording.last_kernel = Some(kernel.id);
        recording.kernels.insert(kernel.id);
        recording.steps.push(Step::Launch(kernel.id, module.function.clone(), config, Box::new(parameters.clone())));
        Ok(())
    }

    fn replay(&mut self, stream: StreamId, recording: &Recording, graph: Option<GraphHandle>) -> Result<()> {
        self.begin(stream);
        for &kernel in &recording.kernels {
            self.modules.refresh(&*self.backend, &mut self.schedule, stream, kernel)?;
        }
        self.schedule.prepare(stream, recording.accesses.iter())?;

        let (earlier, mut outcome) = self.take_adjacent_replays(stream, recording);
        let queued = self.with_mailbox(stream, recording.needs, &mut outcome, |state, mailbox, outcome| match graph {
            Some(graph) => state.backend.launch_graph(state.schedule.handle(stream), graph),
            None => state.queue_steps(stream, recording, mailbox, outcome),
        });
        let at = self.schedule.commit(stream, recording.accesses.iter());
        self.append(at, Work::Replays(recording.operations.clone(), earlier + 1), outcome);
        for (&key, written) in &recording.constants {
            self.modules.set_constant(key, written.value.clone());
        }
        queued
    }

    /// Removes from the journal the replays that this one directly follows, to merge with them. It shares their panic
    /// slot, which saves a copy.
    fn take_adjacent_replays(&mut self, stream: StreamId, recording: &Recording) -> (u32, Outcome) {
        let (journal, step) = (&mut self.streams[stream.0].journal, self.schedule.last(stream).step);
        let taken = journal.take_replays(&recording.operations, step);
        taken.unwrap_or((0, Outcome { kernel: recording.last_kernel, ..Outcome::default() }))
    }

    /// Replays on a device without graphs.
    fn queue_steps(&self, stream: StreamId, recording: &Recording, mailbox: u64, outcome: &mut Outcome) -> Result<()> {
        let handle = self.schedule.handle(stream);
        recording.steps.iter().try_for_each(|step| match *step {
            Step::Transfer(ref transfer) => self.backend.transfer(handle, transfer),
            Step::Launch(kernel, ref function, config, ref parameters) => {
                if function.image().cooperative {
                    self.backend.transfer(handle, &reset_arrivals(mailbox))?;
                }
                self.launch_kernel(stream, (kernel, config, parameters), mailbox, outcome)
            }
        })
    }
}
