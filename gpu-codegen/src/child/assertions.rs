//! Adds the compared types to the name of each function that reports a failed `assert_eq!`.
//!
//! rustc reuses such a function from any crate that has one, and that crate's mangling may have dropped the types. They
//! are also those of the macro's two variables, so this runs while variables still have debug information.

use crate::ir::{Module, Value};

const FAILED: &str = "core::panicking::assert_failed";

pub(super) fn name_types(module: &Module) {
    for function in module.functions() {
        if function.is_declaration()
            && function.has("noreturn")
            && function.path() == FAILED
            && let Some([left, right]) = function.users().into_iter().find_map(compared_types)
        {
            function.set_name(&format!("{FAILED}::<{left}, {right}>"));
        }
    }
}

fn compared_types(call: Value) -> Option<[String; 2]> {
    let place = call.callee().and_then(|_| call.frames().next())?;
    let referent = |variable| Some(place.type_of_variable(variable)?.name().strip_prefix('&')?.to_owned());
    Some([referent("left_val")?, referent("right_val")?])
}
