//! The proof follows the ways in which Rust programs count and index: it holds on a slice that is just long enough.

use super::{Source, Tracer, element, mix};
use warploom::__private::{VariantKind, dry_run};
use warploom::{ErrorKind, Result, prelude::*};

const THREADS: usize = 32;

#[derive(Clone, Copy)]
struct Shape {
    width: usize,
    rank: usize,
    pitches: [usize; 4],
    shift: u32,
}

const SHAPE: Shape = Shape { width: 21, rank: 3, pitches: [2, 9, 5, 1000], shift: 70 };

/// Each idiom is an iterator over the indices that thread `t` reads. `other` is a slice of 50 elements.
macro_rules! idioms {
    ($($name:ident |$t:pat_param, $shape:pat_param, $other:pat_param| $indices:expr;)*) => {$(
        mod $name {
            use super::*;

            fn walk<A: Source + ?Sized>(a: &A, $t: usize, $shape: &Shape, $other: &[u32]) -> u32 {
                let mut sum = 0;
                for index in $indices {
                    sum = mix(sum, a.at(index));
                }
                sum
            }

            #[kernel(block = THREADS)]
            fn kernel(a: &[u32], shape: Shape, other: &[u32], out: &[Slot<u32>]) {
                let t = thread::global_index().x;
                out[t].set(walk(a, t, &shape, other));
            }

            #[test]
            fn is_proved_up_to_the_last_element() -> Result<()> {
                check(walk, kernel::launch)
            }
        }
    )*};
}

idioms! {
    fields |t, s, _| [t / s.width * s.pitches[1] + t % 4];
    array_elements |t, s, _| (0..s.rank.min(4)).map(|axis| t * s.pitches[axis]);
    clamped |t, s, _| [(t as isize - 3).min(s.width as isize).max(0) as usize];
    saturating |t, s, _| [(t as u32).saturating_add(s.shift).saturating_sub(9) as usize];
    checked |t, s, _| [(t as u32).checked_mul(s.shift).unwrap().checked_add(s.shift).unwrap() as usize];
    absolute |t, s, _| [(t as i32 - s.shift as i32).unsigned_abs() as usize];
    reversed |t, s, _| (t..s.width).rev();
    step_by |t, s, _| (t..s.width).step_by(8);
    step_by_an_argument |t, s, _| (t..s.width).step_by(s.rank);
    zipped |t, s, _| (0..s.width).zip((t..).step_by(3)).map(|(_, index)| index);
    enumerated |t, _, other| other.iter().enumerate().map(|(index, _)| index + t);
    chunks |t, _, other| other.chunks_exact(4).enumerate().map(|(index, _)| index + t);
    uneven_chunks |t, _, other| other.chunks_exact(3).enumerate().map(|(index, _)| index + t);
}

type Launch = fn(&Device, Grid, &Span<u32>, Shape, &Span<u32>, &mut Span<u32>) -> Result<()>;

fn check(walk: fn(&Tracer, usize, &Shape, &[u32]) -> u32, launch: Launch) -> Result<()> {
    let (tracer, other) = (Tracer::default(), [0; 50]);
    let sums = Vec::from_iter((0..2 * THREADS).map(|t| walk(&tracer, t, &SHAPE, &other)));
    let needed = tracer.needed.get();

    let gpu = Device::open()?;
    let (a, other) = (gpu.upload(&Vec::from_iter((0..needed).map(element)))?, gpu.upload(&other)?);
    let run = |length| {
        let mut out = gpu.zeros(2 * THREADS)?;
        let mut launch = || launch(&gpu, Grid::blocks(2), &a[..length], SHAPE, &other, &mut out);
        let variant = dry_run(&mut launch)?[0].variant;
        launch()?;
        Result::<_>::Ok((variant, out.to_vec().map_err(|error| error.kind())))
    };
    assert_eq!(run(needed)?, (VariantKind::Proved, Ok(sums)));
    // Only the proof's failure keeps this launch from that code, which shows that the code has lost the check.
    assert_eq!(run(needed - 1)?, (VariantKind::Narrow, Err(ErrorKind::Panic)));
    Ok(())
}
