//! The race detector against a comparison of every pair of accesses, on seeded random programs.

use gpu_sim::{Error, FaultKind};

use crate::harness::grid;
use crate::trust::operands::scramble;

const THREADS: u32 = 64;

/// An access by one thread, and how many barriers and warp synchronisations lie before it.
#[derive(Clone, Copy)]
struct Access {
    thread: u32,
    start: u32,
    bytes: u32,
    writes: bool,
    atomic: bool,
    barriers: u32,
    meetings: u32,
}

impl Access {
    fn races_with(&self, other: &Self, shared: bool) -> bool {
        let [same_block, same_warp] = [THREADS, 32].map(|size| self.thread / size == other.thread / size);
        let overlap = self.start < other.start + other.bytes && other.start < self.start + self.bytes;
        let ordered = self.thread == other.thread
            || same_block && self.barriers != other.barriers
            || same_warp && self.meetings != other.meetings;
        overlap
            && (same_block || !shared)
            && (self.writes || other.writes)
            && !(self.atomic && other.atomic)
            && !ordered
    }

    fn ptx(&self, shared: bool) -> String {
        let (space, base) = if shared { ("shared", "tile") } else { ("global", "%out") };
        let (ty, at) =
            (format!("{}.{space}.b{}", if self.atomic { ".volatile" } else { "" }, 8 * self.bytes), self.start);
        let access =
            if self.writes { format!("st{ty} [{base}+{at}], %d1") } else { format!("ld{ty} %d0, [{base}+{at}]") };
        format!("setp.eq.u32 %p0, %g, {}; @%p0 {access};\n", self.thread)
    }
}

#[test]
fn a_race_is_reported_exactly_when_two_accesses_are_unordered() {
    let mut racy = 0;
    for case in 0..1500 {
        let mut state = scramble(case);
        let mut below = |limit: usize| {
            state = scramble(state);
            state as usize % limit
        };
        let (shared, narrowest, spread) = (below(2) == 0, 2 * below(2), 2 + below(5));
        let mut body = String::from("st.shared.b32 [%slot], 0; barrier.sync 0;\n");
        let (mut accesses, mut barriers, mut meetings) = (Vec::new(), 0, 0);
        for _ in 0..4 + below(20) {
            match below(8) {
                0 => (body, barriers) = (body + "barrier.sync 0;\n", barriers + 1),
                1 => (body, meetings) = (body + "bar.warp.sync -1;\n", meetings + 1),
                _ => {
                    let (thread, bytes) =
                        ([0, 1, 32, 2, 33, 64][below(spread)], 1 << (narrowest + below(4 - narrowest)));
                    let (start, writes, atomic) = (below(8) as u32 / bytes * bytes, below(6) == 0, below(4) == 0);
                    let access = Access { thread, start, bytes, writes, atomic, barriers, meetings };
                    body += &access.ptx(shared);
                    accesses.push(access);
                }
            }
        }
        let expected = accesses.iter().any(|a| accesses.iter().any(|b| a.races_with(b, shared)));
        match grid(2, THREADS).result(&body) {
            Ok(_) if !expected => {}
            Err(Error::Fault(fault)) if expected && fault.kind == FaultKind::DataRace => racy += 1,
            other => panic!("case {case}: a race was expected: {expected}; got {:?}\n{body}", other.err()),
        }
    }
    assert!((300..1200).contains(&racy), "{racy} cases were racy");
}
