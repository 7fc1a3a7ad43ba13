//! Writes the random functions, and the kernels that call them.
//!
//! A function depends on its number alone, so one that fails in a large batch can be built again by itself.

mod chains;
mod edges;
mod expression;
mod references;
mod statement;
mod types;

use fastrand::Rng;
use references::Memory;
use std::fmt::Write;
use std::{env, fs, ops::Range, path::Path};
use types::Type;

/// The numbers of the functions to build, as `first..end`.
const VARIABLE: &str = "WARPLOOM_RANDOM";
const QUICK: Range<u32> = 0..192;
/// More would share a kernel's fixed cost better, but LLVM and ptxas take longer than linear time.
const PER_KERNEL: u32 = 12;

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let parse = |text: String| {
        let (first, end) = text.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    };
    let range = env::var(VARIABLE).map_or(Some(QUICK), parse).expect("the variable holds a range, such as 0..500");
    let numbers: Vec<u32> = range.collect();
    let (mut source, mut cases) = (String::new(), String::new());
    // A function has the same neighbours in every batch, since a fault may need them.
    for numbers in numbers.chunk_by(|one, next| one / PER_KERNEL == next / PER_KERNEL) {
        let kernel = numbers[0];
        let mut arms = String::new();
        for &number in numbers {
            source += &Writer::function(number);
            write!(arms, "{number} => f{number}(inputs), ").unwrap();
            writeln!(cases, "Case {{ number: {number}, cpu: f{number}, launch: k{kernel}::launch }},").unwrap();
        }
        // Without `fma`, floats give the CPU's bits.
        writeln!(
            source,
            "#[kernel(block = BLOCK, fma = false)]\n\
             fn k{kernel}(uniform: Uniform, argument: [u32; 4], seeds: &[Seeds], words: &[u32], bytes: &[u8], \
             out: &[Slot<u32>], results: &[Slot<u64>]) {{\n\
             let inputs = Inputs::on_gpu(uniform, &argument, seeds, words, bytes, out);\n\
             results[inputs.g].set(match uniform.number {{ {arms}_ => 0 }});\n}}\n"
        )
        .unwrap();
    }
    writeln!(source, "pub fn cases<W: Word + 'static>() -> &'static [Case<W>] {{ const {{ &[\n{cases}] }} }}").unwrap();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("functions.rs"), source).unwrap();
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
        let theme = [Theme::Arithmetic, Theme::Accesses, Theme::References, Theme::Chains][number as usize % 4];
        let (text, variables, counters, memories) = Default::default();
        let mut writer = Writer { rng, text, variables, counters, names: 0, indent: 0, theme, memories };
        if writer.one_in(12) {
            writer.line("#[inline(never)]");
        }
        writer.line(&format!("fn f{number}<W: Word>(inputs: Inputs<W>) -> u64 {{"));
        writer.indent += 1;
        writer.line("let Inputs { t, g, seeds: [a, b, c, d], floats, words, bytes, table, tile, out, .. } = inputs;");
        writer.line("let Inputs { shared, constant, argument, .. } = inputs;");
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
