//! Translates a function that a dependency wrote in x86-64 assembly, from the machine code in its rlib.
//!
//! A crate can take SSE2 for granted, so its choice at run time may never fall on its portable code. The function must
//! call no other, take only integers and pointers, read no writable data, and use only [what we translate](crate::x86).

use crate::ir::{AttributeIndex, Block, Builder, Disassembler, Module, Space, Value};
use crate::x86::{Instruction, Operand, Register, Translator};
use object::{
    Architecture, File, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, Section, SectionKind,
};
use std::collections::BTreeMap;

/// The registers that hold the first arguments, by their numbers.
const ARGUMENTS: [u32; 6] = [7, 6, 2, 1, 8, 9];
/// A function that calls no other may use this many bytes below its stack pointer.
const RED_ZONE: i64 = 128;

/// A thread has 512 KiB of local memory.
const MAX_FRAME: i64 = 1 << 19;

pub(super) enum Refusal {
    /// It has an instruction that only some CPUs do, so a program calls it only where it has detected that.
    NeedsFeature,
    Unknown,
}

/// One instruction, and the offset of the next.
struct Decoded {
    instruction: Instruction,
    next: u64,
}

impl Decoded {
    fn target(&self) -> Option<u64> {
        match self.instruction.operands[..] {
            [Operand::Immediate(distance)] if self.instruction.mnemonic.starts_with('j') => {
                self.next.checked_add_signed(distance)
            }
            _ => None,
        }
    }

    fn falls_through(&self) -> bool {
        !["jmp", "ret"].contains(&&*self.instruction.mnemonic)
    }
}

/// Gives `declaration` the body that it has in the ELF file `object`.
pub(super) fn define(module: &Module, declaration: Value, object: &[u8]) -> Result<(), Refusal> {
    if !declaration.has_c_convention() {
        return Err(Refusal::Unknown);
    }
    let file =
        File::parse(object).ok().filter(|file| file.architecture() == Architecture::X86_64).ok_or(Refusal::Unknown)?;
    let symbol = file.symbol_by_name(&declaration.name()).ok_or(Refusal::Unknown)?;
    let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok()).ok_or(Refusal::Unknown)?;
    let code = decode(section.data().map_err(|_| Refusal::Unknown)?, symbol.address())?;
    let function = module.add_function(declaration.value_type());
    let in_registers = |index| {
        ["byval", "sret"].iter().all(|name| declaration.number(AttributeIndex::Parameter(index), name).is_none())
    };
    let source = Source { file: &file, section: &section, code, start: symbol.address() };
    if !(0..function.parameters().len()).all(in_registers) || source.translate(module, declaration, function).is_none()
    {
        function.delete();
        return Err(Refusal::Unknown);
    }
    function.add_flags(AttributeIndex::Function, &["noinline", "nounwind"]);
    declaration.replace_global(function);
    Ok(())
}

/// The instructions that can be reached from `start`, by their offsets.
fn decode(bytes: &[u8], start: u64) -> Result<BTreeMap<u64, Decoded>, Refusal> {
    let disassembler = Disassembler::x86().ok_or(Refusal::Unknown)?;
    let (mut code, mut pending) = (BTreeMap::new(), vec![start]);
    while let Some(offset) = pending.pop() {
        if code.contains_key(&offset) {
            continue;
        }
        let (line, length) =
            bytes.get(offset as usize..).and_then(|rest| disassembler.decode(rest)).ok_or(Refusal::Unknown)?;
        if Instruction::needs_feature(&line) {
            return Err(Refusal::NeedsFeature);
        }
        let decoded =
            Decoded { instruction: Instruction::read(&line).ok_or(Refusal::Unknown)?, next: offset + length as u64 };
        pending.extend(decoded.target().into_iter().chain(decoded.falls_through().then_some(decoded.next)));
        code.insert(offset, decoded);
    }
    Ok(code)
}

struct Source<'a> {
    file: &'a File<'a>,
    section: &'a Section<'a, 'a>,
    code: BTreeMap<u64, Decoded>,
    start: u64,
}

impl Source<'_> {
    fn translate(&self, module: &Module, declaration: Value, function: Value) -> Option<()> {
        let mut translator = Translator::new(module, function);
        self.enter(&translator, declaration, function)?;
        let jumps = self.code.values().filter(|each| each.target().is_some());
        let starts = jumps.flat_map(|jump| jump.target().into_iter().chain(jump.falls_through().then_some(jump.next)));
        let mut blocks = BTreeMap::<u64, Block>::new();
        starts
            .chain([self.start])
            .for_each(|offset| _ = blocks.entry(offset).or_insert_with(|| function.append_block()));
        translator.builder.jump(blocks[&self.start]);
        let relocations = BTreeMap::from_iter(self.section.relocations());
        for (&start, &block) in &blocks {
            translator.builder = Builder::at_end(block);
            let mut offset = start;
            loop {
                let decoded @ Decoded { instruction, next } = &self.code[&offset];
                let relocation = relocations.range(offset..*next).next();
                translator.relocated = match relocation {
                    Some((at, relocation)) => Some(self.constant(module, relocation, next - at)?),
                    None => None,
                };
                let builder = &translator.builder;
                match (&*instruction.mnemonic, decoded.target()) {
                    ("ret", _) => {
                        let ty = Some(function.value_type().result()).filter(|ty| !ty.is_void());
                        let value =
                            |ty| translator.pass_out(Register { number: 0, bits: 64 }, ty).filter(|_| is_word(ty));
                        builder.ret(if let Some(ty) = ty { Some(value(ty)?) } else { None });
                    }
                    ("jmp", Some(target)) => _ = builder.jump(blocks[&target]),
                    (name, Some(target)) => {
                        _ = builder.branch(translator.condition(&name[1..])?, blocks[&target], blocks[next])
                    }
                    _ => {
                        translator.translate(instruction)?;
                        let Some(&following) = blocks.get(next) else {
                            offset = *next;
                            continue;
                        };
                        builder.jump(following);
                    }
                }
                break;
            }
        }
        Some(())
    }

    /// Sets up the stack and the arguments, as a caller would.
    fn enter(&self, translator: &Translator, declaration: Value, function: Value) -> Option<()> {
        let (builder, parameters) = (&translator.builder, function.parameters());
        let word = |(index, parameter): (usize, Value)| {
            let is_signed = declaration.number(AttributeIndex::Parameter(index), "signext").is_some();
            is_word(parameter.ty()).then(|| {
                if is_signed { builder.resize(parameter, builder.int(64), true) } else { builder.to_word(parameter) }
            })
        };
        let mut words = parameters.into_iter().enumerate().map(word).collect::<Option<Vec<_>>>()?;
        let mut on_stack = words.split_off(words.len().min(ARGUMENTS.len()));
        ARGUMENTS
            .into_iter()
            .zip(words)
            .try_for_each(|(number, word)| translator.pass_in(Register { number, bits: 64 }, word))?;
        // They end at a multiple of 16 bytes, and then comes the return address.
        on_stack.resize(on_stack.len().next_multiple_of(2), builder.int(64).zero());
        on_stack.insert(0, builder.int(64).zero());
        let size = (self.frame_size()? + RED_ZONE + 8 * on_stack.len() as i64).cast_unsigned().next_multiple_of(16);
        translator.pass_in(Register::STACK, builder.offset(translator.local(builder.int(8).array(size)), size))?;
        on_stack.into_iter().rev().for_each(|word| translator.push(word));
        Some(())
    }

    /// How far the stack pointer moves down, if it does so only in a prologue that runs once, and otherwise only
    /// returns to where it has been.
    fn frame_size(&self) -> Option<i64> {
        const FRAME: Operand = Operand::Register(Register { number: 5, bits: 64 });
        const STACK: Operand = Operand::Register(Register::STACK);
        let jumps = self.code.iter().filter_map(|(&offset, each)| Some([offset, each.target()?]));
        let prologue = self.start..jumps.flatten().filter(|&offset| offset >= self.start).min().unwrap_or(u64::MAX);
        let instructions = || self.code.iter().map(|(offset, each)| (prologue.contains(offset), &each.instruction));
        let writes = |instruction: &Instruction, whole: &Operand| {
            let mut written = instruction.operands.iter().take(if instruction.mnemonic == "xchg" { 2 } else { 1 });
            let is_part =
                |each: &Operand| matches!((each, whole), (Operand::Register(a), Operand::Register(b)) if a.is(*b));
            instruction.mnemonic != "push" && written.any(is_part)
        };
        let sets_frame = |(is_first, each): (bool, &Instruction)| {
            is_first && each.mnemonic == "mov" && each.operands == [FRAME, STACK]
        };
        let mut frame_writes = instructions().filter(|(_, each)| writes(each, &FRAME) && each.mnemonic != "pop");
        let has_frame = frame_writes.next().is_some_and(sets_frame) && frame_writes.next().is_none();
        let growth =
            |(is_first, instruction): (bool, &Instruction)| match (&*instruction.mnemonic, &instruction.operands[..]) {
                ("push", _) => is_first.then_some(8),
                ("sub", [STACK, Operand::Immediate(bytes @ 0..=MAX_FRAME)]) => is_first.then_some(*bytes),
                ("and", [STACK, Operand::Immediate(mask @ -4096..0)]) => is_first.then_some(-mask),
                ("add", [STACK, Operand::Immediate(0..)]) => Some(0),
                ("mov", [STACK, FRAME]) => has_frame.then_some(0),
                _ => (!writes(instruction, &STACK)).then_some(0),
            };
        instructions().map(growth).sum()
    }

    /// The read-only data that an instruction refers to, by a `relocation` this many bytes before its end.
    fn constant(&self, module: &Module, relocation: &object::Relocation, distance: u64) -> Option<Value> {
        let (RelocationTarget::Symbol(symbol), RelocationKind::Relative) = (relocation.target(), relocation.kind())
        else {
            return None;
        };
        let symbol = self.file.symbol_by_index(symbol).ok()?;
        let section = self.file.section_by_index(symbol.section_index()?).ok()?;
        if section.kind() != SectionKind::ReadOnlyData || section.relocations().next().is_some() {
            return None;
        }
        let bytes = section.data().ok()?;
        let name = format!("assembly.{}", &blake3::hash(bytes).to_hex()[..16]);
        let variable = module.variable(&name).unwrap_or_else(|| {
            let value = module.byte_string(bytes);
            let variable = module.add_variable(&name, value.ty(), Space::Generic);
            variable.set_initialiser(value);
            variable.make_immutable();
            variable.aligned(section.align().max(16))
        });
        Some(module.constant_offset(variable, (symbol.address() + distance).checked_add_signed(relocation.addend())?))
    }
}

fn is_word(ty: crate::ir::Type) -> bool {
    ty.is_pointer() || ty.int_bits().is_some_and(|bits| bits <= 64)
}
