//! Chooses the fastest of several instances, by timing them on the caller's own arguments.

mod file;

use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::Location;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use self::file::{Choices, Field, Problem};
use crate::error::{Error, ErrorKind, Result};
use crate::queue::{Queue, Sink};
use crate::stream::Event;
use crate::sync::lock;
use crate::trial::Trial;

/// Timed runs of each instance. An untimed one comes first.
const ROUNDS: usize = 7;

/// The ways to do one piece of work, from [`instances!`](../warploom/macro.instances.html) or [`Instances::new`].
pub struct Instances<F> {
    labels: &'static [&'static str],
    launch: F,
}

impl<F: FnMut(usize, &dyn Queue) -> Result<()>> Instances<F> {
    /// `launch(index, queue)` queues the work of the instance that has that index among the `labels`, which differ.
    pub fn new(labels: &'static [&'static str], launch: F) -> Self {
        Instances { labels, launch }
    }
}

/// Runs the fastest of some [`Instances`], and remembers which that is for each key, card and place in the program.
///
/// One can serve a whole program, from a `static`.
pub struct Tuner {
    memory: LazyLock<Mutex<Memory>>,
}

#[derive(Default)]
struct Memory {
    /// What this process has settled on, by index. Finding one takes no rehearsal.
    settled: HashMap<Call, usize>,
    /// What has been timed, here or in a process that saved it.
    timed: Choices,
}

#[derive(PartialEq, Eq, Hash)]
struct Call {
    at: &'static Location<'static>,
    /// It differs between the instances of a generic caller.
    closure: &'static str,
    ordinal: Option<usize>,
    key: String,
}

impl Tuner {
    /// One that has timed nothing.
    pub const fn new() -> Self {
        Tuner { memory: LazyLock::new(Mutex::default) }
    }

    /// Queues the fastest of the `instances` for `key`, such as a shape, and returns its label.
    ///
    /// The first call for a key waits, while it times each instance and undoes what that wrote through its queue. So
    /// the arguments end as after one run, even if the work updates them in place. That takes a copy of each output.
    ///
    /// An instance that is over its budget or cannot be launched is passed over, and it is an error only if all are.
    /// Nothing is timed on the simulator or in a capture: the first instance runs, unless a choice has been made.
    #[track_caller]
    pub fn run<F>(&self, queue: &impl Queue, key: impl Debug, mut instances: Instances<F>) -> Result<&'static str>
    where
        F: FnMut(usize, &dyn Queue) -> Result<()>,
    {
        let ordinal = queue.target().engine.backend.properties().ordinal;
        let call =
            Call { at: Location::caller(), closure: std::any::type_name::<F>(), ordinal, key: format!("{key:?}") };
        let settled = lock(&self.memory).settled.get(&call).copied().filter(|&index| index < instances.labels.len());
        let index = match settled {
            Some(index) => index,
            None => self.choose(queue, call, Instances { labels: instances.labels, launch: &mut instances.launch })?,
        };
        (instances.launch)(index, queue).map(|()| instances.labels[index])
    }

    fn choose(&self, queue: &dyn Queue, call: Call, mut instances: AnyInstances<'_>) -> Result<usize> {
        let (target, labels) = (queue.target(), instances.labels);
        let Rehearsed { usable, code } = rehearse(&Trial::rehearsal(target.engine), &mut instances)?;
        let card = target.engine.backend.properties();
        let problem = Problem {
            card: Field::of(&card.to_string()),
            code: Field::of(&format!("{code:016x}")),
            key: Field::of(&call.key),
        };
        let saved = lock(&self.memory)
            .timed
            .get(&problem)
            .and_then(|label| usable.iter().find(|&&index| Field::of(labels[index]) == *label));
        let index = match (saved, target.sink) {
            (Some(&index), _) => index,
            _ if card.ordinal.is_none() || usable.len() == 1 => usable[0],
            (None, Sink::Stream(stream)) if !target.engine.lock().schedule.is_captured(stream) => {
                let index = fastest(&Trial::on(target.engine, stream), &usable, &mut instances)?;
                lock(&self.memory).timed.insert(problem, Field::of(labels[index]));
                index
            }
            // A later call, outside the capture, can still time them.
            (None, _) => return Ok(usable[0]),
        };
        lock(&self.memory).settled.insert(call, index);
        Ok(index)
    }

    /// Adds the choices that [`save`](Self::save) wrote, and returns how many. A choice is used only for the same card,
    /// key and code. A file that is missing, damaged or of a later version has none, so its work is tuned again.
    pub fn load(&self, path: impl AsRef<Path>) -> usize {
        let choices = file::read(path.as_ref()).unwrap_or_default();
        let count = choices.len();
        lock(&self.memory).timed.extend(choices);
        count
    }

    /// Writes all its choices, with any others that the file has, as one atomic change.
    ///
    /// It is an error if the file cannot be written, or is of a later version, which is then left as it is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        file::merge_into(path, lock(&self.memory).timed.clone())
            .map_err(|error| Error::invalid(format!("cannot save the tuner's choices to {}: {error}", path.display())))
    }
}

type AnyInstances<'a> = Instances<&'a mut dyn FnMut(usize, &dyn Queue) -> Result<()>>;

struct Rehearsed {
    /// There is at least one.
    usable: Vec<usize>,
    /// A hash of all the instances' labels and kernels.
    code: u64,
}

fn rehearse(trial: &Trial<'_>, instances: &mut AnyInstances<'_>) -> Result<Rehearsed> {
    let (mut usable, mut first_error) = (Vec::new(), None);
    for index in 0..instances.labels.len() {
        match (instances.launch)(index, trial) {
            Ok(()) => usable.push(index),
            Err(error)
                if matches!(error.kind(), ErrorKind::Budget | ErrorKind::Unsupported | ErrorKind::InvalidInput) =>
            {
                first_error.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    if usable.is_empty() {
        let error = first_error.unwrap_or_else(|| Error::invalid("none is listed"));
        return Err(error.during(format_args!("no instance can run")));
    }
    let mut hasher = DefaultHasher::new();
    (instances.labels, trial.code()).hash(&mut hasher);
    Ok(Rehearsed { usable, code: hasher.finish() })
}

/// By the least time in interleaved rounds, since the host and other work only add to one. Each run starts from the
/// caller's data.
fn fastest(trial: &Trial<'_>, usable: &[usize], instances: &mut AnyInstances<'_>) -> Result<usize> {
    let record = || Event::record(trial.engine, trial.stream);
    let mut run = |index: usize| {
        let start = record()?;
        let end = (instances.launch)(index, trial).and_then(|()| record());
        trial.restore().and(end).map(|end| (start, end))
    };
    // All are queued before any is awaited, so that the GPU seldom waits for the host.
    let order = || usable.iter().copied().cycle().take((1 + ROUNDS) * usable.len());
    let events = order().map(&mut run).collect::<Result<Vec<_>>>()?;
    let times = events.iter().map(|(start, end)| end.since(start)).collect::<Result<Vec<_>>>()?;
    Ok(times.into_iter().zip(order()).skip(usable.len()).min().map_or(usable[0], |(_, index)| index))
}

impl Default for Tuner {
    fn default() -> Self {
        Self::new()
    }
}

impl Debug for Tuner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tuner({} choices)", lock(&self.memory).timed.len())
    }
}

impl<F> Debug for Instances<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instances").field(&self.labels).finish()
    }
}
