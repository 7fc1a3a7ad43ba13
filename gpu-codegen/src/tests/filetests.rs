//! Runs `filetests/*.ll`: LLVM text whose comments say what to run and what to expect.
//!
//! | Comment | Meaning |
//! | --- | --- |
//! | `; passes: merge_checks function(dce)` | Ours by name, and any other word as a pipeline of LLVM's. |
//! | `; passes: analyse` | Expectations see what `analysis/listing.rs` adds to each line. |
//! | `; parameters: 8 8 16` | The sizes of the entry's parameters. |
//! | `; key: fast_math = true` | That key of the kernel's attribute, or `fma = false`. |
//! | `; check: text` | A line holds `text`, after the line that the last `check` found. |
//! | `; not: text` | No line holds it. |
//! | `; count 2: text` | Exactly that many do. |
//! | `; holds: <4> 1024 -1` | `prove_checks` left a proof that holds for 4 blocks of 256 threads, with these arguments. |
//! | `; fails: <4, 2> 1023` | It left one that does not, here for 4 by 2 blocks. |
//!
//! An expectation is about the function that it is in, and `...` in its text stands for anything. Prose starts
//! with a capital. LLVM's verifier runs after each pass. A pass in `ON_THE_ENTRY` treats each function as the entry in
//! turn. The CPU is x86-64 unless a `target triple` names another. All of the file's warnings follow each function, as
//! `warning: text`.

use super::with_kernel;
use crate::analysis::listing;
use crate::config::Options;
use crate::conventions::ENTRY;
use crate::ir::{Builder, Value};
use crate::pipeline::table;
use crate::{kernel::Kernel, link::Libraries, problem::Problem};
use gpu_abi::manifest::SmallLaunch;
use gpu_abi::proof::{Launch, Proof};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, fs};

const ANALYSE: &str = "analyse";
const ON_THE_ENTRY: [&str; 16] = [
    "equality_exits",
    "prove_checks",
    "prove_sure_checks",
    "unroll_convergent",
    "unroll_remainders",
    "gather_fields",
    "full_masks",
    "finish_atomics",
    "full_chunks",
    "unroll_short_loops",
    "cold_extensions",
    "nest_loops",
    "keep_nests_rolled",
    "unroll",
    "overtake_checks",
    "pin_loads",
];

#[derive(Default)]
struct Script<'a> {
    passes: Vec<&'a str>,
    parameters: Vec<u32>,
    functions: Vec<(&'a str, Vec<Expectation<'a>>)>,
}

struct Expectation<'a> {
    line: usize,
    comment: &'a str,
    claim: Claim<'a>,
}

enum Claim<'a> {
    Next(&'a str),
    Count(usize, &'a str),
    Verdict { holds: bool, blocks: [u32; 3], parameters: Vec<u8> },
}

fn files() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn every_file_meets_its_expectations() {
    let paths = files();
    assert!(!paths.is_empty());
    let failure = |path: &Path| {
        test(&fs::read_to_string(path).unwrap()).err().map(|failure| format!("{}: {failure}", path.display()))
    };
    let failures: Vec<String> = paths.iter().filter_map(|path| failure(path)).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

#[test]
fn every_optional_pass_has_a_file() {
    let texts = Vec::from_iter(files().iter().map(|path| fs::read_to_string(path).unwrap()));
    let tested = Vec::from_iter(texts.iter().flat_map(|text| Script::read(text).unwrap().passes));
    let optional = table::passes().into_iter().filter(|pass| pass.is_optional).map(|pass| pass.name);
    assert_eq!(Vec::from_iter(optional.filter(|name| !tested.contains(name))), [""; 0]);
}

#[test]
fn a_wrong_expectation_fails() {
    let with = |comments| test(&format!("; passes: remove_load_freeze\ndefine i8 @f() {{\n{comments}\nret i8 1\n}}"));
    assert_eq!(with("; check: define\n; check: ret ... 1\n; not: load\n; count 2: i8"), Ok(()));
    for wrong in ["; check: load", "; check: ret\n; check: define", "; not: ret", "; count 2: ret", "; chekc: ret", ""]
    {
        assert!(with(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_wrong_verdict_fails() {
    let with = |passes, comment| {
        let body = "%r = icmp eq i64 %a, 7\nbr i1 %r, label %good, label %bad\ngood:\nret void\nbad:\nunreachable";
        test(&format!("; passes: {passes}\n; parameters: 8\ndefine void @f(i64 %a) {{\n{comment}\n{body}\n}}"))
    };
    assert_eq!(with("prove_checks", "; holds: <1> 7\n; fails: <1> 8"), Ok(()));
    for wrong in ["; holds: <1> 8", "; fails: <1> 7", "; fails: <1>", "; fails: 8"] {
        assert!(with("prove_checks", wrong).is_err(), "{wrong}");
    }
    assert!(with("remove_load_freeze", "; fails: <1> 8").is_err());
}

#[test]
fn a_condition_with_shared_parts_is_read_in_linear_time() {
    let level = |at: u32| format!("%c{at} = and i1 %c{}, %c{}\n", at - 1, at - 2);
    let head = "; passes: prove_checks\n; parameters: 8\ndefine void @f(i64 %a) {\n; holds: <1> 7\n; fails: <1> 9";
    let leaves = "%c0 = icmp ult i64 %a, 8\n%c1 = icmp ne i64 %a, 3";
    let end = "br i1 %c80, label %good, label %bad\ngood:\nret void\nbad:\nunreachable\n}";
    assert_eq!(test(&format!("{head}\n{leaves}\n{}{end}", (2..=80).map(level).collect::<String>())), Ok(()));
}

fn test(text: &str) -> Result<(), String> {
    let script = Script::read(text)?;
    with_kernel(text, Options::default(), |kernel| run(script, kernel)).map_err(|problem| format!("{problem:?}"))?
}

fn run(script: Script, kernel: &mut Kernel) -> Result<(), String> {
    kernel.image.parameters = script.parameters;
    let mut proofs = HashMap::new();
    let is_analysed = script.passes.contains(&ANALYSE);
    for pass in script.passes.into_iter().filter(|&pass| pass != ANALYSE) {
        let result = apply(pass, kernel, &mut proofs).and_then(|()| kernel.module.verify());
        result.map_err(|problem| format!("`{pass}` failed: {problem:?}\n{}", kernel.module.text()))?;
    }
    // Expectations see only the IR, so what the runtime is told goes in the name of an instruction.
    if let Some(SmallLaunch { max_blocks, flat, words }) = kernel.notes.limits.take() {
        let note = Builder::before(kernel.entry().instructions()[0]).freeze(kernel.module.int(1).zero());
        note.set_name(&format!("blocks {max_blocks} flat {flat:?} words {words:?}"));
    }
    let warnings = String::from_iter(kernel.notes.warnings.iter().map(|each| format!("warning: {}\n", each.message)));
    let unmet = script.functions.iter().filter_map(|(name, expectations)| {
        let output = kernel.module.function(name).map_or_else(String::new, |function| {
            let text = if is_analysed {
                as_entry(function, || listing::annotated(kernel, function))
            } else {
                function.to_string()
            };
            text + &warnings
        });
        let proof = proofs.get(*name);
        let Expectation { line, comment, .. } = first_unmet(expectations, &output, proof)?;
        let proof = proof.map_or_else(String::new, |proof| format!("\n{proof}"));
        Some(format!("line {line}: `{comment}` does not hold of\n{output}{proof}"))
    });
    unmet.reduce(|all, next| format!("{all}\n{next}")).map_or(Ok(()), Err)
}

fn apply(name: &str, kernel: &mut Kernel, proofs: &mut HashMap<String, Proof>) -> Result<(), Problem> {
    let Some(pass) = table::passes().into_iter().find(|pass| pass.name == name) else { return kernel.run(name) };
    let run = |kernel: &mut Kernel| (pass.run)(kernel, &Libraries::new(&[], false));
    if ON_THE_ENTRY.contains(&name) {
        for function in kernel.module.definitions() {
            as_entry(function, || run(kernel))?;
            proofs.extend(kernel.notes.proof.take().map(|proof| (function.name(), proof)));
        }
        return Ok(());
    }
    run(kernel).map(drop)
}

fn as_entry<T>(function: Value, work: impl FnOnce() -> T) -> T {
    let name = function.name();
    function.set_name(ENTRY);
    let result = work();
    function.set_name(&name);
    result
}

impl Script<'_> {
    fn read(text: &str) -> Result<Script<'_>, String> {
        let mut script = Script::default();
        for (line, comment) in (1..).zip(text.lines().map(str::trim)) {
            if let Some((_, name)) = comment.split_once('@').filter(|_| comment.starts_with("define ")) {
                script.functions.push((name.split('(').next().unwrap_or(name), Vec::new()));
            }
            let directive = comment.strip_prefix("; ").filter(|rest| rest.starts_with(char::is_lowercase));
            let Some((key, pattern)) = directive.and_then(|rest| rest.split_once(": ")) else { continue };
            let bad = || format!("line {line}: `{comment}` is not understood here");
            let claim = match key {
                "passes" => {
                    script.passes.extend(pattern.split(' '));
                    continue;
                }
                "parameters" => {
                    script.parameters = pattern.split(' ').map(str::parse).collect::<Result<_, _>>().or(Err(bad()))?;
                    continue;
                }
                "key" if matches!(pattern, "fast_math = true" | "fma = false") => continue,
                "check" => Claim::Next(pattern),
                "not" => Claim::Count(0, pattern),
                "holds" | "fails" => Claim::verdict(key == "holds", pattern, &script.parameters).ok_or_else(bad)?,
                _ => {
                    let count = key.strip_prefix("count ").and_then(|count| count.parse().ok());
                    Claim::Count(count.ok_or_else(bad)?, pattern)
                }
            };
            script.functions.last_mut().ok_or_else(bad)?.1.push(Expectation { line, comment, claim });
        }
        match script.functions.iter().find(|(_, expectations)| expectations.is_empty()) {
            Some((name, _)) => Err(format!("nothing is expected of `{name}`")),
            None if script.passes.is_empty() => Err("no comment names the passes".into()),
            None => Ok(script),
        }
    }
}

impl Claim<'_> {
    /// An argument that is left out is zero.
    fn verdict(holds: bool, launch: &str, sizes: &[u32]) -> Option<Self> {
        let (grid, arguments) = launch.strip_prefix('<')?.split_once("> ")?;
        let (mut blocks, mut parameters) = ([1; 3], Vec::new());
        for (axis, count) in grid.split(", ").enumerate() {
            *blocks.get_mut(axis)? = count.parse().ok()?;
        }
        for (index, argument) in arguments.split(' ').enumerate() {
            parameters.extend(argument.parse::<i128>().ok()?.to_le_bytes().get(..*sizes.get(index)? as usize)?);
        }
        parameters.resize(sizes.iter().sum::<u32>() as usize, 0);
        Some(Claim::Verdict { holds, blocks, parameters })
    }
}

fn first_unmet<'a>(all: &'a [Expectation], output: &str, proof: Option<&Proof>) -> Option<&'a Expectation<'a>> {
    let mut rest = output.lines();
    let has = |line: &str, pattern: &str| {
        pattern.split("...").try_fold(line, |line, piece| Some(line.split_once(piece)?.1)).is_some()
    };
    all.iter().find(|expectation| match expectation.claim {
        _ if output.is_empty() => true,
        Claim::Next(pattern) => !rest.any(|line| has(line, pattern)),
        Claim::Count(count, pattern) => output.lines().filter(|line| has(line, pattern)).count() != count,
        Claim::Verdict { holds, blocks, ref parameters } => {
            proof.is_none_or(|proof| proof.holds(Launch { blocks, parameters }, &mut Vec::new()) != holds)
        }
    })
}
