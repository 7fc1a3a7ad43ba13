//! A span seen as rows and columns.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::span::Span;

/// A rectangle of a span's elements: what a launch passes for a kernel's `View2d` or `Output2d`.
///
/// `S` is `&Span<T>` or `&mut Span<T>`.
///
/// ```
/// # let gpu = gpu_runtime::Device::open()?;
/// let image = gpu.zeros::<u8>(640 * 480)?;
/// let middle = image.rows(640)?.crop(100..540, 40..440)?;
/// assert_eq!((middle.width(), middle.height(), middle.pitch()), (440, 400, 640));
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<S> {
    span: S,
    /// The rows lie within the span from here on, and `width` is at most `pitch`. Kernels rely on both.
    start: usize,
    width: usize,
    height: usize,
    pitch: usize,
}

impl<T> Span<T> {
    /// The elements as rows of `width`, for a kernel to read. It is an error if they make no whole number of rows.
    pub fn rows(&self, width: usize) -> Result<Rows<&Self>> {
        Rows::new(self.len(), width, self)
    }

    /// As [`Span::rows`], for a kernel to write.
    pub fn rows_mut(&mut self, width: usize) -> Result<Rows<&mut Self>> {
        Rows::new(self.len(), width, self)
    }
}

impl<S> Rows<S> {
    fn new(len: usize, width: usize, span: S) -> Result<Self> {
        if !len.is_multiple_of(width) {
            return Err(Error::invalid(format!("{len} elements do not make whole rows of {width}")));
        }
        Ok(Self { span, start: 0, width, height: len.checked_div(width).unwrap_or(0), pitch: width })
    }

    /// The part in these columns and rows. It is an error if either range is out of bounds.
    pub fn crop(self, columns: Range<usize>, rows: Range<usize>) -> Result<Self> {
        for (name, range, count) in [("columns", &columns, self.width), ("rows", &rows, self.height)] {
            if range.start > range.end || range.end > count {
                return Err(Error::invalid(format!("cannot crop to {name} {range:?} of {count}")));
            }
        }
        let start = self.start + rows.start * self.pitch + columns.start;
        let cropped = Self { start, width: columns.len(), height: rows.len(), ..self };
        // With no elements, its corner and its rows might lie past the span's end.
        Ok(if columns.is_empty() || rows.is_empty() {
            Self { start: 0, pitch: cropped.width, ..cropped }
        } else {
            cropped
        })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    /// The span, and its range from the rectangle's first element to its last.
    #[doc(hidden)]
    pub fn into_parts(self) -> (S, Range<usize>) {
        let len = self.height.checked_sub(1).map_or(0, |above| above * self.pitch + self.width);
        (self.span, self.start..self.start + len)
    }
}
