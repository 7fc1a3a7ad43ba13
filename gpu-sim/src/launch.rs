//! The description of one launch.

/// One run of a kernel, for [`Simulator::launch`](crate::Simulator::launch).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The symbol of the `.entry`.
    pub entry: &'a str,
    /// What reports call the kernel. The entry's symbol by default.
    pub name: &'a str,
    /// The grid's size in blocks. An empty grid does nothing.
    pub grid: [u32; 3],
    /// A block's size in threads.
    pub block: [u32; 3],
    /// The size of the `.extern .shared` array. Zero by default.
    pub dynamic_shared: u32,
    /// The bytes of each PTX parameter, in order.
    pub params: &'a [&'a [u8]],
    /// Whether all blocks must be resident at once. False by default.
    pub cooperative: bool,
}

impl<'a> Launch<'a> {
    /// A launch with the defaults for the other fields.
    pub fn new(entry: &'a str, grid: [u32; 3], block: [u32; 3], params: &'a [&'a [u8]]) -> Self {
        Self { entry, name: entry, grid, block, dynamic_shared: 0, params, cooperative: false }
    }
}
