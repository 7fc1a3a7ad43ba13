//! Times a release build of a crate's kernels, with Warploom already built and no kernel in the cache.

use crate::Goal;
use crate::builder::{Builder, Profile, Time};
use crate::forms::Forms;
use anyhow::Result;

/// The most CPU seconds that the gather of 512 iterations may take.
const GATHER_SECONDS: f64 = 15.0;
/// The most that doubling its iterations may cost.
const DOUBLING: f64 = 2.5;

/// The name and program of each crate.
pub(crate) fn crates() -> Vec<(&'static str, String)> {
    let gather =
        |iterations| format!("{}\nconst ITERATIONS: usize = {iterations};\n", include_str!("sources/gather.rs"));
    vec![
        ("forms20", Forms::new(20, true).source()),
        ("attention18", include_str!("sources/attention.rs").into()),
        ("gather256", gather(256)),
        ("gather512", gather(512)),
    ]
}

pub(crate) fn run(builder: &Builder, crates: &[(&str, String)], rounds: usize) -> Result<Vec<Goal>> {
    builder.warm_up(Profile::Release, &Forms::new(1, true).source())?;
    println!("\n{:<28}{:>18}", "Release builds", "kernels");
    let mut times = Vec::new();
    for (name, source) in crates {
        builder.create(name, source)?;
        let build = |_| builder.clear_release_cache(name).and_then(|()| builder.build(name, source, Profile::Release));
        let time = Time::median(&(0..rounds).map(build).collect::<Result<Vec<_>>>()?);
        println!("{name:<28}{time:>18}");
        times.push((*name, time));
    }
    let sum = |part: fn(&Time) -> f64| times.iter().map(|(_, time)| part(time)).sum();
    println!("{:<28}{:>18}", "total", Time { wall: sum(|time| time.wall), cpu: sum(|time| time.cpu) });

    let cpu = |wanted| times.iter().find(|(name, _)| *name == wanted).map(|(_, time)| time.cpu);
    let mut goals = Vec::new();
    if let Some(long) = cpu("gather512") {
        goals.push(Goal::new("CPU seconds for the gather of 512 iterations", long, GATHER_SECONDS));
        goals.extend(cpu("gather256").map(|short| Goal::new("that, over the gather of 256", long / short, DOUBLING)));
    }
    Ok(goals)
}
