//! What passes know about the IR. Each analysis exists here once, and none changes the IR.
//!
//! | Module | The question that it answers |
//! | --- | --- |
//! | `flow` | Which blocks dominate which, and what are the loops? |
//! | `post_dominators` | Where do the arms of a branch meet again? |
//! | `effects`, `checks` | What may an instruction do, which blocks can only panic, and which branches are checks? |
//! | `clause` | What does a branch's condition say? |
//! | `arithmetic`, `polynomial` | Which operation is this, and how far apart are two indices? |
//! | `speculation` | Can a value be computed ahead of its place? |
//! | `demand` | Where can a value make a difference? |
//! | `evaluation`, `constant_run` | What does this code or loop compute from constants? |
//! | `locals` | Which accesses does a local variable have? |
//! | `induction` | What are a loop's induction variables and exit tests? |
//! | `parameters` | Which bytes of the launch's arguments does a value read? |
//! | `data` | Which values come from memory instead? |
//! | `ranges` | Which values can an integer take: in any launch, or in the one at hand? |
//! | `uniformity` | Which values and blocks are the same across a warp, a block or the grid? |
//! | `collective` | Which threads must execute this together, and in which library function? |
//! | `host_only`, `panic_functions` | What would this library function do? |

pub(crate) mod arithmetic;
pub(crate) mod checks;
pub(crate) mod clause;
pub(crate) mod collective;
pub(crate) mod constant_run;
pub(crate) mod data;
pub(crate) mod demand;
pub(crate) mod dominators;
pub(crate) mod effects;
pub(crate) mod evaluation;
mod flow;
pub(crate) mod host_only;
pub(crate) mod induction;
pub(crate) mod listing;
pub(crate) mod locals;
pub(crate) mod panic_functions;
pub(crate) mod parameters;
pub(crate) mod polynomial;
pub(crate) mod post_dominators;
pub(crate) mod ranges;
pub(crate) mod speculation;
pub(crate) mod uniformity;

pub(crate) use flow::{Flow, Loop};
