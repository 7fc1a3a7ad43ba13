//! Finds where a kernel's PTX has the most live values, and which lines of the source made them.
//!
//! ptxas reorders and recomputes, so this is an estimate. It is made only for an error.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A file's number and a line, as `.loc` has them.
type Place = (u32, u32);

const MAX_LISTED: usize = 4;

#[derive(Default)]
struct Instruction<'a> {
    place: Place,
    written: Vec<&'a str>,
    read: Vec<&'a str>,
    target: Option<&'a str>,
    /// Whether the next instruction can follow it.
    continues: bool,
    is_copy: bool,
}

/// A note for an error about spills, or `None` if the PTX has no lines.
pub(super) fn note(ptx: &str) -> Option<String> {
    let Peak { place, by_place } =
        ptx.split("\n}\n").filter_map(|function| Body::parse(function).peak()).max_by_key(Peak::total)?;
    let name = |(file, line): Place| {
        let path =
            ptx.lines().find_map(|text| text.trim().strip_prefix(".file")?.trim().strip_prefix(&format!("{file} ")));
        Some(format!("{}:{line}", path?.split('"').nth(1)?))
    };
    let total = by_place.values().sum::<usize>();
    let mut sources = Vec::from_iter(by_place.iter().filter(|&(&(_, line), &count)| line > 0 && count >= total / 30));
    sources.sort_by_key(|&(_, &count)| Reverse(count));
    let listed =
        sources.iter().take(MAX_LISTED).filter_map(|&(&place, count)| Some(format!("{count} from {}", name(place)?)));
    let listed = super::violation::list(listed);
    (!listed.is_empty()).then_some(format!("about {total} registers are live at {}, with {listed}", name(place)?))
}

struct Peak {
    place: Place,
    /// The live registers, by the line that writes them.
    by_place: BTreeMap<Place, usize>,
}

impl Peak {
    fn total(&self) -> usize {
        self.by_place.values().sum()
    }
}

#[derive(Default)]
struct Body<'a> {
    instructions: Vec<Instruction<'a>>,
    labels: FxHashMap<&'a str, usize>,
}

/// The back end's registers in `operands`, but for predicates.
fn registers(operands: &str) -> impl Iterator<Item = &str> {
    let words = operands.split(|mark: char| !mark.is_alphanumeric() && mark != '%');
    words.filter(|word| matches!(word.trim_end_matches(char::is_numeric), "%r" | "%rd" | "%rs" | "%rq" | "%f" | "%fd"))
}

fn width(register: &str) -> usize {
    match register.as_bytes()[2] {
        b'd' => 2,
        b'q' => 4,
        _ => 1,
    }
}

impl<'a> Body<'a> {
    fn parse(function: &'a str) -> Self {
        let (mut body, mut place) = (Body::default(), (0, 0));
        for line in function.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim()) {
            if let Some(numbers) = line.strip_prefix(".loc") {
                let mut numbers = numbers.split_whitespace().map(|number| number.parse().unwrap_or(0));
                place = numbers.next().zip(numbers.next()).filter(|&(_, line)| line > 0).unwrap_or(place);
            } else if let Some(label) = line.strip_suffix(':') {
                body.labels.insert(label, body.instructions.len());
            } else {
                body.instructions.extend(line.split(';').filter_map(|statement| Instruction::parse(statement, place)));
            }
        }
        body
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let Instruction { target, continues, .. } = self.instructions[index];
        let next = continues.then_some(index + 1).into_iter();
        next.chain(target.and_then(|label| self.labels.get(label).copied()))
            .filter(|&next| next < self.instructions.len())
    }

    fn peak(&self) -> Option<Peak> {
        let mut predecessors = vec![Vec::new(); self.instructions.len()];
        let mut readers = BTreeMap::<&str, Vec<usize>>::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            self.successors(index).for_each(|next| predecessors[next].push(index));
            instruction.read.iter().for_each(|register| readers.entry(register).or_default().push(index));
        }
        // Calls `visit` with each instruction before which the register is live.
        let mut visited_for = vec![usize::MAX; self.instructions.len()];
        let mut walks = 0;
        let mut walk = |register: &str, visit: &mut dyn FnMut(usize)| {
            walks += 1;
            let mut pending = readers[register].clone();
            while let Some(index) = pending.pop() {
                if std::mem::replace(&mut visited_for[index], walks) != walks {
                    visit(index);
                    let keeps_it = |&&before: &&usize| !self.instructions[before].written.contains(&register);
                    pending.extend(predecessors[index].iter().filter(keeps_it));
                }
            }
        };
        let sources = self.sources();
        let mut live = vec![0; self.instructions.len()];
        for register in readers.keys().filter(|register| sources.contains_key(*register)) {
            walk(register, &mut |index| live[index] += width(register));
        }
        let (peak, mut by_place) = ((0..live.len()).rev().max_by_key(|&index| live[index])?, BTreeMap::new());
        for (register, source) in readers.keys().filter_map(|register| Some((register, sources.get(register)?))) {
            walk(register, &mut |index| {
                *by_place.entry(*source).or_default() += usize::from(index == peak) * width(register)
            });
        }
        by_place.retain(|_, count| *count > 0);
        Some(Peak { place: self.instructions[peak].place, by_place })
    }

    /// The last line that computes each register, through any copies.
    fn sources(&self) -> FxHashMap<&'a str, Place> {
        let mut sources = FxHashMap::default();
        for Instruction { place, written, read, is_copy, .. } in &self.instructions {
            let copied = read.first().filter(|_| *is_copy).and_then(|from| sources.get(from).copied());
            sources.extend(written.iter().map(|&register| (register, copied.unwrap_or(*place))));
        }
        sources
    }
}

impl<'a> Instruction<'a> {
    fn parse(statement: &'a str, place: Place) -> Option<Self> {
        let statement = statement.trim_start_matches(['{', '}', ' ', '\t']);
        let is_guarded = statement.starts_with('@');
        let statement = if is_guarded { statement.split_once(char::is_whitespace)?.1.trim_start() } else { statement };
        let (opcode, operands) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        let (name, operands) = (opcode.split('.').next().filter(|name| !name.is_empty())?, operands.trim());
        let writes = !operands.starts_with('[') && !matches!(name, "bar" | "barrier" | "brx" | "nanosleep");
        let end = if operands.starts_with('{') { operands.find('}') } else { operands.find(',') };
        let (first, rest) = operands.split_at(if writes { end.unwrap_or(operands.len()) } else { 0 });
        let keeps_old = is_guarded || name == "wgmma";
        Some(Instruction {
            place,
            written: registers(first).collect(),
            read: registers(rest).chain(registers(first).filter(|_| keeps_old)).collect(),
            target: (name == "bra").then_some(operands),
            continues: is_guarded || !matches!(name, "bra" | "ret" | "exit" | "trap"),
            is_copy: name == "mov",
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_that_a_loop_carries_belongs_to_the_line_that_computes_it() {
        let ptx = ".entry k()\n{\n.loc 1 2 0\nld.param.b64 %rd1, [p];\nmov.b32 %r1, 0;\n$top:\n\
            .loc 1 5 0\nld.global.v2.b32 {%r2, %r3}, [%rd1];\n.loc 1 6 0\nadd.s32 %r4, %r2, %r3;\n\
            .loc 1 7 0\nadd.s32 %r5, %r1, %r4;\n.loc 1 4 0\nmov.b32 %r1, %r5;\n@%p1 bra $top;\n\
            st.global.b32 [%rd1], %r1;\nret;\n}\n.file 1 \"a.rs\"\n";
        let expected = "about 5 registers are live at a.rs:6, with 2 from a.rs:2, 2 from a.rs:5 and 1 from a.rs:7";
        assert_eq!(super::note(ptx).as_deref(), Some(expected));
    }
}
