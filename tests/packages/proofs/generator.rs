//! Writes random walks: functions that read a slice at indices made of the thread's place, loop counters and sizes.
//!
//! Each has a kernel of its own, since one check that cannot be proved keeps the others of its kernel too.

use fastrand::Rng;
use std::{env, fs, ops::Range, path::Path};

/// The numbers of the walks to build, as `first..end`.
const VARIABLE: &str = "WARPLOOM_WALKS";
const QUICK: Range<u32> = 0..32;

/// In a template, `E` is an index, `N` a size that all threads share, `K` a small constant and `C` a condition.
const SIZES: &[&str] = &[
    "n",
    "n",
    "m",
    "m",
    "(w as usize)",
    "K",
    "(n * m)",
    "(n + K)",
    "(m / 2)",
    "n.div_ceil(K)",
    "(n - 1)",
    "blocks",
    "pitches[1]",
    "pitches[m % 3]",
];
const INDICES: &[&str] = &[
    "(E * N + E)",
    "(E * N + E)",
    "(E * K + E)",
    "(E + E)",
    "(E + E)",
    "(E + K)",
    "(E + N)",
    "(E - K)",
    "(E + N - E)",
    "(N - 1 - E)",
    "(E / N)",
    "(E % N)",
    "(E >> 1)",
    "(E & K)",
    "(E ^ K)",
    "(E | K)",
    "E.min(N - 1)",
    "E.max(E)",
    "E.saturating_sub(E)",
    "((E as isize - K as isize).clamp(0, N as isize) as usize)",
    "((E as i32 * w + E as i32) as usize)",
    "((E as i32 - w).max(0) as usize)",
    "(((E as i32 - 3) / 2 + 1) as usize)",
    "((E as u32 - K as u32 + w as u32) as usize)",
    "((E * 37) as u8 as usize)",
    "((E + far) * K - far * K)",
    "(if C { E } else { E })",
    "(E * pitches[E % 3])",
    "E.abs_diff(N)",
    "((E as i32 - w).unsigned_abs() as usize)",
    "((E as u8).saturating_add(245) as usize - 245)",
    "((E as i8).saturating_sub(w as i8 * 15).unsigned_abs() as usize)",
    "(E as u32).checked_mul(far as u32).map_or(K, |product| product as usize >> 28)",
    "((E as u8).checked_add(N as u8 * 19).unwrap() as usize)",
    "E.checked_add_signed(w as isize).unwrap_or(0)",
];
const CONDITIONS: &[&str] = &[
    "E < N",
    "E < N",
    "E < E",
    "E >= N",
    "E > 0",
    "E != N",
    "E != N - 1",
    "E == K",
    "E - K < N",
    "(E as i32 - K as i32) >= 0",
    "(E as i32) < w",
    "N > K",
    "(C && C)",
    "(C || C)",
];
/// `V` is a new variable, and `B` a block that can use it.
const STATEMENTS: &[&str] = &[
    "let V = E; B",
    "let V = E; if V < N { B }",
    "let V = E; if V >= N { return sum; } B",
    "let V = E; if V != 0 && V != N - 1 { sum = mix(sum, a.at(V - 1)); B }",
    "if let Some(V) = E.checked_sub(N) { B }",
    "let V = E; let j = V.checked_sub(N); if C && let Some(j) = j { sum = mix(sum, a.at(j)); } \
     if C && let Some(j) = j { sum = mix(sum, a.at(j + K)); } sum = mix(sum, a.at(V)); B",
    "let V = E; for j in [V.checked_sub(K), V.checked_sub(N), Some(V)].into_iter().flatten() { sum = mix(sum, a.at(j)); } B",
    "if C { B }",
    "if C { B } else { B }",
    "for V in 0..N { B }",
    "for V in 0..K { B }",
    "for V in E..N { B }",
    "for V in E..E { B }",
    "for V in 1..=N { B }",
    "for V in (0..N).rev() { B }",
    "for V in (E..N).step_by(K) { B }",
    "for V in (E..N).step_by(m + 1) { B }",
    "for V in (E..E + N).step_by(K).rev() { B }",
    "for V in (E..N).rev().step_by(K) { B }",
    "for (V, _) in (E..N).step_by(K).enumerate() { B }",
    "for (_, V) in (E..N).zip(E..) { B }",
    "for V in (E as i32 - 2..w).map(|i| (i + 2) as usize) { B }",
    "for (V, _) in a.ruler(N).iter().enumerate().skip(K) { B }",
    "for (V, _) in a.ruler(E).chunks_exact(K).enumerate() { B }",
    "for V in pitches.into_iter().take(N) { B }",
    "let mut V = E; for _ in E..N { B V += N; }",
    "let mut V = E; while V < N { B V += K; }",
    "let mut V = x; while V < N { B V += blocks * 4; }",
    "let mut V = N; while V > K { a.tick(); V -= 2; B }",
];

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let parse =
        |text: String| text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    let range = env::var(VARIABLE).map_or(Some(QUICK), parse).expect("the variable holds a range, such as 0..500");
    let walk = |number: u32| {
        let variables = ["x", "y", "x", "y", "lane"].map(String::from).into();
        let body = Writer { rng: Rng::with_seed(number.into()), variables }.block(3);
        let guard = if number.is_multiple_of(4) { "" } else { "if x >= n || y >= m { return sum; }" };
        format!("{number} walk{number} kernel{number} {{ {guard}\n{body} }}\n")
    };
    let source =
        format!("walks! {{ [a sum x y lane blocks n m w far pitches]\n{} }}\n", range.map(walk).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("walks.rs"), source).unwrap();
}

struct Writer {
    rng: Rng,
    variables: Vec<String>,
}

impl Writer {
    fn block(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..5) == 0 {
            // A second index beside the first makes one address follow from the other.
            let index = self.index(2);
            let next =
                self.fill_one(&["", "", "sum = mix(sum, a.at(i + K));", "if C { sum = mix(sum, a.at(i + N)); }"], 0);
            let last = self.fill_one(&["", "", "", "if C { sum = mix(sum, a.at(i - 1)); }"], 0);
            return format!("let i = {index}; {last} sum = mix(sum, a.at(i)); {next}\n");
        }
        let (template, name) = (self.pick(STATEMENTS), format!("v{depth}"));
        let parts: Vec<String> = template.split('B').map(|part| self.fill(part, 1).replace('V', &name)).collect();
        let outer = self.variables.len();
        self.variables.extend(template.contains('V').then(|| [name.clone(), name.clone(), name]).into_iter().flatten());
        let text = parts.into_iter().reduce(|text, part| format!("{text}a.tick();\n{}{part}", self.block(depth - 1)));
        self.variables.truncate(outer);
        text.unwrap()
    }

    fn index(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..4) == 0 {
            return self.variables[self.rng.u32(..self.variables.len() as u32) as usize].clone();
        }
        self.fill_one(INDICES, depth - 1)
    }

    fn fill_one(&mut self, templates: &[&'static str], depth: u32) -> String {
        let template = self.pick(templates);
        self.fill(template, depth)
    }

    /// Every `K` of one template is the same.
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let constant = format!("{}usize", self.rng.u32(1..6));
        let piece = |letter| match letter {
            'E' => self.index(depth),
            'N' => self.fill_one(SIZES, 0),
            'C' => self.fill_one(CONDITIONS, depth),
            'K' => constant.clone(),
            other => other.to_string(),
        };
        template.chars().map(piece).collect()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }
}
