//! Replaces calls to `core`'s panics with calls to one function of ours, with a site's number and a few values.
//!
//! ```text
//! panic_bounds_check(%index, %len, @location)   =>   warploom.panic(i32 SITE, %len, %index, poison, ..)
//! ```
//!
//! The text stays in the manifest and the host formats it, so a kernel pays for no formatting code. The call never
//! becomes a bare `unreachable`, which would let LLVM delete the check before it.
//!
//! The new call is `noreturn` like the old one, so control flow is unchanged. It has a side effect, so the check and
//! earlier stores stay. The exception is a debug check of a precondition (`is_debug_check`), whose call is dropped.

mod format;
mod location;
mod message;

use crate::analysis::host_only::is_host_only;
use crate::analysis::panic_functions::{is_debug_check, is_known, is_panic, is_plain_panic};
use crate::conventions::{ABSENT_FEATURE, PANIC};
use crate::ir::{AttributeIndex, Builder, Compare, Value};
use crate::kernel::Kernel;
use gpu_abi::mailbox::PANIC_VALUES;
use gpu_abi::manifest::{PanicSite, Piece, SourceLine};
use message::Message;

/// Drops the bodies of the panics whose arguments say more than their code would.
pub(crate) fn isolate(kernel: &Kernel) {
    for function in kernel.module.definitions().into_iter().filter(|&function| is_panic(function)) {
        // The rest are small wrappers, which lead to one of these once they are inlined.
        if is_known(&function.path()) {
            let declaration = kernel.module.add_function(function.value_type());
            declaration.add_flags(AttributeIndex::Function, &["noreturn", "cold"]);
            function.replace_global(declaration);
        }
    }
}

/// Lowers the panics whose messages we know, while the rest may still be linked.
pub(crate) fn lower_plain(kernel: &mut Kernel) -> bool {
    lower(kernel, is_plain_panic)
}

pub(crate) fn lower_rest(kernel: &mut Kernel) -> bool {
    lower(kernel, never_returns)
}

/// Returns whether there were any.
fn lower(kernel: &mut Kernel, is_chosen: fn(Value) -> bool) -> bool {
    let mut panics = kernel.module.functions();
    panics.retain(|&function| function.is_declaration() && function.is_used() && is_chosen(function));
    if panics.is_empty() {
        return false;
    }
    for call in kernel.module.instructions() {
        let Some(callee) = call.callee().filter(|callee| panics.contains(callee)) else { continue };
        let path = callee.path();
        if !is_debug_check(&path) {
            let builder = Builder::before(call);
            let message = Message::of(kernel, &builder, call, &path);
            report(kernel, &builder, call, message);
        }
        call.erase();
    }
    true
}

fn never_returns(callee: Value) -> bool {
    if !callee.has("noreturn") {
        return false;
    }
    // A dependency's cold helper that has no IR can only be on its way to a panic too.
    let is_from_dependency = || callee.path() != callee.name() && !is_host_only(callee);
    is_panic(callee) || ["llvm.trap", ABSENT_FEATURE].contains(&&*callee.name()) || is_from_dependency()
}

fn report(kernel: &mut Kernel, builder: &Builder, call: Value, message: Message) {
    let places = location::of(kernel, call);
    let mut number = |at: &SourceLine, message: &[Piece]| {
        let (site, sites) = (PanicSite { at: at.clone(), message: message.to_vec() }, &mut kernel.image.panics);
        let index = sites.iter().position(|known| *known == site).unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        });
        builder.int(32).constant(index as u128 + 1)
    };
    let mut site_at = |at: &SourceLine| {
        let default = number(at, &message.pieces);
        let alternatives = message.alternatives.iter();
        alternatives.fold(default, |site, (condition, pieces)| builder.select(*condition, number(at, pieces), site))
    };
    let mut site = site_at(&places.default);
    for ([given, location], at) in &places.others {
        site = builder.select(builder.compare(Compare::Eq, *given, *location), site_at(at), site);
    }
    let values = message.values.into_iter().chain(std::iter::repeat(builder.int(64).poison())).take(PANIC_VALUES);
    let arguments: Vec<Value> = [site].into_iter().chain(values).collect();

    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let panic = kernel.module.declare(PANIC, kernel.module.void().function(&types));
    if kernel.image.precise_outputs.is_empty() {
        panic.set_inaccessible_memory_only();
    }
    panic.add_flags(AttributeIndex::Function, &["noreturn", "nounwind", "cold", "nomerge"]);
    builder.call(panic, &arguments);
}
