//! Deletes each wait, fence and barrier from a kernel in turn, to see whether the simulator notices.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use warploom::{__private::simulator_with_edit, Device, Result};

/// By how their instructions begin. The two halves of the cluster's barrier go together.
const KINDS: [&str; 15] = [
    "barrier.cluster",
    "barrier.sync",
    "bar.sync",
    "bar.arrive",
    "bar.warp.sync",
    "mbarrier.arrive",
    "mbarrier.try_wait",
    "fence.acq_rel",
    "fence.mbarrier_init",
    "fence.proxy",
    "wgmma.fence",
    "wgmma.commit_group",
    "wgmma.wait_group",
    "cp.async.bulk.commit_group",
    "cp.async.bulk.wait_group",
];

/// The instructions of one kind that come from one line of the source.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    file: String,
    line: u32,
    kind: &'static str,
}

/// `ptx` without the sites that `deletes` chooses.
fn edit(ptx: &str, mut deletes: impl FnMut(Site) -> bool) -> String {
    let file_name = |number: &str| {
        let is_it = |line: &&str| line.split_whitespace().take(2).eq([".file", number]);
        ptx.lines().find(is_it).unwrap().rsplit(['/', '"']).nth(1).unwrap().to_owned()
    };
    let (mut file, mut line, mut edited) = ("", 0, String::new());
    for text in ptx.lines() {
        if let [".loc", number, at, ..] = text.split_whitespace().collect::<Vec<_>>()[..] {
            (file, line) = (number, at.parse().unwrap());
        }
        for statement in text.split_inclusive(';') {
            let kind = KINDS.into_iter().find(|kind| statement.trim_start().starts_with(kind));
            match kind.filter(|&kind| deletes(Site { file: file_name(file), line, kind })) {
                Some("mbarrier.try_wait") => {
                    edited += &format!("mov.pred {} 1;", statement.split_whitespace().nth(1).unwrap())
                }
                Some(_) => {}
                None => edited += statement,
            }
        }
        edited += "\n";
    }
    edited
}

/// Runs `test` as it is, and then without each site. Gives the deletions that caused no report, in the order of their
/// lines, as in `fence.proxy in ring.rs`.
pub(crate) fn unreported(test: impl Fn(&Device) -> Result<()>) -> Result<Vec<String>> {
    let sites = Arc::new(Mutex::new(BTreeSet::new()));
    let found = Arc::clone(&sites);
    test(&simulator_with_edit(move |ptx| {
        edit(ptx, |site| {
            found.lock().unwrap().insert(site);
            false
        })
    })?)?;
    let (sites, mut unreported) = (sites.lock().unwrap().clone(), Vec::new());
    assert!(!sites.is_empty(), "the kernel has nothing to delete");
    for site in sites {
        let name = format!("{} in {}", site.kind, site.file);
        println!("without {name}:{}", site.line);
        match test(&simulator_with_edit(move |ptx| edit(ptx, |other| other == site))?) {
            Ok(()) => unreported.push(name),
            Err(error) if error.fault().is_some() => println!("{error}"),
            Err(error) => return Err(error),
        }
    }
    Ok(unreported)
}
