//! The simulator's own form of CUDA's `CUtensorMap`, and the layouts that the copy engine makes.

use std::ops::Range;

use crate::ptx::Type;

const MAX_RANK: usize = 5;
const MAGIC: u64 = u64::from_le_bytes(*b"tensor m");
/// The bytes that a swizzle keeps together.
pub(crate) const CHUNK: u64 = 16;

/// A tensor in global memory, and the box that one copy moves. Lengths count elements, and the innermost axis is first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// Of the first element.
    pub address: u64,
    /// The type of its elements.
    pub element: TensorElement,
    /// The length of each axis, of which there are one to five.
    pub size: Vec<u32>,
    /// The bytes between neighbours along each axis. The first is an element's size.
    pub strides: Vec<u64>,
    /// The box's length along each axis.
    pub tile: Vec<u16>,
    /// The bytes within which shared memory is swizzled, which are those of the box's rows; or 0.
    pub swizzle: u8,
}

/// The type of a tensor's elements. Only a reduction needs more than their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TensorElement {
    U8,
    U16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    Bf16,
}

const ELEMENTS: [(TensorElement, Type); 10] = {
    use crate::float::Format;
    use TensorElement::*;
    [
        (U8, Type::Unsigned(8)),
        (U16, Type::Unsigned(16)),
        (U32, Type::U32),
        (I32, Type::Signed(32)),
        (U64, Type::U64),
        (I64, Type::Signed(64)),
        (F16, Type::Float(Format::F16, 1)),
        (F32, Type::F32),
        (F64, Type::F64),
        (Bf16, Type::Float(Format::BF16, 1)),
    ]
};

/// Consecutive bytes of a copy that lie in global memory.
pub(crate) struct Run {
    pub address: u64,
    /// Among the copy's bytes, before any swizzle.
    pub bytes: Range<usize>,
}

impl TensorMap {
    /// What a kernel takes as the map.
    pub fn encode(&self) -> [u8; 128] {
        let mut words = [0u64; 16];
        words[..5].copy_from_slice(&[
            MAGIC,
            self.address,
            self.element as u64,
            self.size.len() as u64,
            self.swizzle.into(),
        ]);
        for (axis, words) in words[5..].chunks_exact_mut(2).take(self.size.len()).enumerate() {
            words.copy_from_slice(&[u64::from(self.size[axis]) | u64::from(self.tile[axis]) << 32, self.strides[axis]]);
        }
        bytemuck::cast(words)
    }

    /// The inverse of [`encode`](Self::encode), or `None` for other bytes.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let [MAGIC, address, element, rank, swizzle @ (0 | 32 | 64 | 128), axes @ ..] =
            bytemuck::try_pod_read_unaligned::<[u64; 16]>(bytes).ok()?
        else {
            return None;
        };
        let axes = axes.as_chunks::<2>().0.get(..rank as usize).filter(|axes| (1..=MAX_RANK).contains(&axes.len()))?;
        let map = Self {
            address,
            element: ELEMENTS.get(element as usize)?.0,
            size: axes.iter().map(|&[lengths, _]| lengths as u32).collect(),
            strides: axes.iter().map(|&[_, stride]| stride).collect(),
            tile: axes.iter().map(|&[lengths, _]| (lengths >> 32) as u16).collect(),
            swizzle: swizzle as u8,
        };
        let row = map.row_bytes() as u64;
        (map.strides[0] == map.ty().bytes().into() && row.is_multiple_of(CHUNK) && (swizzle == 0 || swizzle == row))
            .then_some(map)
    }

    /// The bytes from its first element to the end of its last.
    pub fn reach(&self) -> u64 {
        let last = self
            .size
            .iter()
            .zip(&self.strides)
            .map(|(&size, stride)| stride.saturating_mul(size.saturating_sub(1).into()));
        last.fold(self.strides[0], u64::saturating_add)
    }

    pub(crate) fn ty(&self) -> Type {
        ELEMENTS[self.element as usize].1
    }

    fn row_bytes(&self) -> usize {
        usize::from(self.tile[0]) * self.ty().bytes() as usize
    }

    pub(crate) fn tile_bytes(&self) -> u64 {
        self.tile.iter().fold(self.strides[0], |bytes, &length| bytes.saturating_mul(length.into()))
    }

    /// The parts of the box at `corner` that lie inside the tensor.
    pub(crate) fn runs(&self, corner: &[i32]) -> Vec<Run> {
        let (left, element) = (i64::from(corner[0]), self.strides[0] as i64);
        let columns = left.max(0)..(left + i64::from(self.tile[0])).min(self.size[0].into());
        let run = |row: usize| {
            let (mut address, mut rest) = (self.address.wrapping_add((columns.start * element) as u64), row);
            for (axis, &start) in corner.iter().enumerate().skip(1) {
                let length = usize::from(self.tile[axis]);
                let index = u64::try_from(i64::from(start) + (rest % length) as i64)
                    .ok()
                    .filter(|&index| index < self.size[axis].into())?;
                (address, rest) = (address.wrapping_add(index.wrapping_mul(self.strides[axis])), rest / length);
            }
            let at = |column: i64| row * self.row_bytes() + ((column - left) * element) as usize;
            Some(Run { address, bytes: at(columns.start)..at(columns.end) })
        };
        let rows = if columns.is_empty() { 0 } else { self.tile_bytes() as usize / self.row_bytes() };
        (0..rows).filter_map(run).collect()
    }
}

/// Where a swizzle within `span` bytes puts a shared address. The number of its 128-byte `line` permutes its chunks.
pub(crate) fn swizzled(address: u64, line: u64, span: u64) -> u64 {
    if span == 0 { address } else { address ^ (line % (span / CHUNK) * CHUNK) }
}

/// Swizzles the bytes of a box that lies at `address`, or undoes that.
pub(crate) fn swizzle(bytes: &mut [u8], address: u64, span: u64) {
    let chunks = bytes.as_chunks_mut::<{ CHUNK as usize }>().0;
    for index in 0..chunks.len() {
        let at = address + index as u64 * CHUNK;
        let other = ((swizzled(at, at / 128, span) - address) / CHUNK) as usize;
        if other > index {
            chunks.swap(index, other);
        }
    }
}
