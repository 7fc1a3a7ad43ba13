//! Makes a [`Program`] of the entry.
//!
//! As in aggressive dead code elimination, a branch is *live* if an arrival depends on it, or a phi that a live branch
//! needs. A thread skips any other, to where its arms join. Checks and other branches are computed too, as far as
//! they can be.

use super::arithmetic::Arithmetic;
use super::dependences::{controllers, underlying};
use super::program::{Input, Node, Operation, Program, Scope, Slot, Step, UNKNOWN};
use crate::analysis::collective::Group;
use crate::analysis::locals::LocalAccess;
use crate::analysis::parameters::{FieldLoad, index_of};
use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, arithmetic::Checked, checks::Cold, post_dominators::PostDominators};
use crate::conventions::SPECIAL_REGISTER;
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};

/// Of the largest local variable or table that is modelled.
const MAX_BYTES: u64 = 1024;

struct Translator<'a> {
    kernel: &'a Kernel<'a>,
    uniformity: &'a Uniformity,
    slots: FxHashMap<Value, Slot>,
    steps: FxHashMap<Value, Step>,
    /// The local variables and tables that loads have led to, each with whether it is modelled.
    variables: FxHashMap<Value, bool>,
    bases: FxHashMap<Value, u64>,
    program: Program,
}

fn bits(value: Value) -> Option<u32> {
    if value.ty().is_pointer() { Some(64) } else { value.ty().int_bits().filter(|&bits| bits <= 64) }
}

impl Program {
    /// `holders` are the functions that can arrive.
    pub(super) fn new(kernel: &Kernel, uniformity: &Uniformity, holders: &FxHashSet<Value>) -> Program {
        let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
        let (joins, block) = (PostDominators::of(&flow, &cold), kernel.instance.manifest.block.map(u64::from));
        let warm = Vec::from_iter(flow.blocks().iter().copied().filter(|&block| !cold.contains(block)));
        let (prologue, nodes, tables, inputs, constants) = Default::default();
        let program = Program { block, prologue, nodes, slots: UNKNOWN + 1, tables, inputs, constants };
        let (slots, steps, variables, bases) = Default::default();
        let mut translator = Translator { kernel, uniformity, slots, steps, variables, bases, program };

        let (mut arrivals, mut roots) = (FxHashMap::default(), Vec::new());
        for call in warm.iter().flat_map(|block| block.instructions()) {
            let (operation, mask) = match Group::of(kernel, call) {
                Some(group) => (
                    Operation::Arrive(Scope::of(group), call),
                    if let Group::Lanes(mask) = group { mask } else { None },
                ),
                None if call.callee().is_some_and(|callee| holders.contains(&callee)) => (Operation::Opaque, None),
                None => continue,
            };
            let mask =
                translator.slot(mask.unwrap_or_else(|| kernel.module.int(32).constant(u32::MAX.into())), &mut roots);
            arrivals.insert(call, Step { operation, operands: [mask, UNKNOWN, UNKNOWN], result: UNKNOWN, bits: 32 });
            roots.push(Need::Block(call.block()));
        }
        let live = translator.find_live(roots, &cold, &controllers(&warm, &cold, &joins));
        let numbers: FxHashMap<Block, usize> = warm.iter().copied().zip(0..).collect();
        let condition = |block: &Block| block.terminator().condition().map_or(UNKNOWN, |it| translator.computed(it));
        let conditions = Vec::from_iter(warm.iter().map(condition));
        for (&block, condition) in warm.iter().zip(conditions) {
            let (terminator, mut successors) = (block.terminator(), block.successors());
            let cases = if terminator.is(Op::Switch) {
                (1..successors.len()).map(|case| terminator.case_value(case).as_int().unwrap_or(0)).collect()
            } else {
                successors.reverse();
                vec![1; successors.len().saturating_sub(1)]
            };
            translator.program.constants.extend(cases.iter().filter(|_| live.contains(&block)));
            let slot = |value| translator.slots.get(&value).copied();
            let incoming = |phi: Value| {
                phi.incoming()
                    .into_iter()
                    .filter_map(|(value, from)| Some((*numbers.get(&from)?, slot(value)?)))
                    .collect()
            };
            let steps = |each| [arrivals.get(&each).copied(), translator.steps.get(&each).copied()];
            let bounds =
                cold.check(block).into_iter().flat_map(|check| check.clauses).filter_map(|clause| clause.bound());
            let node = Node {
                phis: block.phis().into_iter().filter_map(|phi| Some((slot(phi)?, incoming(phi)))).collect(),
                steps: block.instructions().into_iter().flat_map(steps).flatten().collect(),
                terminator,
                condition,
                cases,
                successors: successors.iter().map(|next| numbers.get(next).copied()).collect(),
                join: joins.immediate(block).map(|join| numbers[&join]),
                is_live: live.contains(&block),
                level: uniformity.value(terminator),
                limits: bounds.flat_map(|bound| translator.inputs_of(bound.limit, 3)).collect(),
            };
            translator.program.nodes.push(node);
        }
        translator.program
    }
}

enum Need {
    Value(Value),
    /// Whether the thread runs it.
    Block(Block),
    /// Which way the thread leaves it.
    Exit(Block),
}

impl Translator<'_> {
    /// Returns the blocks whose terminators are live.
    fn find_live(
        &mut self,
        mut pending: Vec<Need>,
        cold: &Cold,
        controllers: &FxHashMap<Block, Vec<Block>>,
    ) -> FxHashSet<Block> {
        let mut live = FxHashSet::default();
        while let Some(need) = pending.pop() {
            match need {
                Need::Value(value) => {
                    self.translate(value, &mut pending);
                    let compared = value.comparison().map(|_| value.operands()).unwrap_or_default();
                    self.program.constants.extend(compared.into_iter().filter_map(Value::as_int));
                }
                Need::Block(block) => {
                    pending.extend(controllers.get(&block).into_iter().flatten().copied().map(Need::Exit))
                }
                Need::Exit(block) if live.insert(block) => {
                    pending.push(Need::Block(block));
                    if let Some(condition) =
                        block.terminator().condition().filter(|_| cold.warm_successors(block).len() > 1)
                    {
                        self.slot(condition, &mut pending);
                    }
                }
                Need::Exit(_) => {}
            }
        }
        live
    }

    /// Translates all that `value` needs, and makes no branch live.
    fn computed(&mut self, value: Value) -> Slot {
        let mut pending = Vec::new();
        let slot = self.slot(value, &mut pending);
        while let Some(need) = pending.pop() {
            if let Need::Value(value) = need {
                self.translate(value, &mut pending);
            }
        }
        slot
    }

    fn slot(&mut self, value: Value, pending: &mut Vec<Need>) -> Slot {
        *self.slots.entry(value).or_insert_with(|| {
            pending.push(Need::Value(value));
            self.program.slots += 1;
            self.program.slots - 1
        })
    }

    fn translate(&mut self, value: Value, pending: &mut Vec<Need>) {
        let Some(bits) = bits(value) else { return };
        if value.is(Op::Phi) {
            for (incoming, from) in value.incoming() {
                self.slot(incoming, pending);
                pending.push(Need::Exit(from));
            }
        } else if let Some((operation, inputs)) = self.operation(value, bits, pending) {
            let mut operands = [UNKNOWN; 3];
            operands.iter_mut().zip(inputs.iter().cycle()).for_each(|(slot, &input)| *slot = self.slot(input, pending));
            let step = Step { operation, operands, result: self.slots[&value], bits };
            if !value.is_instruction() {
                self.program.prologue.push(step);
            }
            self.steps.insert(value, step);
        }
    }

    fn input(&mut self, input: Input) -> Operation {
        let inputs = &mut self.program.inputs;
        Operation::Input(inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
            inputs.push(input);
            inputs.len() - 1
        }))
    }

    /// With its operands. `None` for what is never known.
    fn operation(&mut self, value: Value, width: u32, pending: &mut Vec<Need>) -> Option<(Operation, Vec<Value>)> {
        if !value.is_instruction() {
            return Some((self.outside(value, width)?, Vec::new()));
        }
        let compute = |arithmetic, operands: Vec<Value>| {
            Some((Operation::Compute(arithmetic, bits(*operands.last()?)?), operands))
        };
        if let Some(Checked { op, operands, .. }) = Checked::with_result(value) {
            return compute(Arithmetic::Binary(op), operands.into());
        }
        if let Some(Checked { op, signed, operands }) = Checked::with_overflow(value) {
            return compute(Arithmetic::Overflow { op, signed }, operands.into());
        }
        let operands = value.operands();
        match value.op()? {
            Op::Select => Some((Operation::Select, operands)),
            Op::ICmp => compute(Arithmetic::Compare(value.comparison()?), operands),
            Op::SExt => compute(Arithmetic::SignExtend, operands),
            Op::Trunc | Op::ZExt | Op::Freeze | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast => {
                compute(Arithmetic::Copy, operands)
            }
            Op::Gep if operands.len() == 2 => compute(Arithmetic::Offset(self.kernel.module.stride(value)), operands),
            Op::Alloca => Some((Operation::Constant(self.address(value)), Vec::new())),
            Op::Load if self.models(operands[0], pending) => Some((Operation::Load, operands)),
            Op::Load => Some((self.field(value, width).unwrap_or(Operation::Data), Vec::new())),
            Op::Call if value.intrinsic().is_some() => {
                let arguments = value.arguments().into_iter().filter(|argument| argument.ty() == value.ty());
                compute(Arithmetic::Intrinsic(value.intrinsic()?), arguments.collect())
            }
            Op::Call => Some(self.call(value)),
            Op::ExtractValue => Some(
                value
                    .as_field()
                    .filter(|&(_, index)| index == 0)
                    .map_or((Operation::Data, Vec::new()), |(call, _)| self.call(call)),
            ),
            op => compute(Arithmetic::Binary(op), operands),
        }
    }

    /// Each variable and parameter gets a range of its own.
    fn address(&mut self, base: Value) -> u64 {
        let count = self.bases.len() as u64;
        *self.bases.entry(base).or_insert((count + 1) << 48)
    }

    /// Whether `address` is in a table, or in a local variable all of whose stores can be seen. It translates those.
    fn models(&mut self, address: Value, pending: &mut Vec<Need>) -> bool {
        let module = &self.kernel.module;
        let Some(variable) = underlying(address) else { return false };
        if let Some(&is_modelled) = self.variables.get(&variable) {
            return is_modelled;
        }
        let size = |ty| Some(module.size_of(ty)).filter(|&size| size <= MAX_BYTES);
        let table = module.data(variable).and_then(|data| data.bytes(size(variable.value_type())?));
        let is_local = variable.is(Op::Alloca) && size(variable.allocated_type()).is_some();
        let accesses = is_local.then(|| LocalAccess::all(module, variable)).flatten();
        self.variables.insert(variable, table.is_some() || accesses.is_some());
        if let Some(bytes) = table {
            let start = self.address(variable);
            self.program.tables.push((start, bytes));
        }
        for access in accesses.into_iter().flatten().filter(LocalAccess::is_write) {
            let (store, size) = (access.instruction, access.size.min(MAX_BYTES));
            let (operation, from) = match store.is(Op::Store) {
                true => (Operation::Store(size), self.slot(store.operand(0), pending)),
                false if store.operand(1).ty().is_pointer() && self.models(store.operand(1), pending) => {
                    (Operation::Copy(size), self.slot(store.operand(1), pending))
                }
                false => (Operation::Store(size), UNKNOWN),
            };
            let operands = [self.slot(access.address(), pending), from, UNKNOWN];
            self.steps.insert(store, Step { operation, operands, result: UNKNOWN, bits: 64 });
            pending.push(Need::Block(store.block()));
        }
        self.variables[&variable]
    }

    /// A constant or a parameter.
    fn outside(&mut self, value: Value, bits: u32) -> Option<Operation> {
        if value.ty().is_pointer() {
            let (base, offset) = self.kernel.module.base_of(value);
            let start = if base.is_argument() || base.is_variable() { self.address(base) } else { base.as_word()? };
            return Some(Operation::Constant(start.wrapping_add(offset)));
        }
        if !value.is_argument() {
            return value.as_int().map(Operation::Constant);
        }
        let is_pair = value.users().iter().any(|user| user.is(Op::LShr) && user.operand(1).as_int() == Some(32));
        Some(self.input(Input::Parameter { index: index_of(self.kernel, value)?, bits, is_pair }))
    }

    fn field(&mut self, load: Value, bits: u32) -> Option<Operation> {
        let field = FieldLoad::of(self.kernel, load).filter(|field| field.offset.terms.is_empty())?;
        let index =
            (0..self.kernel.image.parameters.len()).find(|&index| self.kernel.parameter_start(index) == field.start)?;
        Some(self.input(Input::Field { index, offset: u32::try_from(field.offset.constant).ok()?, bits }))
    }

    fn call(&mut self, call: Value) -> (Operation, Vec<Value>) {
        let name = if call.is(Op::Call) && call.is_asm() {
            call.asm_template()
        } else {
            call.callee().map(Value::name).unwrap_or_default()
        };
        if name.starts_with("llvm.nvvm.shfl.") && self.uniformity.value(call.operand(1)) >= Level::Warp {
            return (Operation::Compute(Arithmetic::Copy, 32), vec![call.operand(1)]);
        }
        let register = name.strip_prefix(SPECIAL_REGISTER).and_then(|register| register.split_once('.'));
        let operation = match register.and_then(|(register, axis)| Some((register, "xyz".find(axis)?))) {
            Some(("tid", axis)) => Operation::Thread(axis),
            Some(("ctaid", axis)) => Operation::Block(axis),
            Some(("nctaid", axis)) => self.input(Input::GridSize(axis)),
            _ if name.starts_with("elect.sync _|") => Operation::IsFirstLane,
            _ => Operation::Data,
        };
        (operation, Vec::new())
    }

    fn inputs_of(&self, value: Value, depth: u32) -> Vec<usize> {
        match self.steps.get(&value).map(|step| step.operation) {
            Some(Operation::Input(input)) => vec![input],
            Some(Operation::Compute(..)) if depth > 0 => {
                value.operands().into_iter().flat_map(|operand| self.inputs_of(operand, depth - 1)).collect()
            }
            _ => Vec::new(),
        }
    }
}
