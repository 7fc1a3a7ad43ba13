//! The host's side: memory, modules and launches.

use gpu_sim::{Channel, Error, Filter, Launch, Options, Simulator, TextureLayout};

use crate::harness::module;

fn invalid<T: std::fmt::Debug>(result: gpu_sim::Result<T>) -> String {
    match result {
        Err(Error::Invalid(message)) => message,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn the_memory_limit_counts_what_is_allocated_now() {
    let mut options = Options::default();
    options.memory_limit = 1000;
    let simulator = Simulator::new(options);
    let first = simulator.allocate(600).unwrap();
    for bytes in [401, u64::MAX] {
        assert_eq!(simulator.allocate(bytes), Err(Error::OutOfMemory { requested: bytes, used: 600, limit: 1000 }));
    }
    simulator.free(first).unwrap();
    invalid(simulator.free(first));
    invalid(simulator.read(first, &mut [0]));

    assert!(matches!(simulator.load(".global .b8 a[900]; .global .b8 b[900];"), Err(Error::OutOfMemory { .. })));
    drop(simulator.load(".global .b8 a[900];").unwrap());
    assert_eq!(simulator.allocated(), 0);
}

#[test]
fn copies_and_fills_work_at_any_offset_and_overlap() {
    let simulator = Simulator::new(Options::default());
    let mut expected: Vec<u8> = (0..50_001u32).map(|i| (i % 251) as u8).collect();
    let base = simulator.allocate(50_001).unwrap();
    simulator.write(base, &expected).unwrap();
    for (to, from, bytes) in [(3, 1, 40_000), (2, 7, 40_001), (49_999, 0, 2), (5, 6, 1)] {
        simulator.copy(base + to, base + from, bytes).unwrap();
        expected.copy_within(from as usize..(from + bytes) as usize, to as usize);
    }
    simulator.fill(base + 101, &[1, 2, 3], 7000).unwrap();
    expected[101..21_101].copy_from_slice(&[1, 2, 3].repeat(7000));
    let mut found = vec![0; 50_000];
    simulator.read(base + 1, &mut found).unwrap();
    assert!(found == expected[1..]);
    invalid(simulator.write(base + 50_000, &[0, 0]));
    invalid(simulator.fill(base, &[0; 4], u64::MAX));
}

#[test]
fn a_kernel_reads_what_the_host_wrote_to_a_symbol() {
    let simulator = Simulator::new(Options::default());
    let body = "ld.const.u32 %r0, [gain]; mov.u32 %r1, %dynamic_smem_size; st.shared.u32 [rest+36], %r1;
        ld.shared.u32 %r1, [rest+36]; add.u32 %r0, %r0, %r1; st.u32 [%out], %r0;";
    let module = simulator.load(&module(".const .b32 gain = 3; .extern .shared .align 4 .b8 rest[];", body)).unwrap();
    let buffer = simulator.allocate(4).unwrap();
    let params = [&buffer.to_le_bytes()[..]];
    let mut launch = Launch::new("test", [1; 3], [1; 3], &params);
    assert!(matches!(simulator.launch(&module, &launch), Err(Error::Fault(_))));

    launch.dynamic_shared = 40;
    simulator.write(module.symbol("gain").unwrap().address, &[5]).unwrap();
    simulator.launch(&module, &launch).unwrap();
    let mut found = [0];
    simulator.read(buffer, &mut found).unwrap();
    assert_eq!(found, [45]);
}

#[test]
fn a_bad_launch_is_refused_in_words() {
    let simulator = Simulator::new(Options::default());
    let module = simulator.load(".entry k(.param .u32 a) .reqntid 32, 2 { ret; }").unwrap();
    let launch =
        |entry, grid, block, param: &[u8]| simulator.launch(&module, &Launch::new(entry, grid, block, &[param]));
    launch("k", [0, 1, 1], [32, 2, 1], &[0; 4]).unwrap();
    assert!(invalid(launch("j", [1; 3], [32, 2, 1], &[0; 4])).contains("no entry `j`"));
    assert!(invalid(launch("k", [1, 65_536, 1], [32, 2, 1], &[0; 4])).contains("past the limit"));
    assert!(invalid(launch("k", [1; 3], [u32::MAX; 3], &[0; 4])).contains("1 to 1024 threads"));
    assert!(invalid(launch("k", [1; 3], [64, 1, 1], &[0; 4])).contains("needs blocks of [32, 2, 1]"));
    assert!(invalid(launch("k", [1; 3], [32, 2, 1], &[0; 8])).contains("[4] bytes, not [8]"));
    let other = Simulator::new(Options::default());
    assert!(invalid(other.launch(&module, &Launch::new("k", [1; 3], [32, 2, 1], &[&[0; 4]]))).contains("another"));
}

#[test]
fn a_bad_texture_is_refused_in_words() {
    let simulator = Simulator::new(Options::default());
    let mut layout = TextureLayout::new([2, 2, 0], Channel::U8, 2);
    assert!(invalid(simulator.create_texture(&layout, &[0; 7])).contains("holds 8 bytes"));
    let handle = simulator.create_texture(&layout, &[0; 8]).unwrap();
    simulator.destroy_texture(handle).unwrap();
    assert!(invalid(simulator.write_texture(handle, &[0; 8])).contains("not a texture"));
    layout.filter = Filter::Linear;
    assert!(invalid(simulator.create_texture(&layout, &[0; 8])).contains("linear filtering"));
}
