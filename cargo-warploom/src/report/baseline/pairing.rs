//! Decides which entries of two baselines describe the same kernel.
//!
//! A name is not enough. rustc numbers a function's closures in order, so `{closure#1}` is another closure as soon as
//! one is added above it, and the name leaves out which function it is in.

use super::Entry;
use std::collections::{BTreeMap, HashSet};

/// Entries for one architecture that describe the same kernels, though which is which may be unknown.
pub(super) struct Pair<'a> {
    pub(super) old: Vec<&'a Entry>,
    pub(super) new: Vec<&'a Entry>,
}

pub(super) struct Pairing<'a> {
    pub(super) pairs: Vec<Pair<'a>>,
    pub(super) removed: Vec<&'a Entry>,
    pub(super) added: Vec<&'a Entry>,
}

/// Puts an entry in a group, and names it as a member. Two groups pair if they have the same members.
struct Key {
    group: String,
    member: String,
}

impl Key {
    fn group(group: String) -> Key {
        Key { group, member: String::new() }
    }

    /// Groups the paths that differ only in their closures' numbers.
    fn numbered(path: &str) -> Key {
        Key { group: unnumbered(path), member: path.into() }
    }
}

pub(super) fn pair<'a>(old: &'a [Entry], new: &'a [Entry]) -> Pairing<'a> {
    let mut pairing = Pairing { pairs: Vec::new(), removed: Vec::from_iter(old), added: Vec::from_iter(new) };
    pairing.by(|entry| (!entry.has_closure()).then(|| Key::group(entry.instance().into())));
    // A closure with the same text, in the same function or else in another.
    for path in [Entry::instance, Entry::name] {
        pairing.by(|entry| Some(Key::group(unnumbered(path(entry)) + entry.closure_source.as_ref()?)));
    }
    // Closures that were edited, if all those of their function still have their numbers.
    pairing.by(|entry| Some(Key::numbered(entry.instance())));
    // A type that moved to another module.
    pairing.by(|entry| (!entry.has_closure()).then(|| Key::group(entry.name().into())));

    // Warploom 0.1.0 saved names alone, and one entry for kernels of the same name with equal figures.
    if old.iter().all(|entry| entry.instance.is_none()) {
        pairing.by(|entry| Some(Key::numbered(entry.name())));
        for entries in [&mut pairing.removed, &mut pairing.added] {
            let mut seen = HashSet::new();
            entries.retain(|&entry| seen.insert((entry.name(), &entry.arch, entry.figures)));
        }
        pairing.by(|entry| Some(Key::numbered(entry.name())));
    }
    pairing
}

impl<'a> Pairing<'a> {
    /// Pairs what it can of the entries that are left.
    fn by(&mut self, key: impl Fn(&Entry) -> Option<Key>) {
        let groups = |entries: &[&'a Entry]| {
            let mut groups: BTreeMap<_, (Vec<String>, Vec<&Entry>)> = BTreeMap::new();
            for (Key { group, member }, entry) in entries.iter().filter_map(|&entry| Some((key(entry)?, entry))) {
                let (members, entries) = groups.entry((group, &entry.arch)).or_default();
                members.push(member);
                entries.push(entry);
            }
            groups.values_mut().for_each(|(members, _)| members.sort());
            groups
        };
        let mut new_groups = groups(&self.added);
        for (group, (old_members, old)) in groups(&self.removed) {
            if let Some((_, new)) = new_groups.remove(&group).filter(|(members, _)| *members == old_members) {
                self.removed.retain(|entry| !old.contains(entry));
                self.added.retain(|entry| !new.contains(entry));
                self.pairs.push(Pair { old, new });
            }
        }
    }
}

/// `path` without its closures' numbers.
fn unnumbered(path: &str) -> String {
    let pieces = path.split("{closure#").map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    pieces.collect::<Vec<_>>().join("{closure")
}
