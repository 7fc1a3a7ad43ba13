//! Shuffles, votes, matches and reductions among the lanes of a mask.

use super::step::Flow;
use super::warp::{Path, PathState, Warp};
use super::{BlockState, Context, Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, assign, first, lanes, select, true_lanes};
use crate::program::{Collective, Instr, Op, Reduction};

impl Runner<'_> {
    pub(super) fn collective(&mut self, instr: &Instr, collective: Collective, mask: Mask) -> Outcome<Flow> {
        let members = self.read(instr.inputs[0]);
        let named = members[first(mask)] as Mask;
        if named & self.warp.exists != mask || lanes(mask).any(|lane| members[lane] as Mask != named) {
            if let Some(lane) = lanes(mask).find(|&lane| members[lane] >> lane & 1 == 0) {
                let detail = format!("the mask {:#010x} leaves out the lane that gave it", members[lane] as Mask);
                return Err(self.fault(FaultKind::DivergentWarp, "warp operation", lane, detail));
            }
            return Ok(self.wait(PathState::Collective, mask));
        }
        let results = evaluate(collective, mask, [1, 2, 3].map(|i| self.read(instr.inputs[i])));
        instr.outputs.iter().zip(&results).for_each(|(&row, result)| assign(self.row(row), result, mask));
        self.warp.sync_lanes(self.cx, self.block, mask);
        Ok(Flow::Next)
    }
}

impl Warp {
    fn sync_lanes(&self, cx: &Context<'_>, block: &mut BlockState, mask: Mask) {
        if cx.options.checks {
            block.order.sync_lanes(self.index, mask, mask == self.exists);
        }
    }

    /// What each lane that waits in a collective asks for: the operation, and its four inputs.
    fn requests(&self, cx: &Context<'_>) -> ([Option<Collective>; WARP], [Lanes; 4]) {
        let (mut operations, mut inputs) = ([None; WARP], [[0; WARP]; 4]);
        for path in self.paths.iter().filter(|path| path.state == PathState::Collective) {
            let instr = &cx.program.code[path.frame.pc as usize];
            if let Op::Collective(collective) = instr.op {
                lanes(path.mask).for_each(|lane| operations[lane] = Some(collective));
                for (to, &from) in inputs.iter_mut().zip(&instr.inputs) {
                    assign(to, self.read(cx.program, &path.frame, from), path.mask);
                }
            }
        }
        (operations, inputs)
    }

    /// Completes each collective whose lanes have all arrived, by whichever paths. Returns whether there was one.
    pub(super) fn complete_collectives(&mut self, cx: &Context<'_>, block: &mut BlockState) -> Outcome<bool> {
        if !self.has(PathState::Collective) {
            return Ok(false);
        }
        let (operations, [members, a, b, c]) = self.requests(cx);
        let (mut seen, mut progress) = (0, false);
        for lane in 0..WARP {
            let Some(collective) = operations[lane].filter(|_| seen >> lane & 1 == 0) else { continue };
            let (named, group) = (members[lane] as Mask, alike(&operations, &members, lane));
            seen |= group;
            if group != named & self.live {
                continue;
            }
            let gone = named & self.exists & !self.live;
            if gone != 0 && cx.options.checks {
                return Err(self.divergence(cx, block.number, lane, gone));
            }
            let results = evaluate(collective, group, [&a, &b, &c]);
            for mut path in std::mem::take(&mut self.paths) {
                let mut done = path.split(path.mask & group);
                if done.mask != 0 {
                    for (&row, result) in cx.program.code[done.frame.pc as usize].outputs.iter().zip(&results) {
                        assign(&mut self.registers[done.frame.rows + row as usize], result, done.mask);
                    }
                    done.frame.pc += 1;
                    self.park(Path { state: PathState::Ready, ..done });
                }
                self.park(path);
            }
            self.sync_lanes(cx, block, group);
            progress = true;
        }
        Ok(progress)
    }

    /// The fault of a warp operation that can never complete, if this warp waits in one.
    pub(super) fn stuck_collective(&self, cx: &Context<'_>, block: u64) -> Option<Box<crate::Fault>> {
        let path =
            self.paths.iter().find(|path| matches!(path.state, PathState::Collective | PathState::Converging))?;
        let (lane, (operations, [members, ..])) = (first(path.mask), self.requests(cx));
        let missing = match path.state {
            PathState::Collective => members[lane] as Mask & !alike(&operations, &members, lane),
            _ => !path.mask,
        };
        Some(self.divergence(cx, block, lane, missing & self.exists))
    }

    fn divergence(&self, cx: &Context<'_>, block: u64, lane: usize, missing: Mask) -> Box<crate::Fault> {
        let detail =
            format!("the lanes {missing:#010x} must take part, and never do: they exit, or wait in another operation");
        let [origin, other] = [1 << lane, missing].map(|lanes| self.origin_of(cx, block, lanes));
        cx.fault(FaultKind::DivergentWarp, detail, origin, Some(other))
    }
}

/// The lanes that wait in the same operation as `lane`, with the same mask.
fn alike(operations: &[Option<Collective>; WARP], members: &Lanes, lane: usize) -> Mask {
    let same_mask = select(members, |other| other as Mask == members[lane] as Mask);
    lanes(same_mask).filter(|&other| operations[other] == operations[lane]).fold(0, |group, other| group | 1 << other)
}

/// The value and the predicate of each lane of `group`.
fn evaluate(collective: Collective, group: Mask, [a, b, c]: [&Lanes; 3]) -> [Lanes; 2] {
    let equal = |int: crate::lanes::Int, lane: usize| group & select(a, |other| int.rank(other) == int.rank(a[lane]));
    let (value, predicate) = match collective {
        Collective::Sync => (0, false),
        Collective::ShuffleUp | Collective::ShuffleDown | Collective::ShuffleXor | Collective::ShuffleIndex => {
            let mut results = [[0; WARP]; 2];
            for lane in lanes(group) {
                let source = shuffle_source(collective, lane as i32, b[lane] as i32, c[lane] as i32);
                // What a lane outside the group gives is unspecified; zero does not depend on the schedule.
                let from = source.unwrap_or(lane);
                results[0][lane] = if group >> from & 1 != 0 { a[from] } else { 0 };
                results[1][lane] = source.is_some().into();
            }
            return results;
        }
        Collective::MatchAny(int) => return [std::array::from_fn(|lane| equal(int, lane).into()), [0; WARP]],
        Collective::Elect => {
            return [[first(group) as u64; WARP], std::array::from_fn(|lane| (lane == first(group)).into())];
        }
        Collective::MatchAll(int) if equal(int, first(group)) == group => (group.into(), true),
        Collective::MatchAll(_) => (0, false),
        Collective::All => ((true_lanes(a) & group == group).into(), false),
        Collective::Any => ((true_lanes(a) & group != 0).into(), false),
        Collective::Uniform => ([0, group].contains(&(true_lanes(a) & group)).into(), false),
        Collective::Ballot => ((true_lanes(a) & group).into(), false),
        Collective::Reduce(reduction, int) => {
            let combine = |x: u64, y: u64| match reduction {
                Reduction::Add => x.wrapping_add(y),
                Reduction::Min => std::cmp::min_by_key(x, y, |&v| int.rank(v)),
                Reduction::Max => std::cmp::max_by_key(x, y, |&v| int.rank(v)),
                Reduction::And => x & y,
                Reduction::Or => x | y,
                Reduction::Xor => x ^ y,
            };
            (lanes(group).map(|lane| a[lane]).reduce(combine).unwrap_or(0), false)
        }
    };
    [[value; WARP], [predicate.into(); WARP]]
}

/// The lane to read from, unless it lies outside the segment. `control` packs the segment's mask and its limit.
fn shuffle_source(mode: Collective, lane: i32, operand: i32, control: i32) -> Option<usize> {
    let (operand, segment) = (operand & 31, control >> 8 & 31);
    let limit = lane & segment | control & 31 & !segment;
    let source = match mode {
        Collective::ShuffleUp => lane - operand,
        Collective::ShuffleDown => lane + operand,
        Collective::ShuffleXor => lane ^ operand,
        _ => lane & segment | operand & !segment,
    };
    let inside = if mode == Collective::ShuffleUp { source >= limit } else { source <= limit };
    inside.then_some(source as usize)
}
