use crate::{SCRATCH, TOOL};
use serde_json::Value;
use test_project::{Outcome, Project};

const LIBRARY: &str = r#"
use warploom::prelude::*;

#[kernel(arch = "sm_80")]
pub fn clear(output: &[Slot<u32>]) {
    output[0].set(0);
}
"#;

const PROGRAM: &str = r#"
use warploom::prelude::*;

#[constant]
static BIAS: [u32; 3] = [1, 2, 3];

#[kernel(block = [32, 4], arch = ["sm_75", "sm_90"])]
fn rotate(data: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 8192];
    let t = thread::linear_index();
    tile[t].set(data[t].get() + BIAS[t % 3]);
    block::sync();
    data[t].set(tile[(t + 1) % 128].get());
}

#[allow(non_camel_case_types)]
struct script;

#[kernel(arch = "sm_90")]
fn tagged<T: 'static>(output: &[Slot<u32>]) {
    output[0].set(size_of::<T>() as u32);
}

fn main() {
    let gpu = Device::simulator().unwrap();
    tagged::launch::<script>(&gpu, Grid::blocks(0), &mut gpu.zeros(1).unwrap()).unwrap();
}
"#;

/// One test, since each form costs nothing once the package is built.
#[test]
fn a_package_is_reported_in_every_form_and_held_to_its_baseline() {
    let project = Project::new(SCRATCH, "reported");
    project.add_dependency("shelf", LIBRARY);
    project.write("src/main.rs", PROGRAM);
    let report = |arguments: &[&str]| Outcome::of(project.command(TOOL).args(["warploom", "report"]).args(arguments));
    let rows = || {
        serde_json::from_str::<Value>(&report(&["--json"]).success()).unwrap()["kernels"].as_array().unwrap().clone()
    };

    let kernels = rows();
    let names: Vec<_> = kernels.iter().map(|row| row["name"].as_str().unwrap().split("::").next().unwrap()).collect();
    assert_eq!(names, ["rotate", "rotate", "tagged", "clear"]);
    let turing = &kernels[0];
    for (field, value) in [("shared", 32768), ("constant", 12), ("spill", 0), ("blocks_per_sm", 2), ("line", 8)] {
        assert_eq!(turing[field], value, "{field} of {turing}");
    }
    assert_eq!((&turing["limiter"], &turing["headroom"]["shared"]), (&"shared".into(), &0.into()));

    // Other programs read these names.
    let fields = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!(
        fields(turing),
        "arch block blocks_per_sm budget constant file headroom limiter line local name occupancy path recursive \
         registers shared spill warps_per_sm"
    );
    assert_eq!(
        fields(&turing["budget"]),
        "max_local max_registers max_shared max_spill min_blocks_per_sm min_occupancy"
    );
    assert_eq!(fields(&turing["headroom"]), "registers shared");

    let table = report(&["--arch", "sm_75"]).success();
    let words: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    let registers = turing["registers"].to_string();
    assert_eq!(words[..10], ["reported::rotate", "sm_75", "32x4", &registers, "0", "0", "32768", "12", "2", "25%"]);
    report(&["--arch", "sm_120"]).failure("set WARPLOOM_ARCH=sm_120");

    assert!(report(&["--ptx", "rotate"]).success().contains(".target sm_90"));
    assert!(report(&["--ptx", "shelf::clear"]).success().contains(".target sm_80"));
    assert!(report(&["--ptx", "tagged"]).success().contains(".entry"));
    report(&["--ptx", "otate"]).failure("no kernel is called `otate`");

    report(&["--html", "page.html"]).success();
    let page = project.read("page.html");
    assert_eq!(page, report(&["--html"]).success());
    assert!(
        page.contains("script&gt;") && !page.contains("script>") && !page.contains("http:") && !page.contains("https:")
    );
    assert_eq!(page.matches("class=\"curve\"").count(), 3 * kernels.len());

    report(&["--check", "baseline.json"]).failure("could not read the baseline");
    report(&["--save", "baseline.json"]).success();
    report(&["--check", "baseline.json"]).success();
    let saved = project.read("baseline.json");
    project.write("src/main.rs", &PROGRAM.replace("8192", "8193"));
    let worse = report(&["--check", "baseline.json", "--save", "baseline.json"]);
    worse.failure("`reported::rotate` on sm_75: resident warps went from 8 to 4");
    assert_eq!(project.read("baseline.json"), saved);

    // The list of the earlier build is still in the target folder.
    project.write("src/main.rs", "fn main() {}");
    assert_eq!(rows().len(), 1);
}
