//! Strided views, against a model that lists each position's element.

use super::assert_proved;
use crate::{assert_fails, device};
use warploom::{ErrorKind, Result, Strided, prelude::*};

const SHAPE: [usize; 3] = [4, 5, 6];

#[derive(Clone, Copy, Debug)]
enum Change {
    Slice(usize, usize, usize),
    Step(usize, isize),
    Permute([usize; 3]),
    Transpose,
}

/// A shape, and the index of each position's element in row-major order.
struct Model([usize; 3], Vec<u32>);

impl Model {
    fn after(self, change: Change) -> Model {
        let Model(old, elements) = self;
        let (mut axes, mut indices) = ([0, 1, 2], old.map(|length| Vec::from_iter(0..length)));
        match change {
            Change::Slice(axis, start, end) => indices[axis] = Vec::from_iter(start..end),
            Change::Step(axis, step @ 0..) => indices[axis] = Vec::from_iter((0..old[axis]).step_by(step as usize)),
            Change::Step(axis, step) => indices[axis] = Vec::from_iter((0..old[axis]).rev().step_by(-step as usize)),
            Change::Permute(order) => axes = order,
            Change::Transpose => axes.reverse(),
        }
        let shape = axes.map(|axis| indices[axis].len());
        let element = |k: usize| {
            let (at, mut from) = ([k / shape[2] / shape[1], k / shape[2] % shape[1], k % shape[2]], [0; 3]);
            (0..3).for_each(|to| from[axes[to]] = indices[axes[to]][at[to]]);
            elements[(from[0] * old[1] + from[1]) * old[2] + from[2]]
        };
        Model(shape, (0..shape.iter().product()).map(element).collect())
    }
}

fn random_changes(seed: u64) -> ([Change; 4], Model) {
    let (mut random, mut model) = (fastrand::Rng::with_seed(seed), Model(SHAPE, Vec::from_iter(0..120)));
    let changes = [(); 4].map(|()| {
        let (axis, mut order) = (random.usize(..3), [0, 1, 2]);
        let (start, length) = (random.usize(..=model.0[axis] / 2), model.0[axis]);
        random.shuffle(&mut order);
        let slice = Change::Slice(axis, start, random.usize(start.max(length / 2)..=length));
        let step = Change::Step(axis, random.choice([-3, -2, -1, -1, 1, 2, 9]).unwrap());
        let change = random.choice([slice, slice, step, step, Change::Permute(order), Change::Transpose]).unwrap();
        model = std::mem::replace(&mut model, Model([0; 3], Vec::new())).after(change);
        change
    });
    (changes, model)
}

fn on_host<S>(view: Strided<S, 3>, changes: &[Change]) -> Result<Strided<S, 3>> {
    changes.iter().try_fold(view, |view, &change| match change {
        Change::Slice(axis, start, end) => view.slice(axis, start..end),
        Change::Step(axis, step) => view.step(axis, step),
        Change::Permute(order) => view.permute(order),
        Change::Transpose => Ok(view.transpose()),
    })
}

fn in_kernel<'a, T>(view: ViewNd<'a, T, 3>, changes: &[Change]) -> ViewNd<'a, T, 3> {
    changes.iter().fold(view, |view, &change| match change {
        Change::Slice(axis, start, end) => view.slice(axis, start..end),
        Change::Step(axis, step) => view.step(axis, step),
        Change::Permute(order) => view.permute(order),
        Change::Transpose => view.transpose(),
    })
}

#[kernel(block = [4, 2])]
fn gather(view: ViewNd<u32, 3>, changes: &[Change], marks: ViewNd<Slot<u32>, 3>, mut out: OutputNd<u32, 3>) {
    let (view, marks) = (in_kernel(view, changes), in_kernel(marks, changes));
    assert!(view.shape() == out.shape());
    for (at, out) in out.iter_mut() {
        *out += view[at];
        marks[at].update(|count| count + 1);
    }
}

#[test]
fn changes_on_either_side_select_the_models_elements() -> Result<()> {
    let gpu = device();
    let values = gpu.upload(&Vec::from_iter(0..120))?;
    for seed in 0..60 {
        let (changes, Model(shape, expected)) = random_changes(seed);
        let (early, late) = changes.split_at(seed as usize % 5);
        let (mut marks, mut out) = (gpu.zeros(120)?, gpu.zeros(expected.len())?);
        let (view, slots) = (on_host(values.view(SHAPE)?, early)?, on_host(marks.view_mut(SHAPE)?, early)?);
        gather::launch(&gpu, Grid::blocks([2, 1, 2]), view, &gpu.upload(late)?, slots, out.view_mut(shape)?)?;
        assert_eq!(out.to_vec()?, expected, "{changes:?}");
        let marked = Vec::from_iter((0..120).map(|i| u32::from(expected.contains(&i))));
        assert_eq!(marks.to_vec()?, marked, "{changes:?}");

        // The other way: each selected element of an output gets its own index back, and no other is touched.
        let (mut scattered, mut spare) = (gpu.zeros(120)?, gpu.zeros(expected.len())?);
        let to = on_host(scattered.view_mut(SHAPE)?, &changes)?;
        gather::launch(&gpu, Grid::blocks(3), out.view(shape)?, &gpu.upload(&[])?, spare.view_mut(shape)?, to)?;
        assert_eq!(scattered.to_vec()?, Vec::from_iter((0..120).map(|i| i * marked[i as usize])), "{changes:?}");

        let here = Vec::from_iter(0..120);
        assert!(in_kernel(ViewNd::new(&here, SHAPE), &changes).iter().eq(&expected), "{changes:?}");
    }
    Ok(())
}

#[kernel(block = 32, max_local = 0)]
fn combine<T: Copy + std::iter::Sum, const RANK: usize>(
    rows: ViewNd<T, 2>,
    extra: ViewNd<T, RANK>,
    mut out: OutputNd<T, 3>,
) {
    let extra = extra.broadcast(out.shape());
    for (at @ [_, y, _], out) in out.iter_mut() {
        *out = rows.index_axis::<1>(0, y).iter().chain(extra.get(at)).copied().sum();
    }
}

#[test]
fn axes_are_dropped_and_broadcast_on_either_side() -> Result<()> {
    let gpu = device();
    let (values, mut out) = (gpu.upload(&[1, 2, 3, 4, 5, 6])?, gpu.zeros(12)?);
    let column = values.view([3, 2])?.index_axis::<1>(1, 1)?.slice(0, 1..)?;
    let (rows, expected) = (values.view([3, 2])?, [7, 9, 11, 13, 15, 17]);
    combine::launch(&gpu, Grid::cover(12), rows, column, out.view_mut([2, 3, 2])?)?;
    assert_eq!(out.to_vec()?, [expected; 2].concat());
    combine::launch(&gpu, Grid::cover(12), rows, column.broadcast([1, 3, 2])?, out.view_mut([2, 3, 2])?)?;
    assert_eq!(out.to_vec()?, [expected; 2].concat());
    combine::launch(&gpu, Grid::cover(12), rows, column.index_axis::<0>(0, 1)?, out.view_mut([2, 3, 2])?)?;
    assert_eq!(out.to_vec()?, [[9, 9, 13, 13, 17, 17]; 2].concat());

    combine::launch(&gpu, Grid::cover(12), rows, column, out.view_mut([2, 2, 3])?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "broadcast: the shapes are not compatible");
    Ok(())
}

#[kernel(block = 32, max_local = 0)]
fn copy(from: ViewNd<f32, 2>, mut to: OutputNd<f32, 2>) {
    to.iter_mut().for_each(|(at, out)| *out = from[at]);
}

#[test]
fn each_axis_is_checked_unless_the_launch_proves_it() -> Result<()> {
    let gpu = device();
    let (from, mut to) = (gpu.zeros(12)?, gpu.zeros(12)?);
    assert_proved(|| copy::launch(&gpu, Grid::cover(12), from.view([4, 3])?.transpose(), to.view_mut([3, 4])?));
    copy::launch(&gpu, Grid::cover(12), from.view([4, 3])?, to.view_mut([3, 4])?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "on axis 1: the len is 3 but the index is 3");
    Ok(())
}

#[test]
fn a_view_that_leaves_its_span_or_overlaps_itself_is_refused() -> Result<()> {
    let mut span = device().zeros::<u8>(12)?;
    let (invalid, huge) = (ErrorKind::InvalidInput, usize::MAX / 2 + 1);
    assert_fails(span.view([5, 2]), invalid, "12 elements do not make the shape [5, 2]");
    assert_fails(span[..0].view([huge, 2]), invalid, "do not make the shape");
    assert_fails(span.view_with_strides([3, 4], [-5, 1]), invalid, "exceeds 12 elements");
    assert_fails(span.view_with_strides([3], [isize::MIN]), invalid, "exceeds 12 elements");
    assert_fails(span.view([3, 4])?.slice(1, 2..=4), invalid, "cannot take 2..=4 of axis 1");
    assert_fails(span.view([3, 4])?.step(2, 1), invalid, "along axis 2");
    assert_fails(span.view([3, 4])?.step(0, 0), invalid, "cannot step by 0");
    assert_fails(span.view([3, 4])?.permute([1, 1]), invalid, "permutation [1, 1]");
    assert_fails(span.view([3, 4])?.index_axis::<1>(0, 3), invalid, "index 3 of axis 0");
    assert_fails(span.view([3, 4])?.broadcast([2, 3, 5]), invalid, "broadcast to [2, 3, 5]");
    assert_fails(span.view([3, 4])?.broadcast([huge, 3, 4]), invalid, "broadcast to");
    for strides in (-5..=5).flat_map(|outer| (-5..=5).map(move |inner| [outer, inner])) {
        let offsets = std::collections::BTreeSet::from_iter((0..6).map(|k| k / 3 * strides[0] + k % 3 * strides[1]));
        assert!(span.view_mut_with_strides([2, 3], strides).is_err() || offsets.len() == 6, "{strides:?}");
    }
    assert_fails(span.view_mut_with_strides([2, 3], [2, 1]), invalid, "may overlap itself");
    assert_eq!(span.view_mut_with_strides([2, 1, 3], [-1, 0, 4])?.len(), 6);
    Ok(())
}
