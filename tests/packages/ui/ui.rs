//! Each file in `fail/` must fail to build with the errors in its `.stderr`.
//!
//! To accept new errors, run `TRYBUILD=overwrite cargo test -p ui-tests` and read the diff. Register counts are those
//! of the pinned ptxas; when they change, so do the twins in `pass/at_the_limit.rs`.

#[rustversion::attr(not(stable(1.95)), ignore = "the errors' figures and rustc's own words are Rust 1.95's")]
#[test]
fn ui() {
    let cases = trybuild::TestCases::new();
    // Without a passing case trybuild would run only `cargo check`, in which no budget fires.
    cases.pass("pass/*.rs");
    cases.compile_fail("fail/*.rs");
}
