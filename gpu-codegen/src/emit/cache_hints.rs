//! Gives accesses to global memory the cache operators that they ask for, and lowers prefetches.
//!
//! ```text
//! load i32, ptr addrspace(1) %p, !nontemporal !{i32 1}   =>   asm "ld.global.cs.b32 $0, [$1];"
//! llvm.prefetch(ptr addrspace(1) %p, locality 2)         =>   asm "prefetch.global.L2 [$0];"
//! ```
//!
//! Until here they are ordinary accesses, so the optimiser treats them as it does any other. The back end has no way to
//! write the operators.
//!
//! A hint is dropped unless the address is known to be global. Other memory has no use for one, and on a local address
//! `ld.cs` means "last use", after which the cache may discard what the thread had stored there.

use crate::analysis::effects::is_read_only;
use crate::ir::{Asm, AttributeIndex, Builder, Module, Op, Space, Value};
use crate::kernel::Kernel;
use gpu_abi::descriptor::CacheOperator;
use rustc_hash::FxHashSet;

/// `memory(argmem: read)` and `memory(argmem: write)`.
const READS_ARGUMENT: u64 = 0b01;
const WRITES_ARGUMENT: u64 = 0b10;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for access in module.instructions() {
        if access.calls_intrinsic("llvm.prefetch") {
            prefetch(module, access);
        } else if (access.is(Op::Load) || access.is(Op::Store))
            && let Some(operator) = access.take_cache_operator()
            && !access.is_volatile()
            && access.orderings().is_none()
        {
            if access.is(Op::Load) { load(module, access, operator) } else { store(module, access, operator) }
        }
    }
}

/// How one instruction moves a value.
struct Shape {
    /// The value's width.
    bits: u32,
    /// The instruction's last modifiers.
    modifiers: &'static str,
    registers: u32,
    /// The registers' width and constraint.
    register_bits: u32,
    class: char,
}

impl Shape {
    /// `None` unless `access` of `value` at `address` is one aligned instruction on global memory.
    fn of(access: Value, value: Value, address: Value) -> Option<Shape> {
        let bits = value.ty().bits()?;
        let (modifiers, registers, register_bits, class) = match bits {
            8 => ("u8", 1, 32, 'r'),
            16 => ("u16", 1, 32, 'r'),
            32 => ("b32", 1, 32, 'r'),
            64 => ("b64", 1, 64, 'l'),
            128 => ("v4.b32", 4, 32, 'r'),
            _ => return None,
        };
        let is_suitable = address.ty().is_pointer_in(Space::Global) && access.align() * 8 >= bits.into();
        is_suitable.then_some(Shape { bits, modifiers, registers, register_bits, class })
    }

    /// The template's text for the value, whose first register is operand `first`.
    fn operand(&self, first: u32) -> String {
        let names = Vec::from_iter((first..first + self.registers).map(|index| format!("${index}"))).join(", ");
        if self.registers == 1 { names } else { format!("{{{names}}}") }
    }
}

fn load(module: &Module, load: Value, operator: CacheOperator) {
    let address = load.operand(0);
    let Some(shape @ Shape { bits, modifiers, registers, register_bits, class }) = Shape::of(load, load, address)
    else {
        return;
    };
    // ptxas may move a load with `.nc` above stores. But with `.cg.nc` it would use L1 after all.
    let operator = match operator {
        CacheOperator::All if is_always_read_only(address) => "ca.nc",
        CacheOperator::All => "ca",
        CacheOperator::Streaming if is_always_read_only(address) => "cs.nc",
        CacheOperator::Streaming => "cs",
        CacheOperator::Global => "cg",
        CacheOperator::System => "cv",
    };
    let template = format!("ld.global.{operator}.{modifiers} {}, [${registers}];", shape.operand(0));
    let constraints = format!("{}l,~{{memory}}", format!("={class},").repeat(registers as usize));
    let (builder, word) = (Builder::before(load), module.int(register_bits));
    let result = if registers == 1 { word } else { module.tuple(&vec![word; registers as usize]) };
    let call = builder.asm(&Asm { template: &template, constraints: &constraints, result, effects: true }, &[address]);
    describe(call, READS_ARGUMENT);
    let value = if registers == 1 {
        builder.resize(call, module.int(bits), false)
    } else {
        let with_word = |words, index| builder.with_lane(words, index, builder.field(call, index as usize));
        (0..registers).fold(word.vector(registers).poison(), with_word)
    };
    load.replace(builder.cast(Op::BitCast, value, load.ty()));
}

fn store(module: &Module, store: Value, operator: CacheOperator) {
    let (value, address) = (store.operand(0), store.operand(1));
    let Some(shape @ Shape { bits, modifiers, registers, register_bits, class }) = Shape::of(store, value, address)
    else {
        return;
    };
    let operator = match operator {
        CacheOperator::All => return,
        CacheOperator::Streaming => "cs",
        CacheOperator::Global => "cg",
        CacheOperator::System => "wt",
    };
    let (builder, word, mut inputs) = (Builder::before(store), module.int(register_bits), vec![address]);
    if registers == 1 {
        inputs.push(builder.resize(builder.cast(Op::BitCast, value, module.int(bits)), word, false));
    } else {
        let words = builder.cast(Op::BitCast, value, word.vector(registers));
        inputs.extend((0..registers).map(|index| builder.lane(words, index)));
    }
    let template = format!("st.global.{operator}.{modifiers} [$0], {};", shape.operand(1));
    let constraints = format!("l,{}~{{memory}}", format!("{class},").repeat(registers as usize));
    let asm = Asm { template: &template, constraints: &constraints, result: module.void(), effects: true };
    describe(builder.asm(&asm, &inputs), WRITES_ARGUMENT);
    store.erase();
}

fn prefetch(module: &Module, call: Value) {
    const KEEP_CLOSEST: u64 = 3;
    let address = call.operand(0);
    if address.ty().is_pointer_in(Space::Global) {
        let level = if call.operand(2).as_int() == Some(KEEP_CLOSEST) { 1 } else { 2 };
        let template = format!("prefetch.global.L{level} [$0];");
        let asm = Asm { template: &template, constraints: "l", result: module.void(), effects: true };
        let prefetch = Builder::before(call).asm(&asm, &[address]);
        prefetch.set_inaccessible_memory_only();
        prefetch.add_flags(AttributeIndex::Function, &["willreturn"]);
    }
    call.erase();
}

/// So that the back end still vectorises the plain accesses around `call`.
fn describe(call: Value, memory: u64) {
    call.add_number(AttributeIndex::Function, "memory", memory);
    call.add_flags(AttributeIndex::Function, &["willreturn"]);
}

/// Whether each object that `address` may point into is read-only, through the pointers that loops advance too.
fn is_always_read_only(address: Value) -> bool {
    let (mut pending, mut seen) = (vec![address], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) => {}
            Some(Op::Gep | Op::SpaceCast) => pending.push(pointer.operand(0)),
            Some(Op::Phi) => pending.extend(pointer.operands()),
            Some(Op::Select) => pending.extend(&pointer.operands()[1..]),
            _ if is_read_only(pointer) => {}
            _ => return false,
        }
    }
    true
}
