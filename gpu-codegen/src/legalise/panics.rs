//! Takes calls to `core`'s panics, and leaves calls to one function of ours, with a site's number and a few values.
//!
//! The text stays in the manifest and the host formats it, so a kernel pays for no formatting code. The call never
//! becomes a bare `unreachable`, which would let LLVM delete the check before it.

mod format;
mod message;

use crate::ir::{Builder, Op, Slot, Value};
use crate::{kernel::Kernel, problem::Problem};
use gpu_model::mailbox::PANIC_VALUES;
use gpu_model::manifest::{PanicSite, Piece, SourceLine};
use message::Message;

/// `void (i32 site, i64 values…)`, with `poison` for the values that a site lacks.
pub(crate) const PANIC: &str = "warploom.panic";

/// Checks that a dependency's debug build adds for undefined behaviour, and that its release build would not have.
const DEBUG_CHECKS: [&str; 3] =
    ["panic_misaligned_pointer_dereference", "panic_null_pointer_dereference", "panic_invalid_enum_construction"];

/// Whether a call to `function` is a panic, whatever its body would do.
pub(crate) fn is_panic(function: Value) -> bool {
    if !function.has("noreturn") || function.is_intrinsic() {
        return false;
    }
    let path = function.path();
    ["core::", "<core::", "std::panicking::", "std::rt::", "std::process::abort"]
        .iter()
        .any(|start| path.starts_with(start))
}

/// Drops the bodies of the panics whose arguments say more than their code would.
pub(super) fn isolate(kernel: &Kernel) {
    for function in kernel.module.definitions().into_iter().filter(|&function| is_panic(function)) {
        // The rest are small wrappers, which lead to one of these once they are inlined.
        if message::is_known(&function.path()) {
            let declaration = kernel.module.add_function(function.value_type());
            declaration.add_flags(Slot::Function, &["noreturn", "cold"]);
            function.give_way_to(declaration);
        }
    }
}

pub(super) fn lower(kernel: &mut Kernel) -> Result<(), Problem> {
    let mut any = false;
    for call in kernel.module.instructions() {
        let Some(callee) = call.callee().filter(|&callee| never_returns(callee)) else { continue };
        let path = callee.path();
        if !DEBUG_CHECKS.iter().any(|check| path.ends_with(check)) {
            let builder = Builder::before(call);
            let message = Message::of(&kernel.module, &builder, call, &path);
            report(kernel, &builder, call, message);
        }
        call.erase();
        any = true;
    }
    if any { super::simplify(kernel) } else { Ok(()) }
}

fn never_returns(callee: Value) -> bool {
    if !callee.is_declaration() || !callee.has("noreturn") {
        return false;
    }
    // A dependency's cold helper that has no IR can only be on its way to a panic too.
    let is_dependencys = || callee.path() != callee.name() && !super::is_host_only(callee);
    is_panic(callee) || callee.name() == "llvm.trap" || is_dependencys()
}

fn report(kernel: &mut Kernel, builder: &Builder, call: Value, message: Message) {
    let at = location(kernel, call).unwrap_or_else(|| kernel.line_of(call));
    let mut number = |message: Vec<Piece>| {
        let (site, sites) = (PanicSite { at: at.clone(), message }, &mut kernel.image.panics);
        let index = sites.iter().position(|known| *known == site).unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        });
        builder.int(32).constant(index as u128 + 1)
    };
    let mut site = number(message.pieces);
    for (condition, pieces) in message.exceptions {
        site = builder.select(condition, number(pieces), site);
    }
    let values = message.values.into_iter().chain(std::iter::repeat(builder.int(64).poison())).take(PANIC_VALUES);
    let arguments: Vec<Value> = [site].into_iter().chain(values).collect();

    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let panic = kernel.module.declare(PANIC, kernel.module.void().function(&types));
    // It reads nothing, but what the thread stored before it still happens.
    panic.touches_only_hidden_state();
    panic.add_flags(Slot::Function, &["noreturn", "nounwind", "cold", "nomerge"]);
    builder.call(panic, &arguments);
}

/// The `Location` that a `#[track_caller]` function takes last, if it is known and is in the user's code.
fn location(kernel: &Kernel, call: Value) -> Option<SourceLine> {
    let last = call.arguments().pop().filter(|last| last.ty().is_pointer() && !last.is(Op::Alloca))?;
    let location = kernel.module.data(last)?;
    let (file, line) = (location.text()?, location.at(16).u32()?);
    (file.ends_with(".rs") && kernel.sources.is_users(&file)).then_some(SourceLine { file, line })
}
