//! Runs `filetests/*.ll`: LLVM text whose comments say what to run and what must come of it.
//!
//! | Comment | Meaning |
//! | --- | --- |
//! | `; passes: merge function(dce)` | Ours by name, and any other word as a pipeline of LLVM's. |
//! | `; parameters: 8 8 16` | The sizes of the entry's parameters. |
//! | `; check: text` | A line holds `text`, after the line that the last `check` found. |
//! | `; not: text` | No line holds it. |
//! | `; count 2: text` | Exactly that many do. |
//!
//! An expectation is about the function that it stands in, and `...` in its text stands for anything. Prose starts
//! with a capital. LLVM's verifier runs after each pass.

use super::checks::{hoist, merge};
use super::*;
use crate::instance::Instance;
use crate::ir::Context;
use gpu_model::{Arch, manifest::Manifest};
use std::{fs, path::Path};

#[derive(Default)]
struct Script<'a> {
    passes: Vec<&'a str>,
    parameters: Vec<u32>,
    functions: Vec<(&'a str, Vec<Expectation<'a>>)>,
}

struct Expectation<'a> {
    line: usize,
    comment: &'a str,
    /// How many lines must match, or `None` for the next in order.
    count: Option<usize>,
    pattern: &'a str,
}

#[test]
fn every_file_meets_its_expectations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let failure = |path: &Path| {
        test(&fs::read_to_string(path).unwrap()).err().map(|failure| format!("{}: {failure}", path.display()))
    };
    let failures: Vec<String> = paths.iter().filter_map(|path| failure(path)).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

#[test]
fn a_wrong_expectation_fails() {
    let with = |comments| test(&format!("; passes: thaw\ndefine i8 @f() {{\n{comments}\nret i8 1\n}}"));
    assert_eq!(with("; check: define\n; check: ret ... 1\n; not: load\n; count 2: i8"), Ok(()));
    for wrong in ["; check: load", "; check: ret\n; check: define", "; not: ret", "; count 2: ret", "; chekc: ret", ""]
    {
        assert!(with(wrong).is_err(), "{wrong}");
    }
}

fn test(text: &str) -> Result<(), String> {
    let script = Script::read(text)?;
    let (context, instance) = (Context::new(), instance());
    let describe = |problem: Problem| format!("{problem:?}");
    let module = context.parse(text).map_err(describe)?;
    let mut kernel = Kernel::new(&context, module, &instance, Arch::Sm90).map_err(describe)?;
    kernel.image.parameters = script.parameters;
    kernel.module.verify().map_err(describe)?;
    for pass in script.passes {
        let result = apply(pass, &kernel).and_then(|()| kernel.module.verify());
        result.map_err(|problem| format!("`{pass}` failed: {problem:?}\n{}", kernel.module.text()))?;
    }
    let unmet = script.functions.iter().filter_map(|(name, expectations)| {
        let output = kernel.module.function(name).map_or_else(String::new, |function| function.to_string());
        let Expectation { line, comment, .. } = first_unmet(expectations, &output)?;
        Some(format!("line {line}: `{comment}` does not hold of\n{output}"))
    });
    unmet.reduce(|all, next| format!("{all}\n{next}")).map_or(Ok(()), Err)
}

fn apply(pass: &str, kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    match pass {
        "addresses" => addresses::run(module),
        "alignment" => alignment::expose(module),
        "alignment_tested" => _ = alignment::assume_tested(module)?,
        "compares" => compares::keep_apart(module),
        "counters" => counters::run(module),
        "float_casts" => float_casts::run(module)?,
        "hoist" => _ = hoist::run(module, hoist::Loops::All)?,
        "hoist_nested" => _ = hoist::run(module, hoist::Loops::Nested)?,
        "latches" => _ = latches::run(module),
        "merge" => merge::run(module),
        "narrow" => narrow::run(module)?,
        "null_checks" => null_checks::remove(module),
        "options" => options::thread(kernel)?,
        "pins" => pins::insert(module),
        "small_launch" => {
            // Expectations see only the IR, so what the runtime is told goes in the name of an instruction.
            let limits = small_launch::assume(kernel);
            let note = crate::ir::Builder::before(kernel.entry().instructions()[0]).freeze(module.int(1).zero());
            note.set_name(&format!("blocks {} words {:?}", limits.most_blocks, limits.words));
        }
        "thaw" => thaw::run(module),
        "wide_copies" => wide_copies::run(module),
        llvm => kernel.run(llvm)?,
    }
    Ok(())
}

fn instance() -> Instance {
    let manifest = Manifest {
        name: "test".into(),
        module: String::new(),
        at: Default::default(),
        block: [256, 1, 1],
        budget: Default::default(),
        carveout: None,
        cluster: None,
        images: Vec::new(),
    };
    let (function, archs, faults) = Default::default();
    Instance { key: 0, origin: 0, function, manifest, archs, fma: true, wants_narrow: true, faults }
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
            let count = match key {
                "passes" => {
                    script.passes.extend(pattern.split(' '));
                    continue;
                }
                "parameters" => {
                    script.parameters = pattern.split(' ').map(str::parse).collect::<Result<_, _>>().or(Err(bad()))?;
                    continue;
                }
                "check" => None,
                "not" => Some(0),
                _ => Some(key.strip_prefix("count ").and_then(|count| count.parse().ok()).ok_or_else(bad)?),
            };
            script.functions.last_mut().ok_or_else(bad)?.1.push(Expectation { line, comment, count, pattern });
        }
        match script.functions.iter().find(|(_, expectations)| expectations.is_empty()) {
            Some((name, _)) => Err(format!("nothing is expected of `{name}`")),
            None if script.passes.is_empty() => Err("no comment names the passes".into()),
            None => Ok(script),
        }
    }
}

fn first_unmet<'a>(expectations: &'a [Expectation], output: &str) -> Option<&'a Expectation<'a>> {
    let mut rest = output.lines();
    expectations.iter().find(|Expectation { count, pattern, .. }| {
        let holds =
            |line: &str| pattern.split("...").try_fold(line, |line, piece| Some(line.split_once(piece)?.1)).is_some();
        match count {
            _ if output.is_empty() => true,
            Some(count) => output.lines().filter(|line| holds(line)).count() != *count,
            None => !rest.any(holds),
        }
    })
}
