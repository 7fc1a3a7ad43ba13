//! Loaded PTX.

use std::fmt;
use std::sync::{Mutex, Weak};

use crate::decode::Variables;
use crate::program::Program;
use crate::simulator::{State, lock};

/// PTX that was loaded into one [`Simulator`](crate::Simulator). Dropping it frees its variables.
pub struct Module {
    pub(crate) program: Program,
    pub(crate) variables: Variables,
    pub(crate) device: Weak<Mutex<State>>,
}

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
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.variables.symbols.get(name).copied()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> = self.program.functions.iter().filter(|f| f.entry).map(|f| &f.name).collect();
        f.debug_struct("Module").field("entries", &entries).finish_non_exhaustive()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Some(device) = self.device.upgrade() {
            let mut state = lock(&device);
            for &address in &self.variables.allocations {
                // It fails only if the caller has freed a symbol's address itself.
                let _ = state.memory.free(address);
            }
        }
    }
}
