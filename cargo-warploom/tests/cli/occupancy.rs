use serde_json::Value;
use std::process::Command;
use test_project::Outcome;

fn occupancy(arguments: &str) -> Outcome {
    Outcome::of(Command::new(crate::TOOL).args(["warploom", "occupancy"]).args(arguments.split(' ')))
}

#[test]
fn json_has_blocks_occupancy_and_limiter() {
    for (arguments, blocks, fraction, limiter) in [
        ("--arch sm_90 --block 256 --registers 40 --shared 4096", 6, 0.75, "registers"),
        ("--arch 7.5 --block 32x8 --shared 32K", 2, 0.5, "shared"),
        ("--arch sm_90 --block 128 --shared 20K --carveout 25", 3, 0.1875, "shared"),
        ("--arch sm_50 --block 32", 32, 0.5, "blocks"),
        ("--arch sm_90 --block 1024 --registers 65", 0, 0.0, "registers"),
        ("--arch sm_90 --block 1025", 0, 0.0, "warps"),
    ] {
        let answer: Value = serde_json::from_str(&occupancy(&format!("{arguments} --json")).success()).unwrap();
        let answer = (answer["blocks_per_sm"].as_u64(), answer["occupancy"].as_f64(), answer["limiter"].as_str());
        assert_eq!(answer, (Some(blocks), Some(fraction), Some(limiter)), "{arguments}");
    }
}

#[test]
fn text_says_what_would_fit() {
    for (arguments, message) in [
        ("--arch sm_90 --registers 71", "At most 64 registers would fit 4 blocks."),
        ("--arch sm_75 --shared 70000", "cannot run: it may have at most 65536 bytes of shared memory."),
        ("--arch sm_90 --block 4294967295 --registers 4294967295 --shared 4294967295", "at most 1024 threads."),
    ] {
        let text = occupancy(arguments).success();
        assert!(text.contains(message), "{text}");
    }
}

#[test]
fn bad_arguments_are_named() {
    occupancy("--arch sm_91").failure("the model knows sm_20, sm_50");
    occupancy("--arch sm_90 --block 0").failure("at least one thread");
    occupancy("--arch sm_90 --block 1x1x65").failure("at most 64 threads along z");
    occupancy("--arch sm_90 --shared lots").failure("whole number of bytes");
}
