//! Instructions that several threads execute together.

use super::function::{Decoded, Decoder, malformed, unsupported};
use crate::program::{Aligned, Barrier, Caller, Collective, Op, Reduction, Reg, SINK, Special};
use crate::ptx::Type;

impl Decoder<'_, '_> {
    pub(super) fn collective(&mut self, name: &str) -> Decoded {
        if name == "activemask" {
            self.modifiers.require(&["b32"])?;
            let (output, _) = self.signature(Type::U32, 0)?;
            self.emit(Op::Special(Special::ActiveMask), &[output], &[]);
            return Ok(());
        }
        self.modifiers.require(&["sync"])?;
        let (collective, count) = self.collective_kind(name)?;
        let [result, operands @ .., members] = self.operands else { return malformed("it has too few operands") };
        if operands.len() != count {
            return malformed("it has the wrong number of operands");
        }
        let mut inputs = [self.input(members, Type::U32)?, Reg::ZERO, Reg::ZERO, Reg::ZERO];
        for (input, operand) in inputs[1..].iter_mut().zip(operands) {
            *input = self.input(operand, if name == "vote" { Type::Pred } else { Type::U32 })?;
        }
        let outputs = self.output_pair(result)?;
        self.emit(Op::Collective(collective), &outputs, &inputs);
        Ok(())
    }

    /// The operation, and how many operands lie between its result and its mask.
    fn collective_kind(&mut self, name: &str) -> Decoded<(Collective, usize)> {
        if name == "elect" {
            return Ok((Collective::Elect, 0));
        }
        let int = self.modifiers.int()?;
        let reduce = |reduction| Some((Collective::Reduce(reduction, int), 1));
        let kind = self.modifiers.take_with(|mode| match (name, mode) {
            ("shfl", "up") => Some((Collective::ShuffleUp, 3)),
            ("shfl", "down") => Some((Collective::ShuffleDown, 3)),
            ("shfl", "bfly") => Some((Collective::ShuffleXor, 3)),
            ("shfl", "idx") => Some((Collective::ShuffleIndex, 3)),
            ("vote", "all") => Some((Collective::All, 1)),
            ("vote", "any") => Some((Collective::Any, 1)),
            ("vote", "uni") => Some((Collective::Uniform, 1)),
            ("vote", "ballot") => Some((Collective::Ballot, 1)),
            ("match", "any") => Some((Collective::MatchAny(int), 1)),
            ("match", "all") => Some((Collective::MatchAll(int), 1)),
            ("redux", "add") => reduce(Reduction::Add),
            ("redux", "min") => reduce(Reduction::Min),
            ("redux", "max") => reduce(Reduction::Max),
            ("redux", "and") => reduce(Reduction::And),
            ("redux", "or") => reduce(Reduction::Or),
            ("redux", "xor") => reduce(Reduction::Xor),
            _ => None,
        });
        kind.map_or_else(|| unsupported("it lacks a mode that the simulator knows"), Ok)
    }

    pub(super) fn barrier(&mut self) -> Decoded {
        if self.modifiers.take("warp") {
            self.modifiers.require(&["sync"])?;
            let [members] = self.exactly()?;
            let inputs = [self.input(members, Type::U32)?, Reg::ZERO, Reg::ZERO, Reg::ZERO];
            self.emit(Op::Collective(Collective::Sync), &[SINK, SINK], &inputs);
            return Ok(());
        }
        self.modifiers.discard(|word| matches!(word, "cta" | "aligned"));
        let (barrier, output, predicate, rest) =
            match (self.modifiers.require(&["sync", "arrive", "red"])?, self.operands) {
                ("sync", rest) => (Barrier::Sync, SINK, Reg::ZERO, rest),
                ("arrive", rest) => (Barrier::Arrive, SINK, Reg::ZERO, rest),
                (_, [result, rest @ .., predicate]) => {
                    self.modifiers.require(&["u32", "pred"])?;
                    let barrier = match self.modifiers.require(&["popc", "and", "or"])? {
                        "popc" => Barrier::Count,
                        "and" => Barrier::All,
                        _ => Barrier::Any,
                    };
                    (barrier, self.output(result)?, self.input(predicate, Type::Pred)?, rest)
                }
                _ => return malformed("it has too few operands"),
            };
        let (number, threads) = match rest {
            [number] => (self.input(number, Type::U32)?, Reg::ZERO),
            [number, threads] => (self.input(number, Type::U32)?, self.input(threads, Type::U32)?),
            _ => return malformed("it has the wrong number of operands"),
        };
        let caller = self.note.take().and_then(|note| note.strip_prefix("in ")?.split_once(' '));
        let caller = caller.map(|(name, instance)| Box::new(Caller { name: name.into(), instance: instance.into() }));
        self.emit(Op::Barrier(barrier, caller), &[output], &[number, threads, predicate]);
        Ok(())
    }

    /// `ldmatrix` if it `loads`, or `stmatrix`.
    pub(super) fn move_matrix(&mut self, loads: bool) -> Decoded {
        self.modifiers.require_all(&["sync", "aligned", "m8n8", "b16"])?;
        let count = usize::from(self.modifiers.require(&["x1", "x2", "x4"])?.as_bytes()[1] - b'0');
        let (space, transpose) = (self.space(), self.modifiers.take("trans"));
        let [to, from] = self.exactly()?;
        let (base, access) = self.access(if loads { from } else { to }, space, Type::U32, 4)?;
        if loads {
            let outputs = self.outputs(to, Type::U32, count)?;
            self.emit(Op::Aligned(Aligned::LoadMatrix { access, transpose }), &outputs, &[base]);
        } else {
            let inputs = [vec![base], self.inputs(from, Type::U32, count)?].concat();
            self.emit(Op::Aligned(Aligned::StoreMatrix { access, transpose }), &[], &inputs);
        }
        Ok(())
    }
}
