//! Checks that the README lists each page of the manual, that the doctests run all its Rust, that the errors it
//! quotes are those that the UI tests expect, and that no link in it or in CONTRIBUTING.md is broken.

use crate::cargo::root;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// What a fenced block may be marked as. Anything else, such as `ignore` or a misspelling, could hide Rust from
/// rustdoc.
const LANGUAGES: &[&str] = &["rust", "llvm", "sh", "text", "toml"];

const UI_TESTS: &str = "tests/packages/ui/fail";

pub(crate) fn check() -> Result<()> {
    let root = root();
    let mut names = vec!["README.md".to_owned()];
    for entry in fs::read_dir(root.join("docs"))? {
        names.push(format!("docs/{}", entry?.file_name().display()));
    }
    names.retain(|name| name.ends_with(".md"));

    let (readme, doctests) = (read(&root.join("README.md"))?, read(&root.join("src/manual.rs"))?);
    let (errors, mut problems) = (expected_errors(&root)?, Vec::new());
    for name in &names {
        if !doctests.contains(&format!("include_str!(\"../{name}\")")) {
            problems.push(format!("{name}: src/manual.rs does not include it, so its Rust is not tested"));
        }
        if name != "README.md" && !readme.contains(&format!("]({name})")) {
            problems.push(format!("{name}: README.md does not link to it"));
        }
        let page = Page::parse(&read(&root.join(name))?);
        for Block { language, text } in &page.blocks {
            if !LANGUAGES.contains(&language.as_str()) {
                let known = LANGUAGES.join(", ");
                problems.push(format!("{name}: a block is marked `{language}`, which is none of {known}"));
            }
            if text.starts_with("error: kernel") && !errors.contains(&as_in_a_program(text)) {
                problems.push(format!("{name}: no file in {UI_TESTS} expects this error:\n{text}"));
            }
        }
    }
    for name in names.iter().map(String::as_str).chain(["CONTRIBUTING.md"]) {
        let path = root.join(name);
        for link in &Page::parse(&read(&path)?).links {
            if !target_exists(&path, link)? {
                problems.push(format!("{name}: the link to {link} is broken"));
            }
        }
    }
    ensure!(problems.is_empty(), "the manual has errors\n{}", problems.join("\n"));
    Ok(())
}

fn expected_errors(root: &Path) -> Result<String> {
    let mut errors = String::new();
    for entry in fs::read_dir(root.join(UI_TESTS))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "stderr") {
            errors += &as_in_a_program(&read(&path)?);
        }
    }
    Ok(errors)
}

/// `error` with `src/main.rs` for each source file, as a page may show it.
fn as_in_a_program(error: &str) -> String {
    let renamed = |word: &str| word.split_once(".rs:").map_or(word.into(), |(_, line)| format!("src/main.rs:{line}"));
    error.split_inclusive([' ', '(', '\n']).map(renamed).collect()
}

fn target_exists(page: &Path, link: &str) -> Result<bool> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    Ok(target.exists() && (anchor.is_empty() || Page::parse(&read(&target)?).anchors.iter().any(|each| each == anchor)))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))
}

#[derive(Default)]
struct Page {
    blocks: Vec<Block>,
    /// The names by which links reach the headings.
    anchors: Vec<String>,
    /// The links that stay within the checkout.
    links: Vec<String>,
}

/// A fenced code block.
struct Block {
    language: String,
    text: String,
}

impl Page {
    fn parse(text: &str) -> Page {
        let (mut page, mut fenced) = (Page::default(), false);
        for line in text.lines() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                fenced = !fenced;
                page.blocks.extend(fenced.then(|| Block { language: language.into(), text: String::new() }));
            } else if let Some(block) = page.blocks.last_mut().filter(|_| fenced) {
                block.text += &format!("{line}\n");
            } else {
                page.anchors.extend(line.starts_with('#').then(|| anchor(line)));
                let links = line.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
                page.links.extend(links.filter(|link| !link.contains("://")).map(str::to_owned));
            }
        }
        page
    }
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
}
