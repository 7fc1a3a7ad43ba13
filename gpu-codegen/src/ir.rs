//! The part of LLVM that passes use.
//!
//! inkwell owns contexts, modules and target machines. Passes rewrite instructions of every kind, which its typed
//! values make long-winded, so they use the plain handles here. A handle is valid while its module lives and until it
//! is erased; passes collect what they will change before they change it, and keep no handle across LLVM's own passes.
//! Only C functions that LLVM 21 has are called.

/// Calls LLVM's C interface.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(unused_imports)]
        use inkwell::llvm_sys::{bit_reader::*, core::*, debuginfo::*, linker::*, target::*, transforms::pass_builder::*};
        #[allow(unused_unsafe)]
        // SAFETY: handles are valid by this module's rule, and each wrapper says which kind of value it is for. A
        // mistake can harm only the child process, whose crash is reported as our bug.
        unsafe { $function($($argument),*) }
    }};
}

mod attribute;
mod block;
mod builder;
mod constant;
mod debug;
mod flow;
mod global;
mod instruction;
mod machine;
mod module;
mod types;
mod value;

pub(crate) use attribute::Slot;
pub(crate) use block::Block;
pub(crate) use builder::{Asm, Builder};
pub(crate) use constant::Data;
pub(crate) use debug::{LineTable, Location, Node};
pub(crate) use flow::{Flow, Loop};
pub(crate) use inkwell::llvm_sys::LLVMAtomicOrdering as Ordering;
pub(crate) use inkwell::llvm_sys::LLVMAtomicRMWBinOp as Rmw;
pub(crate) use instruction::{Compare, Op};
pub(crate) use machine::Machine;
pub(crate) use module::{Context, Module};
pub(crate) use types::{Kind, Space, Type};
pub(crate) use value::Value;

use std::ffi::c_char;

pub(crate) fn llvm_major() -> u32 {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(LLVMGetVersion(&mut major, &mut minor, &mut patch));
    major
}

/// A copy of the `length` bytes at `start`, which LLVM owns.
fn text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(bytes(start, length)).into_owned()
}

fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: LLVM gave both, and callers copy the bytes before they change the module.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}

/// Takes over a string that LLVM allocated.
fn owned_text(start: *mut c_char) -> String {
    // SAFETY: LLVM's messages end in a zero byte.
    let copy = unsafe { std::ffi::CStr::from_ptr(start) }.to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(start));
    copy
}

/// Collects one of LLVM's linked lists.
fn list<P, T>(first: *mut P, next: impl Fn(*mut P) -> *mut P, wrap: impl Fn(*mut P) -> T) -> Vec<T> {
    let (mut items, mut item) = (Vec::new(), first);
    while !item.is_null() {
        items.push(wrap(item));
        item = next(item);
    }
    items
}
