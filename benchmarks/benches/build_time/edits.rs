//! Times a debug rebuild after an edit, in a crate of kernels and in the same crate with the attributes removed.
//!
//! Both depend on `warploom` and use a device. Their builds alternate, so that both meet the same load.

use crate::Goal;
use crate::builder::{Builder, Profile, Time};
use crate::forms::Forms;
use anyhow::Result;

const ROUNDS: usize = 5;
/// The most that an edit to one kernel of 20 may cost, over the same edit to plain functions.
const GOAL: f64 = 3.0;
/// The most that ten times the kernels may cost.
const LINEAR: f64 = 11.0;

pub(crate) fn run(builder: &Builder) -> Result<Vec<Goal>> {
    builder.warm_up(Profile::Debug, &Forms::new(1, true).source())?;
    let mut crates = [(20, true), (20, false), (200, true), (200, false)].map(|(count, is)| Forms::new(count, is));
    crates.iter().try_for_each(|each| builder.create(&each.name(), &each.source()))?;
    println!("\n{:<28}{:>18}{:>18}{:>18}", "Debug rebuilds", "kernels", "functions", "ratio");

    let rebuild = |crates: &mut [Forms], edit: fn(&mut Forms)| -> Result<Vec<Time>> {
        crates.iter_mut().for_each(edit);
        crates.iter().map(|each| builder.build(&each.name(), &each.source(), Profile::Debug)).collect()
    };
    let first = rebuild(&mut crates, |_| ())?;
    let edits = (0..ROUNDS).map(|_| rebuild(&mut crates, |each| each.edits += 1)).collect::<Result<Vec<_>>>()?;
    let edit = [0, 1, 2, 3].map(|index| Time::median(&edits.iter().map(|round| round[index]).collect::<Vec<_>>()));
    let shift = rebuild(&mut crates[..2], |each| each.blank_lines += 1)?;
    show("one edited of 20 (median)", &edit[..2]);
    show("one edited of 200 (median)", &edit[2..]);
    show("20 new", &first[..2]);
    show("200 new", &first[2..]);
    show("a line added above 20", &shift);

    Ok(vec![
        Goal::new("an edit to one kernel of 20, over the same to a function", edit[0].wall / edit[1].wall, GOAL),
        Goal::new("an edit to one kernel of 200, over one of 20", edit[2].wall / edit[0].wall, LINEAR),
        Goal::new("200 new kernels, over 20", first[2].wall / first[0].wall, LINEAR),
    ])
}

/// `times` are those of kernels and of functions.
fn show(label: &str, times: &[Time]) {
    let (ours, plain) = (times[0], times[1]);
    let ratio = Time { wall: ours.wall / plain.wall, cpu: ours.cpu / plain.cpu };
    println!("{label:<28}{ours:>18}{plain:>18}{ratio:>18}");
}
