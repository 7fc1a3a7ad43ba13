//! Writes the random functions, and the kernels that call them.
//!
//! A function depends on its number alone, so one that fails in a large batch can be built again by itself.

mod chains;
mod edges;
mod expression;
mod references;
mod shapes;
mod statement;
mod types;

use fastrand::Rng;
use references::Memory;
use shapes::Subject;
use std::{collections::BTreeMap, fmt::Write};
use std::{env, fs, ops::Range, path::Path};
use types::Type;

/// The numbers of the functions to build, as `first..end`.
const VARIABLE: &str = "WARPLOOM_RANDOM";
/// If this is set, only the functions of shapes are built.
const ONLY_SHAPES: &str = "WARPLOOM_RANDOM_SHAPES";
const QUICK: Range<u32> = 0..264;
/// The functions among this many numbers share a kernel, except those of shapes, which each have their own. More would
/// share a kernel's fixed cost better, but LLVM and ptxas take longer than linear time.
const SPAN: u32 = 24;
/// A function's number, modulo their count, selects one.
const THEMES: [Theme; 8] = [
    Theme::Arithmetic,
    Theme::Accesses,
    Theme::References,
    Theme::Chains,
    Theme::Shapes(Subject::Iterators),
    Theme::Shapes(Subject::Loops),
    Theme::Shapes(Subject::Indices),
    Theme::Shapes(Subject::Arithmetic),
];

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    println!("cargo::rerun-if-env-changed={ONLY_SHAPES}");
    // The architectures share all that the optimiser does, and ptxas takes most of the time.
    println!("cargo::rerun-if-env-changed=WARPLOOM_ARCH");
    if env::var_os("WARPLOOM_ARCH").is_none() {
        println!("cargo::rustc-env=WARPLOOM_ARCH=sm_90");
    }
    let parse = |text: String| {
        let (first, end) = text.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    };
    let range = env::var(VARIABLE).map_or(Some(QUICK), parse).expect("the variable holds a range, such as 0..500");
    // A function has the same neighbours in every batch, since a fault may need them.
    let mut kernels = BTreeMap::<_, Vec<u32>>::new();
    for number in range.filter(|&number| is_shapes(number) || env::var_os(ONLY_SHAPES).is_none()) {
        let group = if is_shapes(number) { (number, true) } else { (number / SPAN * SPAN, false) };
        kernels.entry(group).or_default().push(number);
    }
    let (mut source, mut cases) = (String::new(), String::new());
    for numbers in kernels.values() {
        let kernel = numbers[0];
        let is_linear = is_shapes(kernel) && (kernel / THEMES.len() as u32).is_multiple_of(3);
        let functions = String::from_iter(numbers.iter().map(|&number| Writer::function(number)));
        source += &functions;
        source += &self::kernel(numbers, &functions, is_linear);
        for number in numbers {
            let fields = format!("number: {number}, cpu: f{number}, launch: k{kernel}::launch, is_linear: {is_linear}");
            writeln!(cases, "Case {{ {fields} }},").unwrap();
        }
    }
    writeln!(source, "pub fn cases<W: Word + 'static>() -> &'static [Case<W>] {{ const {{ &[\n{cases}] }} }}").unwrap();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("functions.rs"), source).unwrap();
}

fn theme(number: u32) -> Theme {
    THEMES[number as usize % THEMES.len()]
}

fn is_shapes(number: u32) -> bool {
    matches!(theme(number), Theme::Shapes(_))
}

/// The kernel that calls `functions`, which have these numbers.
fn kernel(numbers: &[u32], functions: &str, is_linear: bool) -> String {
    let first = numbers[0];
    let index = if is_linear { "global_linear_index()" } else { "global_index().x" };
    let mut statements = functions.lines().filter(|line| !line.contains("= inputs"));
    let uses_shared = statements.any(|line| ["shared", "table", "tile"].iter().any(|name| line.contains(name)));
    let arms = String::from_iter(numbers.iter().map(|number| format!("{number} => f{number}(inputs), ")));
    let call =
        if is_shapes(first) { format!("f{first}(inputs)") } else { format!("match uniform.number {{ {arms}_ => 0 }}") };
    // Without `fma`, floats give the CPU's bits.
    format!(
        "#[kernel(block = BLOCK, fma = false)]\n\
         fn k{first}(uniform: Uniform, argument: [u32; 4], seeds: &[Seeds], words: &[u32], bytes: &[u8], \
         triples: &[[u32; 3]], quads: &[[u32; 4]], entries: &[Entry], out: &[Slot<u32>], results: &[Slot<u64>]) {{\n\
         let buffers = Buffers {{ words, bytes, triples, quads, entries }};\n\
         let inputs = Inputs::on_gpu(thread::{index}, {uses_shared}, uniform, &argument, seeds, buffers, out);\n\
         results[inputs.g].set({call});\n}}\n\n"
    )
}

/// Writes one function, a statement to a line.
struct Writer {
    rng: Rng,
    text: String,
    /// What is in scope.
    variables: Vec<Variable>,
    /// The counters of the loops around this place.
    counters: Vec<String>,
    names: u32,
    indent: usize,
    theme: Theme,
    /// Where its references point.
    memories: Vec<Memory>,
}

/// What a function is mostly about.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    Arithmetic,
    /// Indices, and their bounds checks.
    Accesses,
    References,
    Chains,
    Shapes(Subject),
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_mutable: bool,
}

impl Writer {
    fn function(number: u32) -> String {
        let rng = Rng::with_seed(number.into());
        let theme = theme(number);
        let (text, variables, counters, memories) = Default::default();
        let mut writer = Writer { rng, text, variables, counters, names: 0, indent: 0, theme, memories };
        if writer.one_in(12) {
            writer.line("#[inline(never)]");
        }
        writer.line(&format!("fn f{number}<W: Word>(inputs: Inputs<W>) -> u64 {{"));
        writer.indent += 1;
        writer.line("let Inputs { t, g, seeds: [a, b, c, d], floats, table, tile, out, .. } = inputs;");
        writer.line("let Inputs { shared, constant, argument, .. } = inputs;");
        writer.line("let Buffers { words, bytes, triples, quads, entries } = inputs.buffers;");
        writer.line("let Uniform { n, far, p, q, f32: uniform_f32, f64: uniform_f64, .. } = inputs.uniform;");
        writer.body();
        writer.text + "}\n\n"
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "    ".repeat(self.indent)).unwrap();
    }

    fn name(&mut self, prefix: char) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    /// One of `choices`, each as likely as its weight.
    fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        let mut rest = self.rng.u32(..choices.iter().map(|(weight, _)| weight).sum::<u32>());
        let found = choices.iter().find(|&&(weight, _)| {
            let here = rest < weight;
            rest = rest.saturating_sub(weight);
            here
        });
        found.unwrap().1
    }
}
