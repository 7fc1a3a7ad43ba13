//! Decides whether an output is right.
//!
//! A rehearsal compares every element with the CPU's `f64` reference. At full size that would take minutes, so the
//! CPU checks both ends and a random sample, and the device compares every element with another entrant's.

use super::{Bench, Random, in_parallel};
use anyhow::{Result, bail, ensure};
use warploom::{UInt4, prelude::*};

const SAMPLES: usize = 2048;
const AT_EACH_END: usize = 64;

/// What an output buffer may hold: one number, or a vector of them.
pub trait Element: Pod + Send {
    /// The numbers in one element.
    const LANES: usize = 1;

    /// One of them.
    fn lane(self, lane: usize) -> f64;
}

macro_rules! elements {
    ($($scalar:ty),*; $($vector:ty),*) => {
        $(impl Element for $scalar {
            #[inline]
            fn lane(self, _: usize) -> f64 {
                self.into()
            }
        })*
        $(impl Element for $vector {
            const LANES: usize = 4;

            #[inline]
            fn lane(self, lane: usize) -> f64 {
                self[lane].into()
            }
        })*
    };
}
elements!(u8, i32, u32, f32, f64; UInt4, Float4);

impl Element for warploom::bf16 {
    #[inline]
    fn lane(self, _: usize) -> f64 {
        self.to_f32().into()
    }
}

/// How far a number may be from its reference: the sum of both parts.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// A fixed amount.
    pub absolute: f64,
    /// A share of the reference.
    pub relative: f64,
}

impl Tolerance {
    /// No difference at all.
    pub const EXACT: Self = Self::absolute(0.0);

    /// Only a fixed amount.
    pub const fn absolute(absolute: f64) -> Self {
        Self { absolute, relative: 0.0 }
    }

    /// Only a share of the reference.
    pub const fn relative(relative: f64) -> Self {
        Self { absolute: 0.0, relative }
    }

    /// Never true of a NaN.
    #[inline]
    pub fn admits(self, found: f64, expected: f64) -> bool {
        (found - expected).abs() <= self.absolute + self.relative * expected.abs()
    }
}

/// Sets every bit, which is a NaN in each float format.
pub(super) fn poison<T: Element>(bench: &Bench, output: &mut Span<T>) -> Result<()> {
    let mut poison = T::zeroed();
    bytemuck::bytes_of_mut(&mut poison).fill(u8::MAX);
    Ok(output.fill_on(&bench.stream, poison)?)
}

#[kernel]
fn gather<T: Pod>(from: &[T], indices: &[usize], to: &[Slot<T>]) {
    let i = thread::global_index().x;
    if let Some(to) = to.get(i) {
        to.set(from[indices[i]]);
    }
}

/// Leaves in `found` the number of elements in which `a` and `b` differ, and the last one's index.
#[kernel]
fn compare<T: Element>(tolerance: Tolerance, a: &[T], b: &[T], found: &[Slot<u64>]) {
    let i = thread::global_index().x;
    if i < a.len() && !(0..T::LANES).all(|lane| tolerance.admits(a[i].lane(lane), b[i].lane(lane))) {
        found[0].atomic().fetch_add(1);
        found[1].atomic().fetch_max(i as u64);
    }
}

/// The CPU's values for some elements of an output.
pub(super) struct Reference {
    indices: Vec<usize>,
    values: Vec<f64>,
    tolerance: Tolerance,
}

impl Reference {
    /// `expected` counts numbers, not vectors of them.
    pub(super) fn new(
        bench: &Bench,
        (len, lanes): (usize, usize),
        tolerance: Tolerance,
        expected: &(dyn Fn(usize) -> f64 + Sync),
    ) -> Self {
        let indices: Vec<usize> = if bench.is_rehearsal() || len <= SAMPLES {
            (0..len).collect()
        } else {
            let sample = (0..SAMPLES).map(|n| Random::new(0).word(n) as usize % len);
            (0..AT_EACH_END).chain(sample).chain(len - AT_EACH_END..len).collect()
        };
        let values = in_parallel(indices.len() * lanes, |n| expected(indices[n / lanes] * lanes + n % lanes));
        Self { indices, values, tolerance }
    }

    /// A share `outliers` of the numbers may miss the tolerance, but none may be a NaN.
    pub(super) fn check<T: Element>(&self, bench: &Bench, output: &Span<T>, outliers: f64) -> Result<()> {
        let (indices, mut found) = (bench.gpu.upload(&self.indices)?, bench.stream.zeros(self.indices.len())?);
        gather::launch(&bench.stream, Grid::cover(indices.len()), output, &indices, &mut found)?;
        let found = found.to_vec()?;
        let (allowed, mut wrong) = ((outliers * self.values.len() as f64) as usize, 0);
        for (n, &expected) in self.values.iter().enumerate() {
            let (index, found) = (self.indices[n / T::LANES], found[n / T::LANES].lane(n % T::LANES));
            wrong += usize::from(!self.tolerance.admits(found, expected));
            ensure!(
                wrong <= allowed && !found.is_nan(),
                "element {index} is {found}, and the CPU has {expected}{}",
                beyond(allowed)
            );
        }
        Ok(())
    }

    /// Both outputs may err, in opposite directions.
    pub(super) fn check_agreement<T: Element>(
        &self,
        bench: &Bench,
        output: &Span<T>,
        first: &Span<T>,
        outliers: f64,
    ) -> Result<()> {
        let twice = Tolerance { absolute: 2.0 * self.tolerance.absolute, relative: 2.0 * self.tolerance.relative };
        let mut found = bench.stream.zeros(2)?;
        compare::launch(&bench.stream, Grid::cover(output.len()), twice, output, first, &mut found)?;
        let (found, allowed) = (found.to_vec()?, (outliers * output.len() as f64) as usize);
        let (wrong, index) = (found[0] as usize, found[1] as usize);
        if wrong <= allowed {
            return Ok(());
        }
        let lanes = |span: &Span<T>| -> Result<Vec<f64>> {
            let element = span[index..=index].to_vec()?[0];
            Ok((0..T::LANES).map(|lane| element.lane(lane)).collect())
        };
        bail!(
            "element {index} is {:?}, and the first entrant has {:?}{}",
            lanes(output)?,
            lanes(first)?,
            beyond(allowed)
        )
    }
}

fn beyond(allowed: usize) -> String {
    if allowed == 0 { String::new() } else { format!(" (after {allowed} outliers, which are allowed)") }
}
