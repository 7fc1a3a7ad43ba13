//! Walks a function's statements, splits them into basic blocks, and hands each instruction to its family.

use super::modifiers::Modifiers;
use super::scope::{Binding, Scopes};
use super::{Linker, Place, layout, registers};
use crate::lanes::Compute;
use crate::program::{Function, Instr, Line, Op, Pc, Reg, Slot, Space};
use crate::ptx::{self, Instruction, Statement, Storage, Type, Variable};
use crate::{Error, Result};

/// Why one instruction cannot be decoded.
pub(super) enum DecodeError {
    Malformed(String),
    Unsupported(String),
}

pub(super) type Decoded<T = ()> = std::result::Result<T, DecodeError>;

pub(super) fn malformed<T>(message: impl Into<String>) -> Decoded<T> {
    Err(DecodeError::Malformed(message.into()))
}

pub(super) fn unsupported<T>(reason: impl Into<String>) -> Decoded<T> {
    Err(DecodeError::Unsupported(reason.into()))
}

/// The state of one function's decoding. Until layout, a jump's targets are numbers of blocks.
pub(super) struct Decoder<'a, 'l> {
    pub linker: &'l mut Linker<'a>,
    pub scopes: Scopes<'a>,
    pub entry: bool,
    /// The carry flag's row.
    pub carry: u32,
    blocks: Vec<Vec<Instr>>,
    current: usize,
    line: Line,
    counted: bool,
    is_move: bool,
    /// For the next fence or barrier.
    pub note: Option<&'a str>,
    pub guard: Option<(Reg, bool)>,
    pub modifiers: Modifiers<'a>,
    pub operands: &'a [ptx::Operand<'a>],
}

pub(super) fn decode<'a>(linker: &mut Linker<'a>, source: &'a ptx::FunctionDecl<'a>) -> Result<()> {
    let mut scopes = Scopes::new();
    let mut decoder = Decoder {
        linker,
        carry: scopes.new_row(Type::Pred),
        scopes,
        entry: source.entry,
        blocks: vec![Vec::new()],
        current: 0,
        line: Line::Ptx(source.line),
        counted: false,
        is_move: false,
        note: None,
        guard: None,
        modifiers: Modifiers::default(),
        operands: &[],
    };
    let params = decoder.parameters(&source.params);
    let results = decoder.parameters(&source.results);
    decoder.body(source.body.as_deref().unwrap_or_default())?;

    let Decoder { blocks, scopes, .. } = decoder;
    let start = linker.program.code.len() as Pc;
    let mut code = layout::arrange(blocks, start);
    let registers = registers::compact(&mut code, start, scopes.rows);
    linker.program.code.append(&mut code);
    linker.program.functions.push(Function {
        name: source.name.to_owned(),
        entry: source.entry,
        start,
        registers,
        frame_bytes: scopes.frame_bytes,
        frame_align: scopes.frame_align,
        params,
        results,
        required_block: source.required_block,
        max_block: source.max_block,
        max_registers: source.max_registers,
        min_blocks: source.min_blocks,
        cluster: source.cluster,
    });
    Ok(())
}

impl<'a> Decoder<'a, '_> {
    fn parameters(&mut self, variables: &[Variable<'a>]) -> Vec<Slot> {
        let mut launch_space = Scopes::new();
        let declare = |variable: &Variable<'a>| {
            let slot = if self.entry { launch_space.reserve(variable) } else { self.scopes.reserve(variable) };
            let in_launch = Binding::Symbol(Place { space: Space::Param, address: slot.offset });
            self.scopes.bind(variable.name, if self.entry { in_launch } else { Binding::Frame(slot) });
            slot
        };
        variables.iter().map(declare).collect()
    }

    fn body(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        let mut labels = labels_by_scope(statements).into_iter();
        for statement in statements {
            match statement {
                Statement::Open => {
                    self.scopes.open();
                    for label in labels.next().unwrap_or_default() {
                        let block = self.new_block();
                        self.scopes.bind(label, Binding::Label(block));
                    }
                }
                Statement::Close => self.scopes.close(),
                Statement::Declare(variable) => self.declare(variable)?,
                Statement::Targets(name, targets) => self.scopes.bind(name, Binding::Targets(targets)),
                Statement::Label(name) => match self.scopes.find(name) {
                    Some(Binding::Label(block))
                        if block as usize != self.current && self.blocks[block as usize].is_empty() =>
                    {
                        self.end_block(Op::Jump(block), &[], block);
                    }
                    _ => return Err(Error::Invalid(format!("invalid PTX: the label `{name}` is defined twice"))),
                },
                // Line 0 marks code that several lines share; the line before it is the best guess.
                Statement::Location { line: 0, .. } => {}
                &Statement::Location { file, line } => self.line = Line::Source { file, line },
                Statement::Note(note) => self.note = Some(note),
                Statement::Instruction(instruction) => self.instruction(instruction).map_err(|error| {
                    let (line, instruction) = (instruction.line, instruction.spelling());
                    match error {
                        DecodeError::Malformed(why) => {
                            Error::Syntax { line, message: format!("`{instruction}`: {why}") }
                        }
                        DecodeError::Unsupported(reason) => Error::Unsupported { line, instruction, reason },
                    }
                })?,
            }
        }
        self.emit(Op::Return, &[], &[]);
        Ok(())
    }

    fn declare(&mut self, variable: &'a Variable<'a>) -> Result<()> {
        match variable.storage {
            Storage::Register => self.scopes.declare_register(variable),
            Storage::Local | Storage::Param => {
                let slot = self.scopes.reserve(variable);
                self.scopes.bind(variable.name, Binding::Frame(slot));
            }
            Storage::Shared => {
                let address = self.linker.inner_shared[&std::ptr::from_ref(variable)];
                self.scopes.bind(variable.name, Binding::Symbol(Place { space: Space::Shared, address }));
            }
            Storage::Global | Storage::Const => {
                let message = format!("`{}` must be declared outside the function", variable.name);
                return Err(Error::Syntax { line: variable.line, message });
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Decoded {
        if let Line::Ptx(line) = &mut self.line {
            *line = instruction.line;
        }
        self.modifiers = Modifiers::new(&instruction.modifiers);
        self.operands = &instruction.operands;
        (self.counted, self.is_move) = (true, matches!(instruction.name, "mov" | "selp"));
        if let Some((name, negated)) = instruction.guard {
            self.guard = Some((Reg::Row(self.register(name)?.0), negated));
        }
        self.dispatch(instruction.name)?;
        (self.guard, self.counted, self.is_move) = (None, false, false);
        self.modifiers.finish()
    }

    fn dispatch(&mut self, name: &str) -> Decoded {
        match name {
            "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" if self.modifiers.has_float() => {
                self.arithmetic(name)
            }
            "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign" => {
                self.arithmetic(name)
            }
            "add" | "sub" | "mul" | "mad" | "div" | "rem" | "abs" | "neg" | "min" | "max" | "addc" | "subc"
            | "madc" | "mul24" | "mad24" | "sad" => self.integer(name),
            "dp4a" | "dp2a" => self.dot_product(name),
            "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" | "popc" | "clz" | "brev" | "bfind" | "bfe"
            | "bfi" | "shf" | "prmt" | "lop3" | "szext" | "bmsk" | "fns" => self.bits(name),
            "setp" | "set" => self.compare(name == "setp"),
            "selp" | "slct" | "testp" => self.choose(name),
            "cvt" => self.convert(),
            "mov" => self.mov(),
            "cvta" => self.convert_address(),
            "isspacep" => self.test_space(),
            "ld" | "ldu" => self.load(),
            "st" => self.store(),
            "atom" | "red" => self.atomic(name == "atom"),
            "fence" | "membar" => self.fence(),
            "cp" if self.modifiers.take("bulk") => self.bulk(),
            "cp" if self.modifiers.take("mbarrier") => self.arrive_after_copies(),
            "cp" => self.copy_async(),
            "mbarrier" => self.mbarrier(),
            "mapa" | "getctarank" => self.cluster_address(name == "mapa"),
            "barrier" if self.modifiers.take("cluster") => self.cluster_barrier(),
            // Launches never overlap here.
            "griddepcontrol" => self.modifiers.require(&["wait", "launch_dependents"]).map(drop),
            "wgmma" => self.wgmma(),
            "setmaxnreg" => self.set_registers(),
            "prefetch" | "prefetchu" => self.prefetch(),
            "tex" => self.texture(),
            "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => self.collective(name),
            "bar" | "barrier" => self.barrier(),
            "ldmatrix" | "stmatrix" => self.move_matrix(name == "ldmatrix"),
            "mma" => self.mma(),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep" => self.control(name),
            _ => unsupported("it is not an instruction that the simulator knows"),
        }
    }

    pub(super) fn emit(&mut self, op: Op, outputs: &[u32], inputs: &[Reg]) {
        let (guard, line, counted) = (self.guard, self.line, std::mem::take(&mut self.counted));
        self.blocks[self.current].push(Instr {
            op,
            guard,
            outputs: outputs.into(),
            inputs: inputs.into(),
            line,
            counted,
            is_move: self.is_move,
        });
    }

    pub(super) fn emit_compute(&mut self, compute: Compute, output: u32, inputs: &[Reg]) {
        let padded: [Reg; 4] = std::array::from_fn(|i| inputs.get(i).copied().unwrap_or(Reg::ZERO));
        self.emit(Op::Compute(compute), &[output], &padded);
    }

    /// Computes a value that is only a step of the instruction.
    pub(super) fn temporary(&mut self, compute: Compute, inputs: &[Reg]) -> Reg {
        let row = self.scopes.new_row(Type::U64);
        self.emit_compute(compute, row, inputs);
        Reg::Row(row)
    }

    pub(super) fn new_block(&mut self) -> u32 {
        self.blocks.push(Vec::new());
        self.blocks.len() as u32 - 1
    }

    /// Ends the current block with `op`, and goes on in the block `next`.
    pub(super) fn end_block(&mut self, op: Op, inputs: &[Reg], next: u32) {
        self.emit(op, &[], inputs);
        self.current = next as usize;
    }
}

/// The labels of each scope, in the order in which the scopes open. A jump may come before its label.
fn labels_by_scope<'a>(statements: &[Statement<'a>]) -> Vec<Vec<&'a str>> {
    let (mut labels, mut open) = (Vec::<Vec<_>>::new(), Vec::new());
    for statement in statements {
        match (statement, open.last()) {
            (Statement::Open, _) => {
                open.push(labels.len());
                labels.push(Vec::new());
            }
            (Statement::Close, _) => drop(open.pop()),
            (Statement::Label(name), Some(&scope)) => labels[scope].push(*name),
            _ => {}
        }
    }
    labels
}
