//! What the matrix kernels and their public calls share.

pub(crate) mod epilogue;
pub(crate) mod input;
pub(crate) mod operand;
pub(crate) mod output;

use warploom::{Device, Error, Queue, Result};

/// Leaves room to round coordinates up to whole tiles within an `i32`.
pub(crate) const LONGEST: usize = 1 << 30;
/// The bytes of one copy, at a multiple of which every row starts.
pub(crate) const CHUNK: usize = 16;

/// Which kernel does the work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// With `wgmma` and the copy engine, in one block for each of so many SMs.
    Hopper { multiprocessors: usize },
    /// With `mma` and `cp.async`.
    Portable,
}

impl Form {
    pub(crate) fn choose(queue: &dyn Queue, must_be_portable: bool, what: &str) -> Result<Form> {
        let device = Device::of_queue(&queue);
        match device.properties().compute_capability {
            (9, 0) if !must_be_portable => Ok(Form::Hopper { multiprocessors: device.properties().multiprocessors }),
            (8.., _) => Ok(Form::Portable),
            _ => Err(Error::invalid_input(format_args!("{what} needs sm_80 or newer, not {}", device.properties()))),
        }
    }
}
