//! The part of LLVM that passes use.
//!
//! inkwell owns contexts, modules and target machines. Passes rewrite instructions of every kind, which its typed
//! values make verbose, so they use the plain handles here. A handle is valid while its module lives and until it is
//! erased; passes collect what they will change before they change it, and keep no handle across LLVM's own passes.
//! Only C functions that LLVM 21 has are called, through `library`.

/// Calls LLVM's C interface. With `as u32`, it gives the number of the enum value that the function returns.
macro_rules! llvm {
    (@any $argument:expr) => { _ };
    (@call $bind:ident $function:ident($($argument:expr),*)) => {{
        static SYMBOL: $crate::ir::library::Symbol = $crate::ir::library::Symbol::new(concat!(stringify!($function), "\0"));
        let declared = || -> unsafe extern "C" fn($(llvm!(@any $argument)),*) -> _ {
            #[allow(unused_imports)]
            use inkwell::llvm_sys::{
                analysis::*, bit_reader::*, bit_writer::*, core::*, debuginfo::*, disassembler::*, error::*, execution_engine::*,
                ir_reader::*, linker::*, support::*, target::*, target_machine::*, transforms::pass_builder::*,
            };
            $function
        };
        #[allow(unused_unsafe)]
        // SAFETY: the signature is llvm-sys's. Handles are valid by this module's rule, and each wrapper says which
        // kind of value it is for. A mistake can harm only the child process, whose crash is reported as our bug.
        unsafe { SYMBOL.$bind(declared)($($argument),*) }
    }};
    ($function:ident($argument:expr) as u32) => { llvm!(@call returning_number $function($argument)) };
    ($function:ident($($argument:expr),* $(,)?)) => { llvm!(@call function $function($($argument),*)) };
}

/// An enum of the values that we know of one of LLVM's, which gains more with each release.
macro_rules! mirror {
    ($ours:ident $theirs:ident { $($our:ident $their:ident)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub(crate) enum $ours { $($our),* }

        impl $ours {
            fn from_number(number: u32) -> Option<$ours> {
                // Constants, so that the match is a jump table even in an unoptimised macro.
                #[allow(non_upper_case_globals)]
                {
                    $(const $their: u32 = $theirs::$their as u32;)*
                    match number { $($their => Some($ours::$our),)* _ => None }
                }
            }

            #[allow(dead_code)]
            pub(super) fn raw(self) -> $theirs {
                match self { $($ours::$our => $theirs::$their),* }
            }
        }
    };
}

mod attribute;
mod block;
mod builder;
mod cache_hint;
mod constant;
mod debug;
mod disassembler;
mod float;
mod global;
mod instruction;
mod intrinsic;
mod library;
mod line_table;
mod machine;
mod metadata;
mod module;
mod types;
mod value;

pub(crate) use attribute::AttributeIndex;
pub(crate) use block::Block;
pub(crate) use builder::{Asm, Builder};
pub(crate) use constant::Data;
pub(crate) use debug::{Location, Node};
pub(crate) use disassembler::Disassembler;
pub(crate) use inkwell::llvm_sys::LLVMAtomicOrdering as Ordering;
pub(crate) use instruction::{Compare, Op, Rmw};
pub(crate) use intrinsic::Intrinsic;
pub(crate) use library::{MISSING_FUNCTION_STATUS, bind, llvm_major, set_options};
pub(crate) use line_table::LineTable;
pub(crate) use machine::Machine;
pub(crate) use module::{Context, Module};
pub(crate) use types::{Kind, Space, Type};
pub(crate) use value::Value;

use crate::problem::Problem;
use std::ffi::c_char;

/// That this LLVM `does` something that the compiler cannot work with. No kernel is at fault.
pub(crate) fn unusable(does: &str) -> Problem {
    Problem::new(crate::problem::Key::Kernel, gpu_toolkit::llvm::unusable(format!("LLVM {} {does}", llvm_major())))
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
