//! The code that one guard can cover: what is reached only through one block, without a loop or a visible effect.

use crate::analysis::effects::{Effect, effect};
use crate::analysis::{checks::Cold, clause::Clause};
use crate::ir::{Block, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// What must hold for a block to be reached from the start of its region, if nothing panics.
pub(super) type Path = Vec<Clause>;

pub(super) struct Region {
    /// The head first, and each after its predecessors.
    pub(super) blocks: Vec<Block>,
    /// `None` where the condition is no conjunction.
    paths: FxHashMap<Block, Option<Path>>,
}

/// Whether a guard may skip all that `block` does.
pub(super) fn only_stores(block: Block) -> bool {
    block.instructions().into_iter().all(|instruction| effect(instruction) <= Effect::Stores)
}

impl Region {
    /// Follows at most `limit` blocks. `headers` has the header of the innermost loop around each block.
    pub(super) fn after(head: Block, limit: usize, cold: &Cold, headers: &FxHashMap<Block, Block>) -> Region {
        let mut region = Region { blocks: vec![head], paths: FxHashMap::from_iter([(head, Some(Path::new()))]) };
        let (mut index, mut followed) = (0, FxHashSet::default());
        while let Some(&block) = region.blocks.get(index).filter(|_| index < limit) {
            // Any other block ends the region, but still shows where its arms rejoin.
            let is_followed = (block == head || only_stores(block)) && followed.insert(block);
            for next in if is_followed { cold.warm_successors(block) } else { Vec::new() } {
                let sources = next.predecessors();
                let is_new = !region.paths.contains_key(&next) && headers.get(&next) == headers.get(&head);
                if is_new && sources.iter().all(|source| followed.contains(source)) {
                    region.paths.insert(next, region.find_path(next, &sources, cold));
                    region.blocks.push(next);
                }
            }
            index += 1;
        }
        region
    }

    pub(super) fn path_to(&self, block: Block) -> Option<&Path> {
        self.paths[&block].as_ref()
    }

    pub(super) fn always_reaches(&self, block: Block) -> bool {
        self.path_to(block).is_some_and(Vec::is_empty)
    }

    fn find_path(&self, block: Block, sources: &[Block], cold: &Cold) -> Option<Path> {
        if let &[source] = sources {
            let (mut path, end) = (self.path_to(source)?.clone(), source.terminator());
            if cold.warm_successors(source).len() > 1 {
                let condition = end.condition().filter(|_| end.is(Op::Branch))?;
                path.push(Clause { condition, holds: source.successors()[0] == block });
            }
            return Some(path);
        }
        // A join has the path of the nearest block that dominates it and that it post-dominates.
        let (mut frontier, mut behind): (FxHashSet<Block>, _) =
            (sources.iter().copied().collect(), FxHashSet::from_iter([block]));
        for &earlier in self.blocks.iter().rev() {
            if frontier.remove(&earlier) {
                if !cold.warm_successors(earlier).iter().all(|next| behind.contains(next)) {
                    return None;
                }
                if frontier.is_empty() {
                    return self.path_to(earlier).cloned();
                }
                behind.insert(earlier);
                frontier.extend(earlier.predecessors());
            }
        }
        None
    }
}
