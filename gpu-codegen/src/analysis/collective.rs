//! The threads that must execute a barrier or a warp operation together, and the library function that it is part of.

use crate::ir::{Op, Value};
use crate::kernel::Kernel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    /// The lanes of a mask, or all.
    Lanes(Option<Value>),
    Warpgroup,
    Block,
    Grid,
}

/// A call to a function of `gpu_device` from outside it.
pub(crate) struct LibraryCall {
    /// As in `block::sum`.
    pub(crate) path: String,
    /// Its own name, with its generic arguments.
    pub(crate) instance: String,
}

impl Group {
    /// `None` too for the cluster's barrier, which threads may skip by returning, and for one with a count of threads.
    pub(crate) fn of(kernel: &Kernel, call: Value) -> Option<Group> {
        if !call.is(Op::Call) {
            return None;
        }
        if !call.is_asm() {
            let name = call.callee()?.name();
            return match name.strip_prefix("llvm.nvvm.")?.split('.').collect::<Vec<_>>()[..] {
                ["shfl" | "vote" | "match", ..] | ["bar", "warp", ..] => Some(Group::Lanes(Some(call.operand(0)))),
                ["redux", ..] => Some(Group::Lanes(Some(call.operand(1)))),
                ["mma" | "ldmatrix" | "stmatrix", ..] => Some(Group::Lanes(None)),
                ["barrier", "cta", "sync", .., "all"] => Some(Group::Block),
                _ => None,
            };
        }
        let (code, is_in) =
            (call.asm_template(), |path| LibraryCall::of(kernel, call).is_some_and(|call| call.path == path));
        let (opcode, operands) = code.split_once(' ').unwrap_or((&code, ""));
        match opcode.split('.').collect::<Vec<_>>()[..] {
            [""] => is_in("grid::sync").then_some(Group::Grid),
            ["wgmma" | "setmaxnreg", ..] => Some(Group::Warpgroup),
            ["bar" | "barrier", "sync", ..] if operands.contains(',') => {
                is_in("warpgroup::sync").then_some(Group::Warpgroup)
            }
            ["bar" | "barrier", "sync", ..] => Some(Group::Block),
            ["bar" | "barrier", "red", ..] => (operands.split(',').count() == 3).then_some(Group::Block),
            ["mma" | "ldmatrix" | "stmatrix", ..] => Some(Group::Lanes(None)),
            ["elect", ..] => operands.contains("0xffffffff").then_some(Group::Lanes(None)),
            _ => None,
        }
    }
}

impl LibraryCall {
    /// The one that was inlined to give `instruction`. Inline PTX is part of none.
    pub(crate) fn of(kernel: &Kernel, instruction: Value) -> Option<LibraryCall> {
        let frames = instruction.frames().map_while(|frame| Some((frame, kernel.sources.library_of(frame)?)));
        let inside = frames.take_while(|(_, library)| matches!(&**library, "warploom" | "core"));
        let (frame, _) = inside.filter(|(_, library)| library == "warploom").last()?;
        let (file, instance) = (frame.file()?.file_path(), frame.subprogram()?.name());
        let module = file.to_str()?.rsplit_once("/src/")?.1.split(['/', '.']).next()?;
        let path = format!("{module}::{}", instance.split('<').next()?);
        (!matches!(module, "marker" | "ptx")).then_some(LibraryCall { path, instance })
    }
}
