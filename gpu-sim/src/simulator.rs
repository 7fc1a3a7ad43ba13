//! The simulated device.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write as _;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::decode::decode;
use crate::exec::{self, Context, Names, Worker};
use crate::memory::{Memory, read_bytes, write_bytes};
use crate::texture::Textures;
use crate::{Counts, Error, Launch, LineProfile, Module, Options, Profile, Result, SourceLine, TextureLayout, ptx};

// The simulator keeps as many blocks resident as an H100 does.
pub(crate) const MULTIPROCESSORS: u64 = 132;
pub(crate) const THREADS_PER_MULTIPROCESSOR: u64 = 2048;
pub(crate) const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;
/// The maximum local memory per thread on a GPU.
pub(crate) const LOCAL_BYTES: u64 = 512 << 10;
/// How much of a fill or a copy passes through the host at a time.
const CHUNK_BYTES: usize = 16 << 10;

/// One simulated device. Host threads may share it; their calls are serialised, and each is complete when it returns.
pub struct Simulator {
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    options: Options,
    pub memory: Memory,
    textures: Textures,
    profile: BTreeMap<(String, SourceLine), Counts>,
    /// What kernels read as the time: the warp instructions so far, and the nanoseconds slept.
    clock: u64,
}

pub(crate) fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").finish_non_exhaustive()
    }
}

/// Prints what nobody took of the profile, so that `WARPLOOM_SIM_PROFILE=on` works on any program.
impl Drop for Simulator {
    fn drop(&mut self) {
        let profile = self.take_profile();
        if !profile.lines.is_empty() {
            // A closed stderr is no reason to panic in a destructor.
            let _ = writeln!(std::io::stderr(), "{profile}");
        }
    }
}

impl Simulator {
    /// A device with no memory allocated.
    pub fn new(options: Options) -> Self {
        Self { state: Arc::new(Mutex::new(State { options, ..State::default() })) }
    }

    /// Parses and decodes PTX, and allocates its variables.
    pub fn load(&self, ptx: &str) -> Result<Module> {
        let source = ptx::parse(ptx)?;
        let mut module =
            Module { program: Default::default(), variables: Default::default(), device: Arc::downgrade(&self.state) };
        // The lock is released first, since a failure drops the module, which takes it to free the variables.
        let program = {
            let State { memory, options, .. } = &mut *lock(&self.state);
            decode(&source, memory, options.memory_limit, &mut module.variables)
        };
        module.program = program?;
        Ok(module)
    }

    /// Allocates zeroed memory and returns its device address, a multiple of 256. The size may be zero.
    pub fn allocate(&self, bytes: u64) -> Result<u64> {
        let State { memory, options, .. } = &mut *lock(&self.state);
        memory.allocate(bytes, false, options.memory_limit)
    }

    /// Frees what [`allocate`](Self::allocate) returned.
    pub fn free(&self, address: u64) -> Result<()> {
        lock(&self.state).memory.free(address)
    }

    /// The bytes allocated now, textures and module variables included.
    pub fn allocated(&self) -> u64 {
        lock(&self.state).memory.used()
    }

    /// Copies device memory to the host.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        lock(&self.state).memory.read(address, into)
    }

    /// Copies host memory to the device.
    pub fn write(&self, address: u64, from: &[u8]) -> Result<()> {
        lock(&self.state).memory.write(address, from)
    }

    /// Writes `count` copies of `pattern`, one after another.
    pub fn fill(&self, address: u64, pattern: &[u8], count: u64) -> Result<()> {
        let state = lock(&self.state);
        let bytes = count.saturating_mul(pattern.len() as u64);
        let (words, offset) = state.memory.range(address, bytes)?;
        let chunk = pattern.repeat(CHUNK_BYTES.min(bytes as usize).div_ceil(pattern.len().max(1)));
        for start in (0..bytes as usize).step_by(chunk.len().max(1)) {
            write_bytes(words, offset + start, &chunk[..chunk.len().min(bytes as usize - start)]);
        }
        Ok(())
    }

    /// Copies within the device. The ranges may overlap.
    pub fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        let state = lock(&self.state);
        let ((target, target_offset), (source, source_offset)) =
            (state.memory.range(to, bytes)?, state.memory.range(from, bytes)?);
        let (mut chunk, chunks) = (vec![0; CHUNK_BYTES.min(bytes as usize)], (bytes as usize).div_ceil(CHUNK_BYTES));
        for index in 0..chunks {
            let start = CHUNK_BYTES * if to > from { chunks - 1 - index } else { index };
            let chunk = &mut chunk[..CHUNK_BYTES.min(bytes as usize - start)];
            read_bytes(source, source_offset + start, chunk);
            write_bytes(target, target_offset + start, chunk);
        }
        Ok(())
    }

    /// Makes a texture from a copy of `texels` (x fastest, no padding) and returns the handle that `tex` takes.
    pub fn create_texture(&self, layout: &TextureLayout, texels: &[u8]) -> Result<u64> {
        let State { memory, textures, options, .. } = &mut *lock(&self.state);
        textures.create(memory, options.memory_limit, layout, texels)
    }

    /// Replaces all texels of a texture.
    pub fn write_texture(&self, handle: u64, texels: &[u8]) -> Result<()> {
        let state = lock(&self.state);
        state.textures.write(&state.memory, handle, texels)
    }

    /// Frees a texture.
    pub fn destroy_texture(&self, handle: u64) -> Result<()> {
        let State { memory, textures, .. } = &mut *lock(&self.state);
        textures.destroy(memory, handle)
    }

    /// Runs a kernel to its end. After an [`Error::Fault`], memory holds whatever had been written until then.
    pub fn launch(&self, module: &Module, launch: &Launch<'_>) -> Result<()> {
        if !std::ptr::eq(module.device.as_ptr(), Arc::as_ptr(&self.state)) {
            return Err(Error::Invalid(format!("cannot launch `{}`: another simulator loaded it", launch.name)));
        }
        let program = &module.program;
        let (entry, params) = launch.prepare(program)?;
        let State { options, memory, textures, profile, clock } = &mut *lock(&self.state);
        let (options, atomics, abandoned) = (*options, Mutex::default(), false.into());
        let (cluster, names) =
            (program.functions[entry].cluster.unwrap_or([1; 3]), Names::new(program, launch.variables, options.checks));
        let mut worker = Worker::new(*clock, if options.profile { program.code.len() } else { 0 });
        let outcome = exec::run(
            &Context { program, launch, entry, cluster, names, params, memory, textures, options, atomics, abandoned },
            &mut worker,
        );
        *clock = worker.clock();
        for (instr, counts) in program.code.iter().zip(worker.counts).filter(|(_, counts)| *counts != Counts::default())
        {
            *profile.entry((launch.name.to_owned(), program.source_line(instr.line))).or_default() += counts;
        }
        outcome.map_err(Error::Fault)
    }

    /// What launches have counted since the last call, while [`Options::profile`] was on.
    pub fn take_profile(&self) -> Profile {
        let lines = std::mem::take(&mut lock(&self.state).profile).into_iter();
        Profile { lines: lines.map(|((kernel, source), counts)| LineProfile { kernel, source, counts }).collect() }
    }
}
