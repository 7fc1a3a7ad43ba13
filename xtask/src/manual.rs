//! Checks that the README lists each page of the manual, that the doctests run all its Rust, and that its links lead
//! somewhere.

use crate::cargo::root;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// What a fenced block may be marked as. Anything else, such as `ignore` or a misspelling, could hide Rust from rustdoc.
const LANGUAGES: &[&str] = &["rust", "llvm", "sh", "text", "toml"];

pub(crate) fn check() -> Result<()> {
    let root = root();
    let mut names = vec!["README.md".to_owned()];
    for entry in fs::read_dir(root.join("docs"))? {
        names.push(format!("docs/{}", entry?.file_name().display()));
    }
    names.retain(|name| name.ends_with(".md"));

    let (readme, doctests) = (read(&root.join("README.md"))?, read(&root.join("src/manual.rs"))?);
    let mut problems = Vec::new();
    for name in &names {
        if !doctests.contains(&format!("include_str!(\"../{name}\")")) {
            problems.push(format!("{name}: src/manual.rs does not include it, so its Rust is not tested"));
        }
        if name != "README.md" && !readme.contains(&format!("]({name})")) {
            problems.push(format!("{name}: README.md does not link to it"));
        }
        let path = root.join(name);
        let page = Page::parse(&read(&path)?);
        for language in page.languages.iter().filter(|language| !LANGUAGES.contains(&language.as_str())) {
            problems.push(format!("{name}: a block is marked `{language}`, which is none of {}", LANGUAGES.join(", ")));
        }
        for link in &page.links {
            if !leads_somewhere(&path, link)? {
                problems.push(format!("{name}: the link to {link} leads nowhere"));
            }
        }
    }
    ensure!(problems.is_empty(), "the manual needs mending\n{}", problems.join("\n"));
    Ok(())
}

fn leads_somewhere(page: &Path, link: &str) -> Result<bool> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    Ok(target.exists() && (anchor.is_empty() || Page::parse(&read(&target)?).anchors.iter().any(|each| each == anchor)))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))
}

#[derive(Default)]
struct Page {
    /// What follows each opening fence.
    languages: Vec<String>,
    /// The names by which links reach the headings.
    anchors: Vec<String>,
    /// The links that stay within the checkout.
    links: Vec<String>,
}

impl Page {
    fn parse(text: &str) -> Page {
        let (mut page, mut fenced) = (Page::default(), false);
        for line in text.lines() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                fenced = !fenced;
                page.languages.extend(fenced.then(|| language.to_owned()));
            } else if !fenced {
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
