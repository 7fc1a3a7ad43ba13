//! Choosing among instances. Only a GPU times them.

use crate::device;
use warploom::{ErrorKind, Queue, Result, Tuner, clock, instances, prelude::*};

/// Adds 1 in place, after `DELAY` microseconds. It is over its budget with more than 256 `WORDS`.
#[kernel(block = 32, tuned = true, max_shared = 1024)]
fn increment<const DELAY: u32, const WORDS: usize>(values: &[Slot<u32>]) {
    #[shared]
    let staged: [u32; WORDS];

    (0..DELAY / 100).for_each(|_| clock::sleep(100_000));
    let t = thread::index().x;
    staged[t].set(values[t].get());
    block::sync();
    values[31 - t].set(staged[31 - t].get() + 1);
}

fn run(tuner: &Tuner, queue: &impl Queue, key: u32, values: &mut Span<u32>) -> Result<&'static str> {
    let all = instances!((DELAY: u32, WORDS: usize) in [(0, 512), (5000, 32), (0, 32), (2000, 32)], |queue| {
        increment::launch::<DELAY, WORDS>(queue, Grid::blocks(1), &mut values[..32])?;
        increment::launch::<0, 32>(queue, Grid::blocks(1), &mut values[16..])
    });
    tuner.run(queue, key, all)
}

fn fastest(gpu: &Device) -> &'static str {
    if gpu.is_simulator() { "(5000, 32)" } else { "(0, 32)" }
}

#[test]
fn the_work_is_done_once_for_each_call() -> Result<()> {
    let (gpu, tuner) = (device(), Tuner::new());
    let mut values = gpu.zeros(48)?;
    for key in [1, 1, 2] {
        assert_eq!(run(&tuner, &gpu, key, &mut values)?, fastest(&gpu));
    }
    assert_eq!(values.to_vec()?, [[3; 16], [6; 16], [3; 16]].concat());
    Ok(())
}

#[test]
fn a_capture_times_nothing_and_settles_nothing() -> Result<()> {
    let (gpu, tuner) = (device(), Tuner::new());
    let mut values = gpu.zeros(48)?;
    gpu.capture(|capture| run(&tuner, capture, 1, &mut values).map(|label| assert_eq!(label, "(5000, 32)")))?;
    assert_eq!(run(&tuner, &gpu, 1, &mut values)?, fastest(&gpu));
    assert_eq!(values.to_vec()?[0], 1);
    Ok(())
}

#[test]
fn an_instance_over_its_budget_is_left_out() -> Result<()> {
    let gpu = device();
    let mut values = gpu.zeros(32)?;
    assert!(increment::ptx::<0, 512>("sm_90").is_none());
    let all =
        instances!((WORDS: usize) in [512], |queue| increment::launch::<0, WORDS>(queue, Grid::blocks(1), &mut values));
    let error = Tuner::new().run(&gpu, (), all).unwrap_err();
    assert!(error.kind() == ErrorKind::Budget && error.to_string().contains("was left out"), "{error}");
    Ok(())
}

#[test]
fn a_panic_is_returned() -> Result<()> {
    let gpu = device();
    let mut short = gpu.zeros(8)?;
    let all = instances!((DELAY: u32) in [0, 100], |queue| {
        increment::launch::<DELAY, 32>(queue, Grid::blocks(1), &mut short)
    });
    let error = Tuner::new().run(&gpu, (), all).and_then(|_| gpu.sync()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    let _ = gpu.sync();
    Ok(())
}

#[test]
fn a_file_keeps_choices_for_the_same_card_and_code() -> Result<()> {
    let (gpu, path) = (device(), std::env::temp_dir().join(format!("warploom-tuning-{}.txt", std::process::id())));
    let (mut values, first) = (gpu.zeros(48)?, Tuner::new());
    assert_eq!(first.load(&path), 0);
    run(&first, &gpu, 1, &mut values)?;
    first.save(&path)?;
    let saved = std::fs::read_to_string(&path).unwrap();
    let mut with_file = |text: &str| {
        std::fs::write(&path, text).unwrap();
        let tuner = Tuner::new();
        Result::Ok((tuner.load(&path), run(&tuner, &gpu, 1, &mut values)?, tuner.save(&path).is_ok()))
    };
    let (count, slower) = (usize::from(!gpu.is_simulator()), saved.replace("(0, 32)", "(2000, 32)"));
    assert_eq!(with_file(&slower)?, (count, if count == 0 { fastest(&gpu) } else { "(2000, 32)" }, true));
    for stale in [slower.replacen("\t", "\t1", 1), slower.replacen("\t", "A\t", 1)] {
        assert_eq!(with_file(&stale)?, (count, fastest(&gpu), true));
    }
    for damaged in ["", &slower[..slower.len() - 1], "warploom tuning, version 1\nnonsense\n"] {
        assert_eq!(with_file(damaged)?, (0, fastest(&gpu), true));
    }
    let later = slower.replace("version 1", "version 2");
    assert_eq!(with_file(&later)?, (0, fastest(&gpu), false));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), later);

    let version_1 = "warploom tuning, version 1\r\ncard\t0123456789abcdef\t(1, 2)\t64\r\n";
    assert_eq!(with_file(version_1)?.0, 1);
    assert_eq!(Tuner::new().load(&path), 1 + count);
    remove_with_lock(&path);
    Ok(())
}

#[test]
fn tuners_that_save_at_once_lose_nothing() {
    let path = |name: &str| std::env::temp_dir().join(format!("warploom-tuning-{}-{name}", std::process::id()));
    let shared = path("shared");
    let tuners = Vec::from_iter((0..16).map(|key| {
        let (own, tuner) = (path(&key.to_string()), Tuner::new());
        std::fs::write(&own, format!("warploom tuning, version 1\ncard\t0\t{key}\t64\n")).unwrap();
        tuner.load(&own);
        std::fs::remove_file(own).unwrap();
        tuner
    }));
    std::thread::scope(|scope| tuners.iter().for_each(|tuner| drop(scope.spawn(|| tuner.save(&shared).unwrap()))));
    assert_eq!(Tuner::new().load(&shared), 16);
    remove_with_lock(&shared);
}

fn remove_with_lock(path: &std::path::Path) {
    std::fs::remove_file(path).and_then(|()| std::fs::remove_file(path.with_added_extension("lock"))).unwrap();
}
