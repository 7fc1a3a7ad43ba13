use warploom::ErrorKind::{InvalidInput, Unsupported};
use warploom::{Device, Grid, Result};

use super::kernels::{FACTOR, add, mix, multiply};
use super::{assert_fails, delay};

#[test]
fn replays_are_ordered_with_other_work_on_any_stream() -> Result<()> {
    let gpu = Device::open()?;
    let (mut input, mut output) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(2)?);
    let graph = gpu.capture(|graph| mix::launch(graph, Grid::cover(2), delay(&gpu), 1, &input, &mut output))?;
    assert_eq!(output.to_vec()?, [0; 2], "capturing runs nothing");
    let (streams, mut expected) = ([gpu.stream()?, gpu.stream()?], 0);
    for round in 0..6 {
        input.fill(round)?;
        graph.replay(&streams[round as usize % 2])?;
        expected = 3 * expected + round + 1;
    }
    drop(graph);
    assert_eq!(output.to_vec()?, [expected; 2]);
    Ok(())
}

#[test]
fn a_graph_keeps_its_memory_alive_and_then_frees_it() -> Result<()> {
    let gpu = Device::open()?;
    let mut output = gpu.zeros::<[u32; 3]>(5)?;
    let graph = gpu.capture(|graph| {
        let mut scratch = gpu.zeros(5)?;
        scratch[1..].fill_on(graph, [1, 2, 3])?;
        output.copy_from_on(graph, &scratch)
    })?;
    let litter = [(); 8].map(|()| gpu.upload(&[[9u32; 3]; 5]));
    graph.replay(&gpu)?;
    drop((graph, litter));
    assert_eq!(output.to_vec()?, [[0; 3], [1, 2, 3], [1, 2, 3], [1, 2, 3], [1, 2, 3]]);
    assert_eq!(gpu.memory()?.allocated, 60);
    gpu.capture(|_| Ok(()))?.replay(&gpu)?;
    gpu.sync()
}

#[test]
fn constants_behave_as_if_the_calls_were_made_again() -> Result<()> {
    let gpu = Device::open()?;
    let mut value = gpu.upload(&[1])?;
    let graph = gpu.capture(|graph| {
        multiply::launch(graph, Grid::cover(1), delay(&gpu), &mut value)?;
        FACTOR.write(graph, &10)?;
        multiply::launch(graph, Grid::cover(1), 0, &mut value)
    })?;
    graph.replay(&gpu)?;
    assert_eq!(value.to_vec()?, [2 * 10]);
    add::launch(&gpu, Grid::cover(1), &mut value)?;
    graph.replay(&gpu.stream()?)?;
    assert_eq!(value.to_vec()?, [30 * 10 * 10]);
    FACTOR.write(&gpu, &3)?;
    graph.replay(&gpu)?;
    assert_eq!(value.to_vec()?, [3000 * 3 * 10]);
    Ok(())
}

#[test]
fn pinned_memory_in_a_graph_is_copied_but_not_lent() -> Result<()> {
    let gpu = Device::open()?;
    let (mut pinned, mut buffer) = (gpu.pinned::<u32>(1)?, gpu.zeros(1)?);
    let graph = gpu.capture(|graph| {
        buffer.copy_from_on(graph, &pinned)?;
        multiply::launch(graph, Grid::cover(1), delay(&gpu), &mut buffer)?;
        pinned.copy_from_on(graph, &buffer)
    })?;
    assert_fails(pinned.as_slice(), InvalidInput, &["graph"]);
    pinned.write(&[4])?;
    graph.replay(&gpu)?;
    assert_eq!(pinned.to_vec()?, [8]);
    graph.replay(&gpu)?;
    drop(graph);
    assert_eq!(pinned.as_slice()?, [16]);
    Ok(())
}

#[test]
fn threads_may_replay_one_graph() -> Result<()> {
    let gpu = Device::open()?;
    let mut values = gpu.zeros::<u32>(40)?;
    let graph = gpu.capture(|graph| add::launch(graph, Grid::cover(40), &mut values))?;
    let replay_and_read = || {
        let stream = gpu.stream().unwrap();
        for _ in 0..25 {
            graph.replay(&stream).unwrap();
            let seen = values.to_vec().unwrap();
            assert_eq!(seen, [seen[0]; 40]);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(replay_and_read))));
    assert_eq!(values.to_vec()?, [200; 40]);
    Ok(())
}

#[test]
fn a_capture_refuses_bad_work_at_once() -> Result<()> {
    let gpu = Device::open()?;
    let mut values = gpu.zeros::<u32>(1)?;
    assert_fails(
        gpu.capture(|graph| add::launch(graph, Grid::blocks(1 << 40), &mut values)),
        InvalidInput,
        &["along x"],
    );
    let inner = gpu.capture(|graph| values.fill_on(graph, 1))?;
    assert_fails(gpu.capture(|graph| inner.replay(graph)), Unsupported, &["capture"]);
    Ok(())
}
