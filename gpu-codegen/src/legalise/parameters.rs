//! Turns the markers through which the entry receives its arguments into kernel parameters.
//!
//! ```text
//! define void @entry() {                   define ptx_kernel void @entry(
//!   %p = pointer_parameter(4, true)   =>       ptr addrspace(1) noalias readonly align 4 %p,
//!   %n = length_parameter(4)                   i64 range(0, 2⁴⁶ + 1) %n, %mailbox, %tag) {
//! ```
//!
//! Pointers are raw: a `dereferenceable` one would let LLVM hoist a load above the length check. Read-only ones are
//! `noalias`, since the host lends them to no writer. A `Slot`'s never is, or loads would cross barriers.
//!
//! A span that a value has captured gets such a pair too, after the others. The kernel sees a copy of the value with
//! the pair in place of the host's span, so later passes treat it as any other slice.

use crate::analysis::{Flow, locals::aligned_at};
use crate::conventions::{CAPTURES, Captured, ELEMENT_SIZE, HOST_POINTER, HostPointer, NUMBERS, PointerKind};
use crate::ir::{AttributeIndex, Builder, Module, Op, Space, Type, Value};
use crate::kernel::LaunchWord;
use crate::problem::{Key, Problem};
use crate::{kernel::Kernel, marker};
use gpu_abi::descriptor::CapturedSpan;
use gpu_abi::manifest::{Capture, SpanParameter};
use std::mem::offset_of;

/// No device has a buffer of 256 TiB, and knowing that shows that sums of indices do not wrap.
const MAX_BUFFER_BYTES: u64 = 1 << 48;

const MARKERS: [&str; 6] =
    ["enter_parameter", "leave_parameter", "pod_elements", "value_parameter", "pointer_parameter", "length_parameter"];

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    /// Of elements that may have invalid values.
    WritePrecisely,
}

enum Parameter {
    Pointer {
        align: u64,
        access: Access,
    },
    Length {
        element: u64,
    },
    /// Small enough for one register.
    Scalar {
        size: u64,
        align: u64,
    },
    ByVal {
        size: u64,
        align: u64,
    },
}

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    let old = kernel.entry();
    let found = marker::calls_to_any(&kernel.module, &MARKERS);
    let in_order = Flow::of(old).instructions().into_iter();
    let (mut parameters, mut is_pod, mut path) = (Vec::new(), false, Vec::new());
    for &(call, name) in in_order.filter_map(|call| found.iter().find(|(marked, _)| *marked == call)) {
        match name {
            "enter_parameter" => path.push(path_segment(kernel, call, path.is_empty())?),
            "leave_parameter" => drop(path.pop()),
            "pod_elements" => is_pod = kernel.constant_argument(call, 0)? != 0,
            _ => {
                check_for_pointers(kernel, call, name == "pointer_parameter", is_pod)?;
                match describe(kernel, call, name)? {
                    Parameter::Pointer { align, access: Access::Write } if !is_pod && !call.has(NUMBERS) => {
                        parameters.push((call, Parameter::Pointer { align, access: Access::WritePrecisely }));
                    }
                    Parameter::ByVal { size: 0, align } => {
                        call.replace(Builder::before(call).cast(
                            Op::IntToPtr,
                            kernel.module.int(64).constant(align.into()),
                            call.ty(),
                        ));
                    }
                    parameter => parameters.push((call, parameter)),
                }
                kernel.image.parameter_names.resize(parameters.len(), path.concat());
                continue;
            }
        }
        call.erase();
    }

    add_captures(kernel, &mut parameters)?;
    for (parameter, pair) in parameters.windows(2).enumerate() {
        if let [(_, Parameter::Pointer { access, .. }), (_, Parameter::Length { element })] = *pair {
            let span = SpanParameter { parameter, element_size: element };
            kernel.image.spans.push(span);
            kernel.image.precise_outputs.extend((access == Access::WritePrecisely).then_some(span));
        }
    }

    let module = &kernel.module;
    let types = parameters.iter().map(|(_, parameter)| parameter.ty(module));
    let types: Vec<Type> = types.chain(LaunchWord::ALL.map(|word| word.ty(module))).collect();
    let entry = module.add_function(module.void().function(&types));
    old.move_into(entry);
    super::host::set_kernel_convention(entry);
    for (index, (call, parameter)) in parameters.iter().enumerate() {
        entry.add_flags(AttributeIndex::Parameter(index), &["noundef"]);
        call.replace(parameter.receive(module, entry, index, *call));
    }
    // Or the back end would copy them to local memory, where the copy engine cannot read a tensor map.
    let is_by_val = |&index: &usize| matches!(parameters[index].1, Parameter::ByVal { .. });
    let by_val: Vec<usize> = (0..parameters.len()).filter(is_by_val).collect();
    module.mark_grid_constants(entry, &by_val);
    for call in marker::calls(module, "mailbox") {
        let builder = Builder::before(call);
        call.replace(builder.to_space(LaunchWord::Mailbox.read(module, &builder), Space::Generic));
    }

    let sizes = parameters.iter().map(|(_, parameter)| parameter.size()).chain([8, 8]);
    kernel.image.parameters = sizes.map(|size| u32::try_from(size).unwrap_or(u32::MAX)).collect();
    if !by_val.is_empty() {
        kernel.needs_ptx(77);
    }
    // Each may be padded to its alignment.
    if parameters.iter().map(|(_, parameter)| parameter.size().next_multiple_of(16)).sum::<u64>() + 16 > 4096 {
        kernel.needs_ptx(81);
    }
    Ok(())
}

/// `name`, `.field` or `[index]`.
fn path_segment(kernel: &Kernel, call: Value, is_first: bool) -> Result<String, Problem> {
    let (length, index) = (kernel.constant_argument(call, 1)?, kernel.constant_argument(call, 2)?);
    if length == 0 {
        return Ok(format!("[{index}]"));
    }
    let name = kernel.module.string(call.operand(0), length).ok_or_else(|| kernel.not_constant(call))?;
    Ok(if is_first { name } else { format!(".{name}") })
}

/// Adds the parameters of the captured spans, and has the kernel read each value that holds any from a copy.
fn add_captures(kernel: &mut Kernel, parameters: &mut Vec<(Value, Parameter)>) -> Result<(), Problem> {
    let (module, mut start) = (&kernel.module, 0);
    for index in 0..parameters.len() {
        let (call, size) = (parameters[index].0, parameters[index].1.size());
        if let (Some(list), &Parameter::ByVal { align, .. }) = (call.text(CAPTURES), &parameters[index].1) {
            let builder = Builder::before(call);
            // It stands for a parameter until the new entry has one.
            let placeholder = |ty: Type| builder.freeze(ty.poison());
            let copy = Builder::before(kernel.entry().instructions()[0]).alloca(module.int(8).array(size));
            parameters[index].0 = placeholder(call.ty());
            builder.copy(copy.aligned(align), parameters[index].0, size, align);
            let captured: Vec<Captured> = serde_json::from_str(&list).map_err(Problem::bug)?;
            for Captured { offset, element_size, element_align, is_written, name } in captured {
                let parameter = parameters.len();
                kernel.image.captures.push(Capture { offset: start + offset, parameter, element_size, is_written });
                let (address, len) = (placeholder(call.ty()), placeholder(module.int(64)));
                for (value, field) in [(address, offset_of!(CapturedSpan, start)), (len, offset_of!(CapturedSpan, len))]
                {
                    builder
                        .store(value, builder.offset(copy, offset + field as u64))
                        .aligned(aligned_at(align, offset + field as u64));
                }
                let access = if is_written { Access::Write } else { Access::Read };
                parameters.push((address, Parameter::Pointer { align: element_align, access }));
                parameters.push((len, Parameter::Length { element: element_size }));
                let names = &mut kernel.image.parameter_names;
                names.resize(parameters.len(), name.unwrap_or_else(|| names[index].clone()));
            }
            call.replace(copy);
        }
        start += size;
    }
    Ok(())
}

/// `is_span` tells a span's elements from a value.
fn check_for_pointers(kernel: &mut Kernel, call: Value, is_span: bool, is_pod: bool) -> Result<(), Problem> {
    let Some(pointer) = call.text(HOST_POINTER) else { return Ok(()) };
    let (name, place) = (kernel.name(), kernel.refuse(call, "").place);
    let HostPointer { kind, description } = serde_json::from_str(&pointer).map_err(Problem::bug)?;
    let (takes, copied) = if is_span {
        ("a buffer whose elements point into the host's memory: each holds", "a buffer")
    } else {
        ("an argument that points into the host's memory: it holds", "an argument")
    };
    let help = match (is_span, kind) {
        (false, PointerKind::Borrowed) => "write `move` before the closure, so that it copies the variable",
        (false, PointerKind::Function) => "take an `impl Fn`, which is compiled into the kernel",
        (false, PointerKind::Data) => {
            "hold the value itself, or upload it and pass a `&[T]`; \
             slices can be grouped in a struct with `#[derive(Param)]`, and a closure can capture a `GpuSlice`"
        }
        (true, PointerKind::Function) => "hold an enum, and `match` on it in the kernel",
        (true, _) => "hold the value itself, or an index into another buffer",
    };
    let problem =
        Problem { place, ..Problem::new(Key::Kernel, format!("kernel `{name}` takes {takes} {description}")) }
            .note(format!("{copied} is copied to the GPU byte for byte, and the GPU cannot follow a host's address"))
            .help(help);
    // An `unsafe impl Pod` for such elements has always built, and they may be the device's addresses.
    if is_span && is_pod {
        kernel.notes.warnings.push(problem);
        return Ok(());
    }
    Err(problem)
}

fn describe(kernel: &Kernel, call: Value, marker: &str) -> Result<Parameter, Problem> {
    let argument = |index| kernel.constant_argument(call, index);
    Ok(match (marker, argument(0)?) {
        ("pointer_parameter", align) => {
            Parameter::Pointer { align, access: if argument(1)? != 0 { Access::Read } else { Access::Write } }
        }
        ("length_parameter", element) => Parameter::Length { element },
        (_, size @ (1 | 2 | 4 | 8)) => Parameter::Scalar { size, align: argument(1)? },
        (_, size) => Parameter::ByVal { size, align: argument(1)? },
    })
}

impl Parameter {
    fn size(&self) -> u64 {
        match *self {
            Parameter::Pointer { .. } | Parameter::Length { .. } => 8,
            Parameter::Scalar { size, .. } | Parameter::ByVal { size, .. } => size,
        }
    }

    fn ty(&self, module: &Module) -> Type {
        match self {
            Parameter::Pointer { .. } => module.pointer(Space::Global),
            Parameter::ByVal { .. } => module.pointer(Space::Generic),
            _ => module.int(self.size() as u32 * 8),
        }
    }

    /// Adds the attributes of parameter `index` of `entry`, and returns what `call` stood for.
    fn receive(&self, module: &Module, entry: Value, index: usize, call: Value) -> Value {
        let (position, value, builder) =
            (AttributeIndex::Parameter(index), entry.parameters()[index], Builder::before(call));
        match *self {
            Parameter::Pointer { align, access } => {
                entry.add_number(position, "align", align);
                entry.add_flags(position, if access == Access::Read { &["noalias", "readonly"] } else { &[] });
                builder.to_space(value, Space::Generic)
            }
            Parameter::Length { element } => {
                if let Some(max) = MAX_BUFFER_BYTES.checked_div(element) {
                    entry.add_range(position, 64, 0, max + 1);
                    entry.add_text(position, ELEMENT_SIZE, &element.to_string());
                }
                value
            }
            Parameter::Scalar { align, .. } => {
                let copy = Builder::before(entry.instructions()[0]).alloca(value.ty()).aligned(align.max(self.size()));
                builder.store(value, copy);
                copy
            }
            Parameter::ByVal { size, align } => {
                entry.add_type(position, "byval", module.int(8).array(size));
                entry.add_number(position, "align", align);
                entry.add_flags(position, &["noalias", "readonly"]);
                value
            }
        }
    }
}
