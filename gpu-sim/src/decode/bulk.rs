//! The copy engine's instructions: `cp.async.bulk` and `cp.reduce.async.bulk`.

use super::function::{Decoded, Decoder, malformed, unsupported};
use super::update::{REDUCTIONS, combine};
use crate::program::{Access, BulkCopy, Op, Reg, Route, Space};
use crate::ptx::{Operand, Type};

impl<'a> Decoder<'a, '_> {
    pub(super) fn bulk(&mut self) -> Decoded {
        self.modifiers.require(&["async"])?;
        self.discard_cache_hints();
        match (self.modifiers.one_of(&["commit_group", "wait_group", "prefetch"]), self.operands) {
            (Some("commit_group"), []) => self.emit(Op::CommitBulkCopies, &[], &[]),
            (Some("wait_group"), [left]) => {
                let (left, only_reads) = (self.immediate(left)? as usize, self.modifiers.take("read"));
                self.emit(Op::WaitBulkCopies { left, only_reads }, &[], &[]);
            }
            // It changes only speed.
            (Some("prefetch"), _) => _ = (self.tensor_rank()?, self.space()),
            (Some(_), _) => return malformed("it has the wrong number of operands"),
            (None, _) => self.bulk_copy()?,
        }
        Ok(())
    }

    fn tensor_rank(&mut self) -> Decoded<Option<usize>> {
        if !self.modifiers.take("tensor") {
            return Ok(None);
        }
        if self.modifiers.any(|word| word.starts_with("im2col") || word.starts_with("tile::")) {
            return unsupported("the simulator copies only plain tiles");
        }
        self.modifiers.take("tile");
        Ok(Some(usize::from(self.modifiers.require(&["1d", "2d", "3d", "4d", "5d"])?.as_bytes()[0] - b'0')))
    }

    fn bulk_copy(&mut self) -> Decoded {
        let (rank, spaces) = (self.tensor_rank()?, [self.space(), self.space()]);
        let route = match spaces {
            [Space::Shared | Space::Cluster, Space::Global] => Route::Load,
            [Space::Global, Space::Shared] => Route::Store,
            [Space::Cluster, Space::Shared] if rank.is_none() => Route::WithinCluster,
            _ => return malformed("it cannot copy between these spaces"),
        };
        let completion: &[&str] =
            if route == Route::Store { &["bulk_group"] } else { &["mbarrier::complete_tx::bytes"] };
        self.modifiers.require(completion)?;
        let (multicasts, reduction) = (self.modifiers.take("multicast::cluster"), self.bulk_reduction(rank.is_some())?);
        let counts = [2, usize::from(rank.is_none()), usize::from(route != Route::Store), usize::from(multicasts)];
        if self.operands.len() != counts.iter().sum() {
            return malformed("it has the wrong number of operands");
        }

        let (operands, mut extent) = (self.operands, Vec::new());
        let (to_base, to) = self.bulk_address(&operands[0], spaces[0], rank, &mut extent)?;
        let (from_base, from) = self.bulk_address(&operands[1], spaces[1], rank, &mut extent)?;
        let mut rest = operands[2..].iter();
        if let Some(size) = rank.is_none().then(|| rest.next()).flatten() {
            extent.push(self.input(size, Type::U32)?);
        }
        let barrier = rest.next().map(|barrier| self.access(barrier, spaces[0], Type::U64, 1)).transpose()?;
        let mask = rest.next().map_or(Ok(Reg::ZERO), |mask| self.input(mask, Type::U32))?;
        let inputs = [vec![to_base, from_base, barrier.map_or(Reg::ZERO, |(base, _)| base), mask], extent].concat();
        let barrier = barrier.map(|(_, access)| access);
        let copy = BulkCopy { route, to, from, barrier, is_tensor: rank.is_some(), multicasts, reduction };
        self.emit(Op::BulkCopy(Box::new(copy)), &[], &inputs);
        Ok(())
    }

    fn bulk_reduction(&mut self, is_tensor: bool) -> Decoded<Option<(&'static str, Option<Type>)>> {
        if !self.modifiers.take("reduce") {
            return Ok(None);
        }
        self.modifiers.take("noftz");
        let Some(name) = self.modifiers.take_with(|word| REDUCTIONS.into_iter().find(|&name| name == word)) else {
            return malformed("it names no reduction");
        };
        let ty = if is_tensor { None } else { Some(self.modifiers.ty()?) };
        if ty.is_some_and(|ty| combine(name, ty).is_none() || ty.bits() < 16) {
            return malformed("it does not take this type");
        }
        Ok(Some((name, ty)))
    }

    /// One end of a copy. If it is a tensor, this gives its map, and adds to `coordinates`.
    fn bulk_address(
        &mut self,
        operand: &'a Operand<'a>,
        space: Space,
        rank: Option<usize>,
        coordinates: &mut Vec<Reg>,
    ) -> Decoded<(Reg, Access)> {
        match (rank.filter(|_| space == Space::Global), operand) {
            (None, _) => self.access(operand, space, Type::U32, 4),
            (Some(rank), Operand::Address(parts)) if parts.len() == 2 => {
                coordinates.extend(self.inputs(&parts[1], Type::U32, rank)?);
                self.access_at(&parts[..1], Space::Generic, Type::U32, 4)
            }
            _ => malformed("expected `[map, coordinates]`"),
        }
    }
}
