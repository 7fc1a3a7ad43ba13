//! A tensor map as the driver encodes it, and the rules that it must keep. The `warploom` crate gives it its types.

use crate::error::{Error, Result};

/// Addresses and strides are multiples of this many bytes.
const ALIGNMENT: usize = 16;
/// Coordinates are `i32`.
const MAX_AXIS_LENGTH: usize = 1 << 31;
const STRIDE_LIMIT: usize = 1 << 40;

/// A tensor, and the box that one copy moves. Lengths count elements, and the outermost axis is first.
#[derive(Clone, Copy, Debug)]
pub struct TensorLayout<'a> {
    /// The length of each axis.
    pub size: &'a [usize],
    /// The distance between neighbours along each axis.
    pub strides: &'a [usize],
    /// The box's rows and columns.
    pub panel: [usize; 2],
    /// The bytes within which shared memory is swizzled, or 0.
    pub swizzle: usize,
    /// What a reducing store takes the elements for.
    pub number: TensorNumber,
    /// Whether a kernel may store through it.
    pub writable: bool,
}

/// The kind of a tensor's elements, which with their size gives their type.
#[derive(Clone, Copy, Debug)]
pub enum TensorNumber {
    /// Also any type that copies only move.
    Unsigned,
    /// `i32`
    Signed,
    /// `f16` or `f32`
    Float,
    /// `bf16`
    BrainFloat,
}

/// CUDA's `CUtensorMap`.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(128))]
pub struct EncodedMap(pub(crate) [u8; 128]);

impl TensorLayout<'_> {
    pub(crate) fn check(&self, element: usize, address: u64, length: usize) -> Result<()> {
        let reject = |rule: String| Err(Error::invalid(rule));
        if !self.size.iter().all(|axis| (1..=MAX_AXIS_LENGTH).contains(axis)) {
            return reject(format!("each axis must have 1 to {MAX_AXIS_LENGTH} elements"));
        }
        let [outer @ .., 1] = self.strides else {
            return reject(format!("its strides are {:?}, and the last must be 1", self.strides));
        };
        for &stride in outer {
            let bytes = stride.saturating_mul(element);
            if bytes >= STRIDE_LIMIT {
                return reject(format!("it has a stride of {stride} elements, and each must be under 2^40 bytes"));
            } else if !bytes.is_multiple_of(ALIGNMENT) {
                let unit = ALIGNMENT / element;
                return reject(format!(
                    "it has a stride of {stride} elements, and each must be a multiple of {unit} ({ALIGNMENT} bytes)"
                ));
            }
        }
        // The hardware clips a store only at whole chunks, and would write zeros past the row, or past the span.
        if self.writable && self.size.last().is_some_and(|row| !(row * element).is_multiple_of(ALIGNMENT)) {
            let unit = ALIGNMENT / element;
            return reject(format!("to be written, its rows must be a multiple of {unit} long ({ALIGNMENT} bytes)"));
        }
        let last_offset = |(&axis, &stride): (&usize, &usize)| (axis as u128 - 1) * stride as u128;
        let needed = self.size.iter().zip(self.strides).map(last_offset).sum::<u128>() + 1;
        if needed > length as u128 {
            return reject(format!("it reaches {needed} elements, and the span has {length}"));
        }
        match address % ALIGNMENT as u64 {
            0 => Ok(()),
            past => reject(format!("the span must start at a multiple of {ALIGNMENT} bytes, and is {past} past one")),
        }
    }
}

impl EncodedMap {
    /// For a device with no copy engine, which rejects the kernel itself and can then name what it lacks.
    pub(crate) const BLANK: EncodedMap = EncodedMap([0; 128]);
}
