//! The file of `--save` and `--check`: figures that a later build must not exceed.

use super::kernel::{self, Kernel};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::{fs, path::Path};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    version: u32,
    kernels: Vec<Entry>,
}

/// It holds no line numbers, so that it changes only when a figure does.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    arch: String,
    registers: u32,
    spill: u32,
    local: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    recursive: bool,
    shared: u32,
    constant: u32,
    warps_per_sm: u32,
}

impl Baseline {
    pub(super) fn of(kernels: &[Kernel]) -> Baseline {
        let entries = kernel::rows(kernels).filter_map(|row| {
            let resources = row.resources?;
            Some(Entry {
                path: row.kernel.path.clone(),
                arch: resources.arch.to_string(),
                registers: resources.registers,
                spill: resources.spill,
                local: resources.local,
                recursive: row.image.recursion.is_some(),
                shared: resources.shared,
                constant: resources.constant,
                warps_per_sm: resources.occupancy().warps_per_sm,
            })
        });
        Baseline { version: VERSION, kernels: entries.collect() }
    }

    pub(super) fn read(path: &Path) -> Result<Baseline> {
        let parsed = fs::read(path).map_err(Into::into).and_then(|bytes| Baseline::parse(&bytes));
        parsed.with_context(|| format!("could not read the baseline {} (`--save` writes one)", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Baseline> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = decode(bytes).context("it is not UTF-8 or UTF-16 text")?;
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { version } = serde_json::from_str(text)?;
        ensure!(
            version == VERSION,
            "it has format version {version}, and this cargo-warploom reads version {VERSION}; update the tool"
        );
        let baseline: Baseline = serde_json::from_str(text)?;
        ensure!(baseline.by_name().len() == baseline.kernels.len(), "it lists a kernel twice for one architecture");
        Ok(baseline)
    }

    fn by_name(&self) -> BTreeMap<String, &Entry> {
        self.kernels.iter().map(|entry| (format!("`{}` on {}", entry.path, entry.arch), entry)).collect()
    }

    /// Tells every difference, and fails if any is for the worse.
    pub(super) fn check(&self, now: &Baseline) -> Result<()> {
        let (before, now) = (self.by_name(), now.by_name());
        let (mut compared, mut worse) = (0, String::new());
        for (name, entry) in &now {
            let Some(old) = before.get(name) else {
                eprintln!("note: {name} is not in the baseline");
                continue;
            };
            compared += 1;
            for Change { text, is_worse } in changes(old, entry) {
                if is_worse {
                    worse += &format!("\n  {name}: {text}");
                } else {
                    eprintln!("note: {name} got better: {text}");
                }
            }
        }
        for name in before.keys().filter(|name| !now.contains_key(*name)) {
            eprintln!("note: {name} is in the baseline, but not in this report");
        }
        ensure!(compared > 0, "nothing was checked: no kernel of this build is in the baseline");
        if !worse.is_empty() {
            bail!("kernels got worse than the baseline:{worse}\nIf that is intended, accept it with `--save`.");
        }
        eprintln!("No kernel is worse than the baseline ({compared} compared)");
        Ok(())
    }
}

struct Change {
    text: String,
    is_worse: bool,
}

fn changes(old: &Entry, new: &Entry) -> impl Iterator<Item = Change> {
    let costs = [
        ("registers", old.registers, new.registers),
        ("spilled bytes", old.spill, new.spill),
        ("local bytes", old.local, new.local),
        ("shared bytes", old.shared, new.shared),
        ("constant bytes", old.constant, new.constant),
    ];
    let change = |what, old: u32, new: u32, is_worse| {
        (old != new).then(|| Change { text: format!("{what} went from {old} to {new}"), is_worse })
    };
    let occupancy = change("resident warps", old.warps_per_sm, new.warps_per_sm, new.warps_per_sm < old.warps_per_sm);
    let recursion = (old.recursive != new.recursive).then(|| Change {
        text: format!("it is {} recursive", if new.recursive { "now" } else { "no longer" }),
        is_worse: new.recursive,
    });
    let costs = costs.map(|(what, old, new)| change(what, old, new, new > old));
    costs.into_iter().chain([occupancy, recursion]).flatten()
}

/// Windows editors and PowerShell's `>` write UTF-16. JSON begins with ASCII, which shows the order of the bytes.
fn decode(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes.to_vec()).ok(),
    };
    String::from_utf16(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = r#"{"version": 1, "kernels": [
        {"path": "app::größe", "arch": "sm_90", "registers": 20, "spill": 4, "local": 8, "shared": 12, "constant": 16,
         "warps_per_sm": 48}]}"#;

    fn verdict(saved: &[u8], now: &str) -> Result<(), String> {
        let check = || Baseline::parse(saved)?.check(&Baseline::parse(now.as_bytes())?);
        check().map_err(|error| error.to_string())
    }

    #[test]
    fn it_reads_after_an_editor_saved_it() {
        let edited = format!("\u{feff}{}", SAVED.replace('\n', "\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| edited.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for saved in [edited.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(verdict(&saved, SAVED), Ok(()));
        }
    }

    #[test]
    fn each_figure_may_improve_but_not_worsen() {
        for (figure, worse, told) in [
            (": 20,", ": 21,", "registers went from 20 to 21"),
            (": 4,", ": 5,", "spilled bytes went from 4 to 5"),
            (": 8,", ": 9,", "local bytes went from 8 to 9"),
            (": 8,", ": 8, \"recursive\": true,", "it is now recursive"),
            (": 12,", ": 13,", "shared bytes went from 12 to 13"),
            (": 16,", ": 17,", "constant bytes went from 16 to 17"),
            (": 48}", ": 40}", "resident warps went from 48 to 40"),
        ] {
            let worse = SAVED.replace(figure, worse);
            assert!(verdict(SAVED.as_bytes(), &worse).unwrap_err().contains(told), "{told}");
            assert_eq!(verdict(worse.as_bytes(), SAVED), Ok(()), "{told}");
        }
    }

    #[test]
    fn what_cannot_be_compared_does_not_pass() {
        for (saved, told) in [
            (r#"{"version": 2, "kernels": {}}"#.into(), "format version 2"),
            (SAVED.replace("sm_90", "sm_80"), "nothing was checked"),
            (SAVED.replace("\"spill\": 4,", ""), "missing field `spill`"),
            (SAVED[..60].into(), "line 2"),
        ] {
            assert!(verdict(saved.as_bytes(), SAVED).unwrap_err().contains(told), "{told}");
        }
    }
}
