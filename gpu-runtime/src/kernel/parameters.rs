//! A launch's parameters, as a device takes them.

use smallvec::SmallVec;

/// The bytes of each PTX parameter, end to end. Both devices copy them out, so they need no alignment.
#[derive(Clone, Default)]
pub(crate) struct Parameters {
    bytes: SmallVec<[u8; 256]>,
    sizes: SmallVec<[u32; 32]>,
}

impl Parameters {
    #[inline(always)]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.append(bytes);
        self.sizes.push(u32::try_from(bytes.len()).unwrap_or(u32::MAX));
    }

    /// Adds two parameters, such as an address and a length.
    #[inline(always)]
    pub(crate) fn push_pair(&mut self, words: [u64; 2]) {
        self.append(bytemuck::bytes_of(&words));
        self.sizes.push(8);
        self.sizes.push(8);
    }

    /// Inlined, the size is a constant and the copy is one store. `extend_from_slice` would make three calls.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let len = self.bytes.len();
        if self.bytes.capacity() - len < bytes.len() {
            self.bytes.reserve(bytes.len());
        }
        // SAFETY: there is room for the bytes, and the new length covers only what has been written.
        unsafe {
            self.bytes.as_mut_ptr().add(len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            self.bytes.set_len(len + bytes.len());
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.bytes[..];
        self.sizes.iter().map_while(move |&size| rest.split_off(..size as usize))
    }
}
