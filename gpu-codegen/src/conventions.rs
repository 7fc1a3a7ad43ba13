//! The names by which one pass leaves something in the IR for a later one.

/// The entry function's name until the PTX is written.
pub(crate) const ENTRY: &str = "warploom.entry";

/// The function that a panic calls: `void (i32 site, i64 values…)`, with `poison` for the values that a site lacks.
pub(crate) const PANIC: &str = "warploom.panic";

/// Inline PTX that ends a slow path which found no panic though one was certain. A wrong guard must not be silent.
pub(crate) const TRAP: &str = "trap;";

/// Inline PTX that has `instruction` but never runs it. No grid is empty, and ptxas does not know that.
pub(crate) fn never_run(instruction: &str) -> String {
    format!(
        "{{ .reg .b32 blocks; .reg .pred never; mov.u32 blocks, %nctaid.x; setp.eq.u32 never, blocks, 0; @never {instruction}; }}"
    )
}

/// An attribute of a slice's length, the parameter after its address: the size of an element in bytes.
pub(crate) const ELEMENT_SIZE: &str = "warploom-element-size";

/// An attribute of the call that receives a span of plain numbers, whatever its kernel knows about their type.
pub(crate) const NUMBERS: &str = "warploom-numbers";

/// An attribute of the functions of a kernel whose panics must leave memory as the source has it at that point.
pub(crate) const PRECISE_PANICS: &str = "warploom-precise-panics";

/// An attribute of a dependency's function that was optimised for a panic that cannot unwind.
pub(crate) const ABORTS: &str = "warploom-aborts";

/// An attribute of the call that receives a value or a span which holds a host pointer: a [`HostPointer`], as JSON.
pub(crate) const HOST_POINTER: &str = "warploom-host-pointer";

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct HostPointer {
    pub(crate) kind: PointerKind,
    /// What an error calls it.
    pub(crate) description: String,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) enum PointerKind {
    Data,
    Function,
    /// It is there only because a closure lacks `move`.
    Borrowed,
}

/// An attribute of the call that receives a value with spans inside it: a list of [`Captured`], as JSON.
pub(crate) const CAPTURES: &str = "warploom-captures";

/// A `GpuSlice` or a `GpuSlots` inside a value.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Captured {
    /// From the start of the value.
    pub(crate) offset: u64,
    pub(crate) element_size: u64,
    pub(crate) element_align: u64,
    pub(crate) is_written: bool,
    /// The variable or field that holds it, if that has a name.
    pub(crate) name: Option<String>,
}

/// An attribute of a call that gives a shared variable: the strides of its type's arrays, as JSON.
pub(crate) const STRIDES: &str = "warploom-strides";

/// An attribute of the calls to markers in code that was already optimised for the host.
pub(crate) const PRECOMPILED: &str = "warploom-precompiled";

/// An attribute of a function that had a `#[target_feature]`.
pub(crate) const HAS_FEATURES: &str = "warploom-has-features";

/// An attribute of a call, or of the function that it calls, which is allowed only on a CPU with some optional feature.
pub(crate) const NEEDS_FEATURE: &str = "warploom-needs-feature";

/// The function that stands for such a call, which a kernel reaches only if its choice of code goes wrong.
pub(crate) const ABSENT_FEATURE: &str = "warploom.absent_feature";

/// An attribute of the functions that came from the toolchain's rlibs.
pub(crate) const TOOLCHAIN: &str = "warploom-toolchain";

/// The name of each local variable of libdevice's. Inlining keeps a name, and adds to its end.
pub(crate) const LIBDEVICE_LOCAL: &str = "libdevice.local";

/// An attribute of an entry that uses `setmaxnreg`, which ptxas allows only under a register cap.
pub(crate) const CHANGES_REGISTERS: &str = "warploom-changes-registers";

/// Metadata of a loop that is to be unrolled fully: its index in the kernel's list of such loops.
pub(crate) const UNROLL_FULLY: &str = "warploom.unroll_fully";
/// A property of a loop under any `#[unroll]`: the index of the warning to give if it is not unrolled at all.
pub(crate) const UNROLL_AT_ALL: &str = "warploom.unroll_at_all";

/// NVPTX's names for the scopes of an atomic access.
pub(crate) const BLOCK_SCOPE: &str = "block";
pub(crate) const DEVICE_SCOPE: &str = "device";
pub(crate) const SYSTEM_SCOPE: &str = "";

/// The half of an acquire-release fence that the source asked for. Only the simulator holds a kernel to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Acquire,
    Release,
}

impl Direction {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Direction::Acquire => "acquire",
            Direction::Release => "release",
        }
    }

    /// What such a fence has for `scope` until the PTX is written. LLVM merges no two fences whose scopes differ.
    pub(crate) fn scope(self, scope: &str) -> String {
        format!("{scope} {}", self.name())
    }
}

/// An attribute of an entry whose source moves no pointer with `wrapping_add` or its like.
pub(crate) const STAYS_IN_BOUNDS: &str = "warploom-stays-in-bounds";

/// How the names of the intrinsics that read special registers begin.
pub(crate) const SPECIAL_REGISTER: &str = "llvm.nvvm.read.ptx.sreg.";

/// The intrinsic that reads one axis of a register such as `tid`.
pub(crate) fn special_register(name: &str, axis: usize) -> String {
    format!("{SPECIAL_REGISTER}{name}.{}", ["x", "y", "z"][axis])
}

/// The global that stands for entry `index` of the image's shared variables.
pub(crate) fn shared_symbol(index: usize) -> String {
    format!("warploom.shared.{index}")
}

/// `name` with only what PTX allows in an identifier.
pub(crate) fn symbol(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}
