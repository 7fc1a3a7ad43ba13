//! Gives each `#[shared]` variable and `#[constant]` static a global, and lays out the block's shared memory.
//!
//! A constant is `externally_initialized`, or LLVM would fold it to its first value. A shared variable is only a
//! declaration until the PTX is written. Given its contents, LLVM would treat a branch on uninitialised memory as
//! undefined behaviour, and delete a bounds check; given its size, it would hoist loads out of their branches, and so
//! introduce races.

use crate::conventions::{STRIDES, shared_symbol};
use crate::ir::{Asm, Builder, Data, Op, Space, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_abi::descriptor::{ABSENT, Variable as Descriptor};
use gpu_abi::manifest::{ConstantUse, LaunchSized, Placement, SourceLine, Variable};
use std::{cmp::Reverse, mem::offset_of};

/// The limit on static shared memory. More must be requested as dynamic shared memory at the launch.
const MAX_STATIC_SHARED: u64 = 48 << 10;

struct Declared {
    key: u128,
    variable: Variable,
    size: u64,
    align: u64,
    max_length: Option<i64>,
    initial: Option<Vec<u8>>,
    calls: Vec<Value>,
}

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    for (index, constant) in declared(kernel, "constant")?.into_iter().enumerate() {
        let mut bytes = constant.initial.clone().ok_or_else(|| Problem::bug("a constant has no initial value"))?;
        bytes.resize(bytes.len().max(1), 0);
        let (symbol, value) = (
            format!("{}_c{index}", crate::conventions::symbol(&constant.variable.name)),
            kernel.module.byte_string(&bytes),
        );
        let global = kernel
            .module
            .add_variable(&symbol, value.ty(), Space::Constant)
            .aligned(constant.align.max(widest_access(constant.size)));
        global.set_initialiser(value);
        global.set_externally_initialised();
        constant.replace_calls(global);
        kernel.image.constants.push(ConstantUse { key: constant.key, symbol, variable: constant.variable });
    }
    shared(kernel)
}

fn shared(kernel: &mut Kernel) -> Result<(), Problem> {
    let (slices, mut fixed): (Vec<_>, Vec<_>) =
        declared(kernel, "shared")?.into_iter().partition(|each| each.max_length.is_some());
    if let [first, second, ..] = &slices[..] {
        let problem =
            kernel.refuse(second.calls[0], "has two shared slices that are sized at the launch, and can have one");
        return Err(problem.help(format!("make `{}` long enough for both, and `split_at` it", first.variable.name)));
    }
    // In this order, and with no more alignment than a size has, there is no padding.
    fixed.iter_mut().for_each(|each| each.align = each.align.max(natural_alignment(each.size)));
    fixed.sort_by_key(|each| Reverse(each.align));
    let mut total = fixed.iter().fold(0u64, |total, each| total.saturating_add(each.size));
    fixed.iter().enumerate().for_each(|(index, each)| each.declare_shared(kernel, index));
    kernel.image.shared.placements = fixed.iter().map(Declared::placement).collect();
    kernel.image.shared.variables = fixed.into_iter().map(|each| each.variable).collect();

    if let Some(mut slice) = slices.into_iter().next() {
        slice.align = slice.align.max(16);
        total = total.next_multiple_of(slice.align);
        kernel.image.shared.external = saturate(total);
        total = total.saturating_add(launch_sized(kernel, slice, total)?);
    } else if total > MAX_STATIC_SHARED {
        kernel.image.shared.external = saturate(total);
    }
    kernel.image.shared.total = saturate(total);
    Ok(())
}

/// Places `slice` at `offset`, and returns its maximum size in bytes.
fn launch_sized(kernel: &mut Kernel, mut slice: Declared, offset: u64) -> Result<u64, Problem> {
    let Some(max_length) = slice.max_length.and_then(|max| u32::try_from(max).ok()) else {
        return Err(kernel.refuse(slice.calls[0], "has a shared slice whose `max` is out of range"));
    };
    let module = &kernel.module;
    slice.declare_shared(kernel, kernel.image.shared.variables.len());
    for call in marker::calls(module, "shared_length") {
        let (builder, number) = (Builder::before(call), |value: u64| module.int(32).constant(value.into()));
        // LLVM 21 has no intrinsic for it.
        let (template, result) = ("mov.u32 $0, %dynamic_smem_size;", module.int(32));
        let bytes = builder.asm(&Asm { template, constraints: "=r", result, effects: false }, &[]);
        let length = builder.binary(Op::UDiv, builder.binary(Op::Sub, bytes, number(offset)), number(slice.size));
        // The launch checked it, but LLVM can use the bound.
        let length = builder.call(module.intrinsic("llvm.umin", &[length.ty()])?, &[length, number(max_length.into())]);
        call.replace(builder.resize(length, call.ty(), false));
    }
    let bytes = slice.size.saturating_mul(max_length.into());
    slice.variable.bytes = saturate(bytes);
    kernel.image.shared.launch_sized = Some(LaunchSized { element: saturate(slice.size), max_length });
    kernel.image.shared.placements.push(slice.placement());
    kernel.image.shared.variables.push(slice.variable);
    Ok(bytes)
}

/// The widest access that divides `size`.
fn widest_access(size: u64) -> u64 {
    1 << size.trailing_zeros().min(4)
}

/// The largest power of two that divides `size`, up to the period of the widest swizzle. It suits any tile.
fn natural_alignment(size: u64) -> u64 {
    if size == 0 { widest_access(size) } else { 1 << size.trailing_zeros().min(10) }
}

fn saturate(bytes: u64) -> u32 {
    u32::try_from(bytes).unwrap_or(u32::MAX)
}

/// The variables that calls to `marker` name, in the order of their first use.
fn declared(kernel: &Kernel, marker: &str) -> Result<Vec<Declared>, Problem> {
    let mut all: Vec<Declared> = Vec::new();
    for call in marker::calls(&kernel.module, marker) {
        let found = kernel.module.data(call.operand(0)).and_then(|descriptor| read(kernel, descriptor, call));
        let found = found.ok_or_else(|| kernel.not_constant(call))?;
        match all.iter_mut().find(|each| (each.key, each.size, each.align) == (found.key, found.size, found.align)) {
            Some(earlier) => earlier.calls.push(call),
            None => all.push(found),
        }
    }
    Ok(all)
}

fn read(kernel: &Kernel, descriptor: Data, call: Value) -> Option<Declared> {
    macro_rules! field {
        ($name:ident) => {
            descriptor.at(offset_of!(Descriptor, $name))
        };
    }
    let (size, align) = (field!(size).u64()?, field!(align).u64()?);
    let at = SourceLine { file: field!(file).text()?, line: field!(line).u32()? };
    // The library's own variables are shown where the user calls it.
    let at = if kernel.sources.is_user_code(&at.file) { at } else { kernel.line_of(call) };
    let initial =
        || if size == 0 { Some(Vec::new()) } else { kernel.module.data(field!(initial).pointer()?)?.bytes(size) };
    Some(Declared {
        key: field!(key).number(16)?,
        variable: Variable { name: field!(name).text()?, bytes: saturate(size), at },
        size,
        align,
        max_length: Some(field!(max_length).u64()?.cast_signed()).filter(|&max| max != ABSENT),
        initial: initial(),
        calls: vec![call],
    })
}

impl Declared {
    /// It gets its symbol when the PTX is written.
    fn placement(&self) -> Placement {
        let of_type = self.calls[0].text(STRIDES).and_then(|strides| serde_json::from_str::<Vec<u64>>(&strides).ok());
        let strides = self.max_length.map(|_| self.size).into_iter().chain(of_type.into_iter().flatten()).collect();
        Placement { strides, ..Placement::default() }
    }

    fn declare_shared(&self, kernel: &Kernel, index: usize) {
        let module = &kernel.module;
        self.replace_calls(
            module.add_variable(&shared_symbol(index), module.int(8).array(0), Space::Shared).aligned(self.align),
        );
    }

    fn replace_calls(&self, global: Value) {
        self.calls.iter().for_each(|&call| call.replace(Builder::before(call).to_space(global, Space::Generic)));
    }
}
