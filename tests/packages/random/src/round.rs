//! One launch of one function: its inputs, what the CPU makes of them, and how the kernel differs.

use fastrand::Rng;
use random_tests::{BLOCK, CONSTANT, TABLE, THREADS, TILE, initial};
use random_tests::{Buffers, Case, Entry, Floats, Inputs, Seeds, Uniform, Word};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use warploom::__private::{VariantKind, dry_run};
use warploom::{Buffer, Device, ErrorKind, Grid, Pod, Result};

/// The result of a thread that did not finish.
const UNFINISHED: u64 = 0xdead_dead_dead_dead;

pub(crate) struct Round {
    uniform: Uniform,
    argument: [u32; 4],
    seeds: Vec<Seeds>,
    words: Vec<u32>,
    bytes: Vec<u8>,
    triples: Vec<[u32; 3]>,
    quads: Vec<[u32; 4]>,
    entries: Vec<Entry>,
    out: Vec<u32>,
    /// How many elements into its allocation each buffer that is only read starts.
    skew: usize,
    /// The axis of the grid along which the blocks lie.
    axis: usize,
}

pub(crate) struct Expected {
    threads: Vec<Result<u64, Panic>>,
    out: Vec<Traced>,
}

/// A word that remembers the values it has had.
pub(crate) struct Traced {
    now: Cell<u32>,
    earlier: RefCell<Vec<u32>>,
}

impl Word for Traced {
    fn get(&self) -> u32 {
        self.now.get()
    }

    fn set(&self, value: u32) {
        self.earlier.borrow_mut().push(self.now.replace(value));
    }
}

#[derive(Debug)]
struct Panic {
    /// `None` for a line of `core`'s, where the kernel names the caller's.
    line: Option<u32>,
    message: String,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// Records the panics of the functions under test, and prints all others.
pub(crate) fn catch_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CATCHING.get() {
            return print(panic);
        }
        let line = panic.location().filter(|at| at.file().ends_with("functions.rs")).map(|at| at.line());
        CAUGHT.set(Some(Panic { line, message: panic.payload_as_str().unwrap_or_default().into() }));
    }));
}

impl Round {
    /// Even rounds have long buffers and small offsets, so that most threads finish.
    pub(crate) fn new(case: &Case<Traced>, round: u32) -> Round {
        let function = case.number;
        let rng = &mut Rng::with_seed(u64::from(function) << 8 | u64::from(round));
        let is_roomy = round.is_multiple_of(2);
        let mut length = |roomy: usize| if is_roomy { roomy } else { rng.usize(..roomy) >> rng.u32(..3) };
        let (words, bytes, out) = (length(600), length(600), length(12 * THREADS));
        let (triples, quads, entries) = (length(260), length(260), length(260));
        let edge = if is_roomy { 9 } else { [9, 1 << 31, 1 << 32, (1 << 32) + 80, 0usize][rng.usize(..5)] };
        let far = edge.wrapping_sub(rng.usize(..if is_roomy { 9 } else { 80 }));
        let (n, [p, q]) = (rng.usize(..if is_roomy { 6 } else { 20 }), [(); 2].map(|()| seed(rng) as u32));
        let Floats { f32: [f32, _], f64: [f64, _] } = floats(rng);
        Round {
            uniform: Uniform { number: function, n, far, p, q, f32, f64 },
            argument: [(); 4].map(|()| seed(rng) as u32),
            seeds: (0..THREADS).map(|_| Seeds { bits: [(); 4].map(|()| seed(rng)), floats: floats(rng) }).collect(),
            words: (0..words).map(|_| word(rng)).collect(),
            bytes: (0..bytes).map(|_| rng.u8(..)).collect(),
            triples: (0..triples).map(|_| [(); 3].map(|()| word(rng))).collect(),
            quads: (0..quads).map(|_| [(); 4].map(|()| word(rng))).collect(),
            entries: (0..entries).map(|_| entry(rng)).collect(),
            out: (0..out).map(initial).collect(),
            // The first round is the one that suits every variant.
            skew: if round > 0 && rng.bool() { rng.usize(1..4) } else { 0 },
            axis: if round > 0 && case.is_linear { rng.usize(..3) } else { 0 },
        }
    }

    /// No thread reads what another writes, so they can run one after another.
    pub(crate) fn on_cpu(&self, case: &Case<Traced>) -> Expected {
        let cell = |index| Traced { now: initial(index).into(), earlier: RefCell::default() };
        let cells = |length| (0..length).map(cell).collect::<Vec<_>>();
        let (table, out, tiles) = (&cells(TABLE), cells(self.out.len()), [(); THREADS / BLOCK].map(|()| cells(TILE)));
        let Round { uniform, ref argument, ref words, ref bytes, ref triples, ref quads, ref entries, .. } = *self;
        let buffers = Buffers { words, bytes, triples, quads, entries };
        let (shared, constant) = (&(0..TABLE).map(initial).collect::<Vec<_>>(), &CONSTANT);
        let run = |g: usize| {
            let (t, tile, seeds, floats) = (g % BLOCK, &tiles[g / BLOCK], self.seeds[g].bits, &self.seeds[g].floats);
            let inputs =
                Inputs { t, g, uniform, seeds, floats, argument, constant, shared, buffers, table, tile, out: &out };
            panic::catch_unwind(AssertUnwindSafe(|| (case.cpu)(inputs))).map_err(|_| CAUGHT.take().unwrap())
        };
        IS_CATCHING.set(true);
        let threads = (0..THREADS).map(run).collect();
        IS_CATCHING.set(false);
        Expected { threads, out }
    }

    /// `note` is told which of the kernel's variants runs.
    pub(crate) fn difference(
        &self,
        gpu: &Device,
        case: &Case<Traced>,
        cpu: &Expected,
        note: impl FnOnce(VariantKind),
    ) -> Result<Option<String>> {
        let (seeds, words, bytes) =
            (gpu.upload(&self.seeds)?, self.skewed(gpu, &self.words)?, self.skewed(gpu, &self.bytes)?);
        let (triples, quads) = (self.skewed(gpu, &self.triples)?, self.skewed(gpu, &self.quads)?);
        let entries = self.skewed(gpu, &self.entries)?;
        let (mut out, mut results) = (gpu.upload(&self.out)?, gpu.upload(&[UNFINISHED; THREADS])?);
        let grid = Grid::blocks(self.along_axis(THREADS / BLOCK, 1));
        let mut launch = || {
            (case.launch)(
                gpu,
                grid,
                self.uniform,
                self.argument,
                &seeds,
                words.split_at(self.skew).1,
                bytes.split_at(self.skew).1,
                triples.split_at(self.skew).1,
                quads.split_at(self.skew).1,
                entries.split_at(self.skew).1,
                &mut out,
                &mut results,
            )
        };
        note(dry_run(&mut launch)?[0].variant);
        let panic = match launch().and_then(|()| gpu.sync()) {
            Err(error) if error.kind() != ErrorKind::Panic => return Ok(Some(error.to_string())),
            outcome => outcome.err(),
        };
        let (out, results) = (out.to_vec()?, results.to_vec()?);

        // A check may be made early, and a loop may give up after another thread's panic. So a thread that stopped
        // need not have made its last stores, but it makes no others.
        let stopped = |g: usize| panic.is_some() && results[g] == UNFINISHED;
        let is_allowed = |at: usize| {
            out[at] == cpu.out[at].get() || stopped(at % THREADS) && cpu.out[at].earlier.borrow().contains(&out[at])
        };
        let wrong_result = (0..THREADS).find(|&g| !stopped(g) && cpu.threads[g].as_ref().ok() != Some(&results[g]));
        let (g, what) = if let Some(g) = wrong_result {
            (g, format!("returned {:x}", results[g]))
        } else if let Some(at) = (0..out.len()).find(|&at| !is_allowed(at)) {
            (at % THREADS, format!("left {:x} in out[{at}], and not {:x}", out[at], cpu.out[at].get()))
        } else if let Some(error) = &panic {
            let text = error.message();
            match (0..THREADS).find(|g| text.contains(&self.place(*g))) {
                Some(g) if cpu.threads[g].as_ref().is_err_and(|panic| panic.is_told_by(text, &self.place(g))) => {
                    return Ok(None);
                }
                g => (g.unwrap_or(0), format!("reported `{text}`")),
            }
        } else {
            return Ok(None);
        };
        let lengths = [
            self.words.len(),
            self.bytes.len(),
            self.triples.len(),
            self.quads.len(),
            self.entries.len(),
            self.out.len(),
        ];
        Ok(Some(format!(
            "thread {g} {what}\n  the CPU gave {:x?}\n  {:?}, seeds {:x?}, lengths {lengths:?}, skew {}, axis {}",
            cpu.threads[g], self.uniform, self.seeds[g], self.skew, self.axis
        )))
    }

    /// A buffer that ends with `elements`.
    fn skewed<T: Pod>(&self, gpu: &Device, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = gpu.zeros(self.skew + elements.len())?;
        buffer.split_at_mut(self.skew).1.write(elements)?;
        Ok(buffer)
    }

    fn along_axis(&self, value: usize, others: usize) -> [usize; 3] {
        std::array::from_fn(|axis| if axis == self.axis { value } else { others })
    }

    /// How a panic's message names thread `g`.
    fn place(&self, g: usize) -> String {
        let [x, y, z] = self.along_axis(g / BLOCK, 0);
        format!(", block ({x}, {y}, {z}), thread ({}, 0, 0): ", g % BLOCK)
    }
}

impl Expected {
    /// How many threads panic.
    pub(crate) fn panics(&self) -> usize {
        self.threads.iter().filter(|thread| thread.is_err()).count()
    }
}

impl Panic {
    fn is_told_by(&self, error: &str, place: &str) -> bool {
        let line = self.line.map(|line| format!("functions.rs:{line}")).unwrap_or_default();
        error.ends_with(&format!("{line}{place}{}", self.message))
    }
}

/// As often small as large.
fn word(rng: &mut Rng) -> u32 {
    rng.u32(..) >> rng.u32(..32)
}

fn entry(rng: &mut Rng) -> Entry {
    let (halves, bytes) = ([(); 2].map(|()| seed(rng) as u16), [(); 4].map(|()| seed(rng) as u8));
    Entry { key: word(rng), value: word(rng), halves, bytes }
}

/// Bits that are often at an edge, whether they are read as an integer of any width or as a float.
fn seed(rng: &mut Rng) -> u64 {
    let near = |rng: &mut Rng, edge: u64| edge.wrapping_add(rng.u64(..5)).wrapping_sub(2);
    let (power, exponent) = (1 << [7, 8, 15, 16, 31, 32, 63][rng.usize(..7)], rng.i32(-3..130));
    match rng.u32(..10) {
        0 => near(rng, 0),
        1 => rng.u64(..70),
        2 | 3 => near(rng, power),
        4 => near(rng, 2f64.powi(exponent).to_bits()) ^ u64::from(rng.bool()) << 63,
        5 => near(rng, 2f32.powi(exponent).to_bits().into()) ^ u64::from(rng.bool()) << 31,
        6 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    }
}

/// Half are NaNs, quiet or signalling, with either sign and any payload.
fn floats(rng: &mut Rng) -> Floats {
    let mut bits = |exponent: u64| if rng.bool() { rng.u64(..) | exponent } else { seed(rng) };
    Floats {
        f32: [(); 2].map(|()| f32::from_bits(bits(f32::INFINITY.to_bits().into()) as u32)),
        f64: [(); 2].map(|()| f64::from_bits(bits(f64::INFINITY.to_bits()))),
    }
}
