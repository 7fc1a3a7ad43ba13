//! Every algorithm against the standard library, on whichever device `WARPLOOM_DEVICE` chooses.

mod failures;
mod huge;
mod iterators;
mod queues;
mod random;
mod segments;
mod sorts;

use fastrand::Rng;
use std::fmt::Debug;
use warploom::{Buffer, Device, Result, Span};
use warploom_algorithms::Element;

warploom::instantiate!();

/// A type with padding and invalid values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Point,
    Disc(u8),
    Line(u16, u64),
}

fn shape(rng: &mut Rng) -> Shape {
    [Shape::Point, Shape::Disc(rng.u8(..9)), Shape::Line(rng.u16(..3), rng.u64(..))][rng.usize(..3)]
}

/// The map `x => a * x + b`. Composing them is associative and not commutative.
type Affine = (u32, u32);

fn affine(rng: &mut Rng) -> Affine {
    (rng.u32(..) | 1, rng.u32(..))
}

fn then((a, b): Affine, (c, d): Affine) -> Affine {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

/// Random values, on the host and in the middle of a buffer.
struct Case<T> {
    gpu: Device,
    rng: Rng,
    values: Vec<T>,
    whole: Vec<T>,
    buffer: Buffer<T>,
    start: usize,
}

impl<T: Element + PartialEq + Debug> Case<T> {
    fn span(&self) -> &Span<T> {
        &self.buffer[self.start..][..self.values.len()]
    }

    fn span_mut(&mut self) -> &mut Span<T> {
        &mut self.buffer[self.start..][..self.values.len()]
    }

    /// Asserts that the span has become `expected`, and that nothing around it has changed.
    #[track_caller]
    fn assert_is(&mut self, expected: &[T]) {
        self.whole[self.start..][..expected.len()].copy_from_slice(expected);
        same(&self.buffer, self.whole.iter().copied());
    }
}

/// Runs `test` on lengths up to `longest`, at several alignments. A GPU also gets one that is 100 times as long.
fn cases<T: Element>(
    longest: usize,
    value: impl Fn(&mut Rng) -> T,
    test: impl Fn(&mut Case<T>) -> Result<()>,
) -> Result<()> {
    let (gpu, mut rng) = (Device::open()?, Rng::with_seed(longest as u64));
    let lengths =
        [0, 1, 2, 33, 256, rng.usize(257..longest / 4), longest.next_power_of_two() / 2, longest - 1, longest];
    let on_gpu = (!gpu.is_simulator()).then_some(100 * longest);
    for (number, len) in lengths.into_iter().chain(on_gpu).enumerate() {
        let start = [0, 1, 0, 3][number % 4];
        println!("{len} elements from {start}");
        let whole = Vec::from_iter((0..start + len + 2).map(|_| value(&mut rng)));
        let (values, buffer) = (whole[start..][..len].to_vec(), gpu.upload(&whole)?);
        test(&mut Case { gpu: gpu.clone(), rng: rng.fork(), values, whole, buffer, start })?;
    }
    Ok(())
}

/// Asserts equality, and shows only the first difference.
#[track_caller]
fn same<T: Element + PartialEq + Debug>(found: &Span<T>, expected: impl IntoIterator<Item = T>) {
    let (found, expected) = (found.to_vec().unwrap(), Vec::from_iter(expected));
    if let Some(at) = found.iter().zip(&expected).position(|(found, expected)| found != expected) {
        panic!("element {at} of {} is {:?}, not {:?}", expected.len(), found[at], expected[at]);
    }
    assert_eq!(found.len(), expected.len());
}

fn inclusive<T: Copy>(values: impl IntoIterator<Item = T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let step =
        |before: &mut Option<T>, value| Some(*before.insert(before.map_or(value, |before| combine(before, value))));
    values.into_iter().scan(None, step).collect()
}

fn exclusive<T: Copy>(values: impl IntoIterator<Item = T>, initial: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    values.into_iter().scan(initial, |before, value| Some(std::mem::replace(before, combine(*before, value)))).collect()
}
