//! Several ways to fill one output, each verified and then timed in turn.

use super::timing::{self, Times};
use super::twin::{Argument, Twin};
use super::verify::{self, Reference};
use super::{Bench, Element, Program, Tolerance, Work};
use anyhow::{Context, Result};
use warploom::{Dim3, Resources, Span};

/// Who an entrant is, which also picks the table that it appears in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ours,
    Twin,
    PairTwin,
    Library,
    /// Moves the same bytes and computes nothing, so it is not verified.
    Copy,
    Unchecked,
    /// Appears in no table. It gives the other entrants a whole output to be compared with.
    Witness,
}

pub(super) struct Entrant {
    pub(super) role: Role,
    pub(super) label: String,
    pub(super) registers: Option<u32>,
    /// The share of its output that may be outside the tolerance.
    outliers: f64,
}

type Launch<'a, T> = Box<dyn FnMut(&mut Span<T>) -> Result<()> + 'a>;

/// Every case is small enough for a kernel's 32-bit variant, if it has one.
fn registers(used: Resources) -> u32 {
    used.fastest_registers.unwrap_or(used.registers)
}

/// A race that is being set up. Each entrant is a function that queues its work on the bench's stream.
pub struct Race<'a, T> {
    bench: &'a Bench,
    outcome: Outcome,
    len: usize,
    launches: Vec<Launch<'a, T>>,
    /// For the entrants still to come.
    outliers: f64,
    /// What the output holds before each launch, if the entrants read it.
    initial: Option<&'a Span<T>>,
}

/// What a race measured.
pub struct Outcome {
    pub(super) size: String,
    pub(super) work: Work,
    pub(super) entrants: Vec<Entrant>,
    /// One for each entrant, or none if they were only verified.
    pub(super) times: Vec<Times>,
}

impl Bench {
    /// Starts a race to fill an output of `len` elements. `size` describes the problem in the tables.
    pub fn race<T: Element>(&self, size: String, work: Work, len: usize) -> Race<'_, T> {
        let outcome = Outcome { size, work, entrants: Vec::new(), times: Vec::new() };
        Race { bench: self, outcome, len, launches: Vec::new(), outliers: 0.0, initial: None }
    }
}

impl<'a, T: Element> Race<'a, T> {
    /// Lets the entrants after this call miss the tolerance in `share` of the output, where rounding decides a branch.
    pub fn outliers(self, share: f64) -> Self {
        Self { outliers: share, ..self }
    }

    /// Copies `initial` to the output before each launch, outside the time.
    pub fn updating(self, initial: &'a Span<T>) -> Self {
        Self { initial: Some(initial), ..self }
    }

    /// Enters a Rust kernel.
    pub fn ours(self, resources: Option<Resources>, launch: impl FnMut(&mut Span<T>) -> Result<()> + 'a) -> Self {
        self.variant("", resources, launch)
    }

    /// Enters one of several Rust kernels. Each gets a row of its own against each rival.
    pub fn variant(
        self,
        label: &str,
        resources: Option<Resources>,
        launch: impl FnMut(&mut Span<T>) -> Result<()> + 'a,
    ) -> Self {
        self.enter(Role::Ours, label, resources.map(registers), Box::new(launch))
    }

    /// Enters the Rust kernel without its checks.
    pub(crate) fn unchecked(
        self,
        resources: Option<Resources>,
        launch: impl FnMut(&mut Span<T>) -> Result<()> + 'a,
    ) -> Self {
        self.enter(Role::Unchecked, "unchecked", resources.map(registers), Box::new(launch))
    }

    /// Enters the CUDA C++ kernel `name`, with the values of its `__constant__` variables.
    pub(crate) fn twin(
        self,
        name: &str,
        constants: &[(&str, &[u8])],
        mut launch: impl FnMut(&Twin, &mut Span<T>) -> Result<()> + 'a,
    ) -> Result<Self> {
        let Some(nvcc) = &self.bench.nvcc else { return Ok(self) };
        let twin = Twin::load(&self.bench.stream, &nvcc.built(Program::Twins)?, name)?;
        constants.iter().try_for_each(|(name, bytes)| twin.write_constant(name, bytes))?;
        Ok(self.enter(Role::Twin, "nvcc", Some(twin.registers()?), Box::new(move |out| launch(&twin, out))))
    }

    /// Enters the twin of the pair `name`, which is one launch with the `arguments` for an output.
    pub(crate) fn pair_twin(
        self,
        name: &str,
        blocks: [usize; 3],
        threads: Dim3,
        arguments: impl Fn(&Span<T>) -> Vec<Argument> + 'a,
    ) -> Result<Self> {
        self.pair_twin_with_shared(name, blocks, threads, 0, arguments)
    }

    /// The same, with so many bytes of dynamic shared memory.
    pub(crate) fn pair_twin_with_shared(
        self,
        name: &str,
        blocks: [usize; 3],
        threads: Dim3,
        shared: usize,
        arguments: impl Fn(&Span<T>) -> Vec<Argument> + 'a,
    ) -> Result<Self> {
        let Some(nvcc) = &self.bench.nvcc else { return Ok(self) };
        let program = crate::cases().find(|case| case.name == name).and_then(|case| case.needs);
        let twin = Twin::load(&self.bench.stream, &nvcc.built(program.context("there is no such pair")?)?, name)?;
        let twin = twin.with_shared(shared)?;
        let registers = twin.registers()?;
        let launch = move |out: &mut Span<T>| twin.launch(blocks, threads, &arguments(out));
        Ok(self.enter(Role::PairTwin, "nvcc", Some(registers), Box::new(launch)))
    }

    /// Enters one of NVIDIA's libraries. Only a timed race calls it.
    pub fn library(self, label: &str, launch: impl FnMut(&mut Span<T>) -> Result<()> + 'a) -> Self {
        if self.bench.nvcc.is_none() { self } else { self.enter(Role::Library, label, None, Box::new(launch)) }
    }

    /// Enters a device-to-device copy of `source` to the output.
    pub fn copy(self, source: &'a Span<T>) -> Self {
        let stream = &self.bench.stream;
        self.enter(Role::Copy, "copy", None, Box::new(move |out| Ok(out.copy_from_on(stream, source)?)))
    }

    /// Enters a second way to the same output, for a race in which no rival computes it.
    pub fn witness(self, launch: impl FnMut(&mut Span<T>) -> Result<()> + 'a) -> Self {
        self.enter(Role::Witness, "the witness", None, Box::new(launch))
    }

    fn enter(mut self, role: Role, label: &str, registers: Option<u32>, launch: Launch<'a, T>) -> Self {
        if role == Role::Ours || !self.bench.is_ours_only() {
            self.outcome.entrants.push(Entrant { role, label: label.into(), registers, outliers: self.outliers });
            self.launches.push(launch);
        }
        self
    }

    /// Verifies every entrant, then times them. `expected(i)` is the output's `i`th number, counting within vectors.
    pub fn run(mut self, tolerance: Tolerance, expected: impl Fn(usize) -> f64 + Sync) -> Result<Outcome> {
        if self.bench.is_dry_run() {
            return self.launch_ours();
        }
        let reference = Reference::new(self.bench, (self.len, T::LANES), tolerance, &expected);
        let result = self.verify_and_time(&reference);
        // Rivals work on bare addresses, so nothing may be freed while they run, even after a failure.
        let waited = self.bench.stream.sync();
        self.outcome.times = result?;
        waited?;
        Ok(self.outcome)
    }

    fn launch_ours(mut self) -> Result<Outcome> {
        let mut output = self.bench.stream.zeros(self.len)?;
        let entrants = self.outcome.entrants.iter().zip(&mut self.launches);
        entrants.filter(|(entrant, _)| entrant.role == Role::Ours).try_for_each(|(_, launch)| launch(&mut output))?;
        Ok(self.outcome)
    }

    fn verify_and_time(&mut self, reference: &Reference) -> Result<Vec<Times>> {
        let bench = self.bench;
        let (mut output, mut first) = (bench.stream.zeros(self.len)?, None);
        let entrants = self.outcome.entrants.iter().zip(&mut self.launches);
        for (entrant, launch) in entrants.filter(|(entrant, _)| entrant.role != Role::Copy) {
            let blame = || format!("{} failed", if entrant.label.is_empty() { "the kernel" } else { &entrant.label });
            match self.initial {
                Some(initial) => output.copy_from_on(&bench.stream, initial)?,
                None => verify::poison(bench, &mut output)?,
            }
            launch(&mut output).and_then(|()| reference.check(bench, &output, entrant.outliers)).with_context(blame)?;
            match &first {
                None => first = Some(std::mem::replace(&mut output, bench.stream.zeros(self.len)?)),
                Some(first) => {
                    reference.check_agreement(bench, &output, first, entrant.outliers).with_context(blame)?
                }
            }
        }
        timing::interleaved(bench, self.launches.len(), |which| {
            let mut start = None;
            if let Some(initial) = self.initial {
                output.copy_from_on(&bench.stream, initial)?;
                start = Some(bench.stream.record()?);
            }
            self.launches[which](&mut output)?;
            Ok(start)
        })
    }
}
