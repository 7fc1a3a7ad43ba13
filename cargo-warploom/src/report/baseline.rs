//! The file of `--save` and `--check`: figures that a later build must not exceed.

mod pairing;

use super::kernel::{self, Kernel};
use anyhow::{Context, Result, bail, ensure};
use pairing::{Pair, Pairing};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::{fmt, fs, path::Path};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    version: u32,
    kernels: Vec<Entry>,
}

/// It holds no line numbers, so that it changes only when a figure or a closure does.
#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    path: String,
    /// The whole path, where `path` leaves something out. Warploom 0.1.0 did not write it, and ignores it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    instance: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    closure_source: Option<String>,
    arch: String,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Figures {
    registers: u32,
    spill: u32,
    local: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    recursive: bool,
    shared: u32,
    constant: u32,
    warps_per_sm: u32,
}

impl Entry {
    /// The path, without the number that distinguishes it from kernels of the same name.
    fn name(&self) -> &str {
        let numbered = self.path.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.map_or(&self.path, |(name, _)| name)
    }

    fn instance(&self) -> &str {
        self.instance.as_ref().unwrap_or(&self.path)
    }

    fn has_closure(&self) -> bool {
        self.path.contains("{closure#")
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` on {}", self.path, self.arch)
    }
}

impl Baseline {
    pub(super) fn of(kernels: &[Kernel]) -> Baseline {
        let entries = kernel::rows(kernels).filter_map(|row| {
            let (Kernel { path, identity, .. }, resources) = (row.kernel, row.resources?);
            Some(Entry {
                path: path.clone(),
                instance: (identity.instance != *path).then(|| identity.instance.clone()),
                closure_source: identity.closure_source.clone(),
                arch: resources.arch.to_string(),
                figures: Figures {
                    registers: resources.registers,
                    spill: resources.spill,
                    local: resources.local,
                    recursive: row.image.recursion.is_some(),
                    shared: resources.shared,
                    constant: resources.constant,
                    warps_per_sm: resources.occupancy().warps_per_sm,
                },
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
        // Windows editors and PowerShell's `>` write UTF-16. A byte-order mark overrides the encoding named here.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        ensure!(!is_malformed, "it is not UTF-8 or UTF-16 text");
        let Versioned { version } = serde_json::from_str(&text)?;
        ensure!(
            version == VERSION,
            "it has format version {version}, and this cargo-warploom reads version {VERSION}; update the tool"
        );
        let baseline: Baseline = serde_json::from_str(&text)?;
        let names: HashSet<_> = baseline.kernels.iter().map(Entry::to_string).collect();
        ensure!(names.len() == baseline.kernels.len(), "it lists a kernel twice for one architecture");
        Ok(baseline)
    }

    /// Prints every difference, and fails if any is a regression.
    pub(super) fn check(&self, now: &Baseline) -> Result<()> {
        let Pairing { pairs, removed, added } = pairing::pair(&self.kernels, &now.kernels);
        let (mut compared, mut worse) = (0, String::new());
        for pair in &pairs {
            compared += pair.new.len();
            let name = pair.new.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ");
            for Change { text, is_worse } in changes(pair) {
                if is_worse {
                    worse += &format!("\n  {name}: {text}");
                } else {
                    eprintln!("note: {name} got better: {text}");
                }
            }
        }
        added.iter().for_each(|entry| eprintln!("note: {entry} is not in the baseline"));
        removed.iter().for_each(|entry| eprintln!("note: {entry} is in the baseline, but not in this report"));
        let is_ambiguous = [added, removed].iter().all(|entries| entries.iter().any(|entry| entry.has_closure()));
        if is_ambiguous {
            eprintln!("note: a closure is not compared if it could be taken for another; `--save` records it anew");
        }
        ensure!(compared > 0 || is_ambiguous, "nothing was checked: no kernel of this build is in the baseline");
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

/// Among several kernels, each figure is compared by rank. If the nth largest has grown, then so has some kernel's own.
fn changes(Pair { old, new }: &Pair) -> Vec<Change> {
    let differences = |figure: fn(&Figures) -> u32| {
        let [old, new] = [old, new].map(|entries| {
            let mut ranked = Vec::from_iter(entries.iter().map(|entry| figure(&entry.figures)));
            ranked.sort();
            ranked
        });
        old.into_iter().zip(new).filter(|(old, new)| old != new)
    };
    let describe_change = |what: &'static str, more_is_worse: bool| {
        move |(old, new)| Change {
            text: format!("{what} went from {old} to {new}"),
            is_worse: (new > old) == more_is_worse,
        }
    };
    let mut changes = Vec::new();
    changes.extend(differences(|figures| figures.registers).map(describe_change("registers", true)));
    changes.extend(differences(|figures| figures.spill).map(describe_change("spilled bytes", true)));
    changes.extend(differences(|figures| figures.local).map(describe_change("local bytes", true)));
    changes.extend(differences(|figures| figures.shared).map(describe_change("shared bytes", true)));
    changes.extend(differences(|figures| figures.constant).map(describe_change("constant bytes", true)));
    changes.extend(differences(|figures| figures.warps_per_sm).map(describe_change("resident warps", false)));
    changes.extend(differences(|figures| figures.recursive.into()).map(|(old, new)| Change {
        text: format!("it is {} recursive", if new > old { "now" } else { "no longer" }),
        is_worse: new > old,
    }));
    changes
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
        for saved in [SAVED.into(), edited.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(verdict(&saved, SAVED), Ok(()));
        }
    }

    #[test]
    fn a_file_that_is_not_text_is_refused() {
        for saved in [&b"\x89PNG\r\n"[..], b"{\"path\": \"gr\xf6\xdfe\"}", b"\xff\xfe{\0\0"] {
            assert_eq!(verdict(saved, SAVED).unwrap_err(), "it is not UTF-8 or UTF-16 text");
        }
    }

    #[test]
    fn each_figure_may_improve_but_not_worsen() {
        for (figure, worse, message) in [
            (": 20,", ": 21,", "registers went from 20 to 21"),
            (": 4,", ": 5,", "spilled bytes went from 4 to 5"),
            (": 8,", ": 9,", "local bytes went from 8 to 9"),
            (": 8,", ": 8, \"recursive\": true,", "it is now recursive"),
            (": 12,", ": 13,", "shared bytes went from 12 to 13"),
            (": 16,", ": 17,", "constant bytes went from 16 to 17"),
            (": 48}", ": 40}", "resident warps went from 48 to 40"),
        ] {
            let worse = SAVED.replace(figure, worse);
            assert!(verdict(SAVED.as_bytes(), &worse).unwrap_err().contains(message), "{message}");
            assert_eq!(verdict(worse.as_bytes(), SAVED), Ok(()), "{message}");
        }
    }

    /// Instances of one kernel, each as its closure's function and number, its text, and its registers.
    fn closures(all: &[(&str, u32, &str, u32)]) -> Baseline {
        let entry = |(index, &(function, number, text, registers)): (usize, &(&str, u32, &str, u32))| {
            let mut entry = Baseline::parse(SAVED.as_bytes()).unwrap().kernels.remove(0);
            entry.path = format!("app::map::<{{closure#{number}}}>#{}", index + 2);
            entry.instance = Some(format!("app::map::<app::{function}::{{closure#{number}}}>"));
            (entry.closure_source, entry.figures.registers) = (Some(text.into()), registers);
            entry
        };
        Baseline { version: VERSION, kernels: all.iter().enumerate().map(entry).collect() }
    }

    /// The registers that each pair went from and to.
    fn paired(old: &Baseline, new: &Baseline) -> String {
        let registers = |entries: &[&Entry]| Vec::from_iter(entries.iter().map(|entry| entry.figures.registers));
        let show = |pair: &Pair| format!("{:?}{:?}", registers(&pair.old), registers(&pair.new));
        let mut pairs = Vec::from_iter(pairing::pair(&old.kernels, &new.kernels).pairs.iter().map(show));
        pairs.sort();
        pairs.join(" ")
    }

    #[test]
    fn a_closure_is_compared_only_with_itself() {
        let old = closures(&[("f", 0, "a", 10), ("f", 1, "b", 20)]);
        for (what, new, pairs) in [
            ("swapped", &[("f", 0, "b", 21), ("f", 1, "a", 11)][..], "[10][11] [20][21]"),
            ("inserted", &[("f", 0, "c", 31), ("f", 1, "a", 11), ("f", 2, "b", 21)], "[10][11] [20][21]"),
            ("removed", &[("f", 0, "b", 21)], "[20][21]"),
            ("moved", &[("f", 0, "b", 21), ("g", 0, "a", 11)], "[10][11] [20][21]"),
            ("edited", &[("f", 0, "a", 11), ("f", 1, "B", 21)], "[10][11] [20][21]"),
            ("both edited", &[("f", 0, "A", 11), ("f", 1, "B", 21)], "[10, 20][11, 21]"),
            ("inserted and edited", &[("f", 0, "c", 31), ("f", 1, "A", 11), ("f", 2, "b", 21)], "[20][21]"),
            ("replaced elsewhere", &[("f", 0, "a", 11), ("g", 1, "c", 31)], "[10][11]"),
        ] {
            assert_eq!(paired(&old, &closures(new)), pairs, "{what}");
        }
    }

    #[test]
    fn closures_that_have_only_names_are_compared_as_a_set() {
        let mut old = closures(&[("f", 0, "a", 10), ("f", 1, "b", 20)]);
        old.kernels.iter_mut().for_each(|entry| (entry.instance, entry.closure_source) = (None, None));
        assert!(old.check(&closures(&[("f", 0, "b", 20), ("f", 1, "a", 10)])).is_ok());
        let worse = old.check(&closures(&[("f", 0, "b", 20), ("f", 1, "a", 11)])).unwrap_err();
        assert!(worse.to_string().contains("registers went from 10 to 11"), "{worse}");

        assert_eq!(paired(&old, &closures(&[("f", 0, "c", 30), ("f", 1, "a", 10), ("f", 2, "b", 20)])), "");
        let merged = closures(&[("f", 0, "a", 10), ("g", 0, "a", 10), ("f", 1, "b", 20)]);
        assert_eq!(paired(&old, &merged), "[10, 20][10, 20]");
    }

    #[test]
    fn what_cannot_be_compared_does_not_pass() {
        for (saved, message) in [
            (r#"{"version": 2, "kernels": {}}"#.into(), "format version 2"),
            (SAVED.replace("sm_90", "sm_80"), "nothing was checked"),
            (SAVED.replace("\"spill\": 4,", ""), "missing field `spill`"),
            (SAVED[..60].into(), "line 2"),
        ] {
            assert!(verdict(saved.as_bytes(), SAVED).unwrap_err().contains(message), "{message}");
        }
    }
}
