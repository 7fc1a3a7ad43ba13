//! Finds the few indices of a set that are all in bounds only if every one is.
//!
//! ```text
//! i, i + 1, i + 2                      =>     i ..= i + 2
//! i, i + w, i + 2 * w, i + 3 * w       =>     i, i + w, i + 3 * w
//! ```
//!
//! Indices wrap, so lying between two good ones proves nothing by itself. It does when they are a short way apart, or
//! when the step between neighbours is known to be short because two neighbours are both in bounds.

use crate::analysis::polynomial::{Polynomial, Products};
use crate::ir::Value;
use rustc_hash::FxHashSet;

/// What [`reduce`] needs a limit to be below. A step is then too, and `MAX_STEPS` of them cannot wrap.
pub(super) const MAX_LIMIT: u64 = 1 << 49;
const MAX_STEPS: i64 = 1 << 13;
const MAX_SPAN: i64 = 1 << 32;
/// How many neighbours of a run are tried as its step. Each is compared with all the others.
const MAX_TRIED: usize = 32;

/// `index + span` is in bounds, and with it everything from `index` on.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) index: Value,
    pub(super) span: u64,
}

/// The corners of `indices`, which are 64 bits wide and have one limit. If there must be more than `max_corners`, it is
/// not worth the search, and every index is one.
pub(super) fn reduce(indices: &[Value], max_corners: usize) -> Vec<Corner> {
    let mut runs: Vec<(Polynomial, Corner)> = Vec::new();
    let (mut products, mut novel) = (FxHashSet::default(), 0);
    for &index in indices {
        let form = Polynomial::of(index, Products::MultipliedOut);
        // An index with a term that no earlier one has cannot lie between them.
        let known = products.len();
        products.extend(form.terms.iter().map(|term| term.factors.clone()));
        novel += usize::from(products.len() > known);
        if novel > max_corners {
            return indices.iter().map(|&index| Corner { index, span: 0 }).collect();
        }
        let near = |(start, _): &(Polynomial, Corner)| {
            form.distance_from(start).filter(|gap| (-MAX_SPAN..MAX_SPAN).contains(gap))
        };
        match runs.iter_mut().find_map(|run| Some((near(run)?, run))) {
            Some((gap @ 0.., (_, corner))) => corner.span = corner.span.max(gap.unsigned_abs()),
            Some((gap, run)) => *run = (form, Corner { index, span: run.1.span + gap.unsigned_abs() }),
            None => runs.push((form, Corner { index, span: 0 })),
        }
    }
    let mut first = 0;
    while first + 3 < runs.len() && first <= max_corners {
        drop_between(&mut runs, first);
        first += 1;
    }
    runs.into_iter().map(|(_, corner)| corner).collect()
}

/// Of the runs that are a whole number of steps on from `first`, keeps one step and the furthest.
fn drop_between(runs: &mut Vec<(Polynomial, Corner)>, first: usize) {
    let (origin, Corner { span, .. }) = runs[first].clone();
    let with_distance = |run: (Polynomial, Corner)| ((run.1.span == span).then(|| run.0.minus(&origin)), run);
    let mut later: Vec<_> = runs.drain(first + 1..).map(with_distance).collect();
    for second in 0..MAX_TRIED {
        let Some((Some(step), _)) = later.get(second).cloned() else { continue };
        let steps = |(distance, _): &(Option<Polynomial>, _)| {
            distance.as_ref()?.multiple_of(&step).filter(|count| (1..MAX_STEPS).contains(count))
        };
        let furthest = later[second..].iter().filter_map(steps).max().unwrap_or(1);
        let rest = later.split_off(second + 1);
        later.extend(rest.into_iter().filter(|run| steps(run).is_none_or(|steps| steps == furthest)));
    }
    runs.extend(later.into_iter().map(|(_, run)| run));
}
