//! The race detector.
//!
//! Every access leaves a [`Stamp`] in a [`Shadow`] of the memory. A later access races with a stamp unless the
//! block's [`Order`] shows that the stamp happens before it, so a report does not depend on which thread ran first.

mod clock;
mod fast_path;
mod order;
mod shadow;

pub(crate) use fast_path::WarpAccess;
pub(crate) use order::{Clocks, Order, Published};
pub(crate) use shadow::{Kind, Shadow, Stamp};
