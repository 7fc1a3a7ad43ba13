//! Panics in the shapes of other Rust releases than the one that runs the tests.

use super::{legalise, with_kernel};
use crate::{config::Options, conventions::ABORTS, conventions::ENTRY};

const LOCATION: &str = r#"
    @file = private constant [10 x i8] c"src/lib.rs"
    @location = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\0A\00\00\00\00\00\00\00\07\00\00\00\01\00\00\00" }>"#;

/// The message of each panic that is left of `failing`, a block that may use `%x`. Any first value is 42.
fn messages(items: &str, failing: &str, known_panic_layouts: bool) -> Vec<String> {
    let text = format!(
        "{LOCATION}
        {items}
        define void @{ENTRY}() {{
            %x = load volatile i32, ptr inttoptr (i64 256 to ptr)
            %fails = icmp ugt i32 %x, 7
            br i1 %fails, label %bad, label %good
        good:
            ret void
        bad:
            {failing}
            unreachable
        }}"
    );
    let options = Options { known_panic_layouts, ..Options::default() };
    let sites =
        with_kernel(&text, options, |kernel| legalise(kernel).map(|()| kernel.image.panics.clone())).unwrap().unwrap();
    sites.iter().map(|site| site.render(&[42])).collect()
}

fn calling(name: &str) -> Vec<String> {
    let function = format!("void @\"core::panicking::{name}\"(ptr");
    messages(&format!("declare {function}) noreturn"), &format!("call {function} @location)"), true)
}

#[test]
fn rust_1_101s_macros_without_arguments_keep_their_words() {
    assert_eq!(calling("panic_default_msg"), ["explicit panic"]);
    assert_eq!(calling("unreachable_default_msg"), ["internal error: entered unreachable code"]);
    assert_eq!(calling("todo_default_msg"), ["not yet implemented"]);
    assert_eq!(calling("unimplemented_default_msg"), ["not implemented"]);
}

#[test]
fn rust_1_99s_debug_check_is_dropped() {
    assert!(calling("panic_null_reference_constructed").is_empty());
}

#[test]
fn a_panic_of_a_later_release_is_still_a_panic() {
    assert_eq!(calling("panic_of_a_new_kind"), ["{a message that is not known at build time}"]);
}

#[test]
fn rust_1_101s_unwrap_shows_its_error() {
    let items = r#"
        @text = private constant [4 x i8] c"oops"
        @vtable = private constant <{ [24 x i8], ptr }> <{ [24 x i8] zeroinitializer, ptr @"<u32 as core::fmt::Debug>::fmt" }>
        declare i1 @"<u32 as core::fmt::Debug>::fmt"(ptr, ptr)
        declare void @"core::result::unwrap_failed::unwrap_failed_inner"(ptr, i64, ptr, ptr, ptr) noreturn
        define internal void @"core::result::unwrap_failed::<u32>"(ptr %text, i64 %length, i32 %error, ptr %at) cold noreturn {
            %slot = alloca i32
            store i32 %error, ptr %slot
            call void @"core::result::unwrap_failed::unwrap_failed_inner"(ptr %text, i64 %length, ptr %slot, ptr @vtable, ptr %at)
            unreachable
        }"#;
    let call = r#"call void @"core::result::unwrap_failed::<u32>"(ptr @text, i64 4, i32 %x, ptr @location)"#;
    assert_eq!(messages(items, call, true), ["oops: 42"]);
}

#[test]
fn a_format_in_an_unknown_layout_loses_only_its_values() {
    let items = r#"
        @template = private constant [45 x i8] c"\04got \C0\24 from a sensor that has not settled \C0\00"
        declare i1 @"<u32 as core::fmt::Display>::fmt"(ptr, ptr)
        declare void @"core::panicking::panic_fmt"(ptr, ptr, ptr) noreturn"#;
    let call = r#"%value = alloca i32
        %values = alloca [4 x ptr]
        store i32 %x, ptr %value
        store ptr %value, ptr %values
        %formatter = getelementptr i8, ptr %values, i64 8
        store ptr @"<u32 as core::fmt::Display>::fmt", ptr %formatter
        call void @"core::panicking::panic_fmt"(ptr @template, ptr %values, ptr @location)"#;
    assert!(messages(items, call, true)[0].starts_with("got 42 from a sensor"));
    assert_eq!(messages(items, call, false), ["got {…} from a sensor that has not settled {…}"]);
}

#[test]
fn code_that_was_optimised_for_an_abort_is_noted() {
    let text = format!(
        "declare void @fail() noreturn
        define void @{ENTRY}() {{ ret void }}
        define void @checks(i32 %n) nounwind {{ call void @fail() unreachable }}
        define void @spins() nounwind {{ ret void }}
        define void @directly(ptr noalias %out) nounwind {{ call void @fail() unreachable }}
        define void @in_a_callee(ptr noalias %out) {{ call void @checks(i32 0) ret void }}
        define void @by_pointer(ptr noalias %out, ptr %f) {{ call void %f() nounwind ret void }}
        define void @unwinds(ptr noalias %out) {{ call void @fail() unreachable }}
        define void @cannot_panic(ptr noalias %out) nounwind {{ call void @spins() ret void }}
        define void @unoptimised(ptr %out) nounwind {{ call void @fail() unreachable }}"
    );
    let noted = with_kernel(&text, Options::default(), |kernel| {
        crate::link::precompiled::note(&kernel.module, &kernel.module.definitions());
        Vec::from_iter(kernel.module.definitions().into_iter().filter(|each| each.has(ABORTS)).map(|each| each.name()))
    });
    assert_eq!(noted.unwrap(), ["directly", "in_a_callee", "by_pointer"]);
}
