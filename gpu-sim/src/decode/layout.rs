//! Orders a function's basic blocks so that running the lowest position first makes diverged lanes reconverge.
//!
//! Every edge leads forward except each loop's backedge, and what follows a loop lies after all of it. Lanes
//! that are ahead therefore wait where the others will pass, as they do on a GPU.

use crate::program::{Instr, Op, Pc};

enum Work {
    /// Blocks still to order. The first is the region's entry.
    Region(Vec<usize>),
    Place(usize),
}

/// Joins the reachable blocks into code that begins at `start`, and turns block numbers into positions.
pub(super) fn arrange(mut blocks: Vec<Vec<Instr>>, start: Pc) -> Vec<Instr> {
    let mut order = Vec::new();
    let mut work = vec![Work::Region((0..blocks.len()).collect())];
    let mut search = SccSearch::default();
    while let Some(item) = work.pop() {
        match item {
            Work::Place(block) => order.push(block),
            // Components come last first, which is the order that the stack needs.
            Work::Region(region) => {
                for component in search.components(&mut blocks, &region) {
                    let header = component[0];
                    if component.len() == 1 {
                        work.push(Work::Place(header));
                    } else {
                        work.push(Work::Place(add_latch(&mut blocks, &component)));
                        work.push(Work::Region(component));
                    }
                }
            }
        }
    }

    let (mut positions, mut next) = (vec![0; blocks.len()], start);
    for &block in &order {
        positions[block] = next;
        next += blocks[block].len() as Pc;
    }
    let mut code: Vec<Instr> = order.iter().flat_map(|&block| std::mem::take(&mut blocks[block])).collect();
    for target in code.iter_mut().flat_map(|instr| instr.op.targets()) {
        *target = positions[*target as usize];
    }
    code
}

fn successors(block: &mut [Instr]) -> &mut [Pc] {
    block.last_mut().map_or(&mut [], |last| last.op.targets())
}

/// Redirects every backedge of a loop through one new latch block, where lanes reconverge before the next iteration.
fn add_latch(blocks: &mut Vec<Vec<Instr>>, component: &[usize]) -> usize {
    let (header, latch) = (component[0], blocks.len());
    for &block in component {
        successors(&mut blocks[block]).iter_mut().filter(|to| **to as usize == header).for_each(|to| *to = latch as Pc);
    }
    let (op, line) = (Op::Jump(header as Pc), blocks[header][0].line);
    blocks.push(vec![Instr {
        op,
        guard: None,
        outputs: [].into(),
        inputs: [].into(),
        line,
        counted: false,
        is_move: false,
    }]);
    latch
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Outside,
    Unseen,
    /// On the stack, at this height.
    Open(usize),
}

/// The path-based search for strongly connected components, without recursion.
#[derive(Default)]
struct SccSearch {
    visits: Vec<Visit>,
}

impl SccSearch {
    /// The components that the region's first block reaches, successors first. Each begins with its head.
    fn components(&mut self, blocks: &mut [Vec<Instr>], region: &[usize]) -> Vec<Vec<usize>> {
        self.visits.resize(blocks.len(), Visit::Outside);
        region.iter().for_each(|&block| self.visits[block] = Visit::Unseen);
        self.visits[region[0]] = Visit::Open(0);
        let (mut stack, mut roots, mut path) = (vec![region[0]], vec![0], vec![(region[0], 0)]);
        let mut components = Vec::new();
        while let Some((block, edge)) = path.pop() {
            if let Some(&to) = successors(&mut blocks[block]).get(edge) {
                path.push((block, edge + 1));
                match self.visits[to as usize] {
                    Visit::Outside => {}
                    Visit::Open(height) => roots.truncate(roots.partition_point(|&root| root <= height)),
                    Visit::Unseen => {
                        self.visits[to as usize] = Visit::Open(stack.len());
                        roots.push(stack.len());
                        stack.push(to as usize);
                        path.push((to as usize, 0));
                    }
                }
            } else if let Some(root) = roots.pop_if(|root| self.visits[block] == Visit::Open(*root)) {
                let component = stack.split_off(root);
                component.iter().for_each(|&member| self.visits[member] = Visit::Outside);
                components.push(component);
            }
        }
        components
    }
}
