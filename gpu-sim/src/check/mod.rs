//! The race detector.
//!
//! Every access leaves a [`Stamp`] in a [`Shadow`] of the memory. A later access races with a stamp unless the
//! block's [`Order`] shows that the stamp happens before it, so a report does not depend on which thread ran first.
//!
//! The copy engine and the tensor cores are further agents in that order. An access of theirs comes after what its
//! issuing thread knew, and before only what follows a wait for its [`Completion`].

mod accessor;
mod agent;
mod clock;
mod completion;
mod fast_path;
mod order;
mod past;
mod patterns;
mod shadow;
mod stamp;
mod tree;

pub(crate) use accessor::{Accessor, Conflict, Kind};
pub(crate) use agent::Agent;
pub(crate) use completion::{Completion, Completions, Engine};
pub(crate) use fast_path::WarpAccess;
pub(crate) use order::Order;
pub(crate) use past::Past;
pub(crate) use patterns::{Published, Releases};
pub(crate) use shadow::{Race, Shadow};
pub(crate) use stamp::Stamp;
