//! Loaded PTX.

/// PTX that was loaded into one [`Simulator`](crate::Simulator). Dropping it frees its variables.
#[derive(Debug)]
pub struct Module {}

/// Where a `.const` or `.global` variable lives. Read and write it as any other device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its device address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

impl Module {
    /// Finds a `.const` or `.global` variable by its name in the PTX.
    pub fn symbol(&self, _name: &str) -> Option<Symbol> {
        None
    }
}
