//! Makes one loop of `Iterator::reduce` over an iterator that searches for each item, as `filter` does.
//!
//! ```text
//! let first = iter.next()?;                 let mut sum = None;
//! Some(iter.fold(first, f))         =>      while let Some(x) = iter.next() { sum = Some(sum.map_or(x, |s| f(s, x))) }
//!                                           sum
//! ```
//!
//! `min_by`, `max_by_key` and their like call it. On the left a warp waits until each thread has found its first item,
//! and then walks the rest from the earliest: up to twice the work, and no longer at the same addresses.
//!
//! `fold` must give what repeated calls of `next` would, so the result is the same. This works on rustc's IR, before
//! inlining, and leaves alone a `reduce` whose calls do not have the expected form.

use crate::analysis::Flow;
use crate::ir::{AttributeIndex, Block, Builder, Module, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use rustc_hash::FxHashSet;

const REDUCE: &str = " as core::iter::traits::iterator::Iterator>::reduce::<";

struct Reduce {
    next: Value,
    /// The block that branches on what `next` gave, and its successor for `None`.
    test: Block,
    empty: Block,
    fold: Value,
    /// The function that `f` calls.
    combine: Value,
    /// The arguments of `fold` that are the first item, and the one that `f` has captured, if any.
    item: Vec<Value>,
    captured: Option<Value>,
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    let candidates = module.definitions().into_iter().filter(|function| function.name().contains("6reduce"));
    candidates.filter_map(|function| Reduce::of(module, function)).try_for_each(|reduce| reduce.rewrite(module))
}

/// `function` and all that it calls, in no useful order.
fn reached(function: Value) -> FxHashSet<Value> {
    let (mut pending, mut found) = (vec![function], FxHashSet::default());
    while let Some(function) = pending.pop() {
        if !function.is_declaration() && found.insert(function) {
            pending.extend(function.instructions().into_iter().filter_map(Value::callee));
        }
    }
    found
}

/// The one function that `fold` reaches which is the closure of this type, or calls the function item.
fn function_of(closure: &str, fold: Value) -> Option<Value> {
    // A value's path has `::` before its generic arguments, and a type's has not.
    let plain = |path: &str| path.replace("::<", "<");
    let (closure, shim) = (plain(closure), plain(&format!("<{closure} as core::ops::function::FnMut<(")));
    let is_it =
        |function: &Value| Some(plain(&function.path())).is_some_and(|path| path == closure || path.starts_with(&shim));
    match Vec::from_iter(reached(fold).into_iter().filter(is_it))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Whether `function` writes its result through its first parameter.
fn returns_in_memory(function: Value) -> bool {
    function.parameters().first().is_some_and(|first| first.has_parameter_attribute("sret"))
}

/// Whether a value computed from `next` up to `fold` is needed once the loop that repeats those has ended.
fn outlives_loop(flow: &Flow, next: Value, fold: Value) -> bool {
    let from = |start: Value| start.block().instructions().into_iter().skip_while(move |&each| each != start);
    let onwards = |start: Value| {
        let (mut pending, mut found) = (start.block().successors(), FxHashSet::from_iter(from(start)));
        while let Some(block) = pending.pop() {
            if !found.contains(&block.terminator()) {
                found.extend(block.instructions());
                pending.extend(block.successors());
            }
        }
        found
    };
    let (later, result) = (onwards(fold), returns_in_memory(fold.called()).then(|| fold.operand(0)));
    let is_repeated = |each: &Value| !later.contains(each) && flow.dominates(each.block(), fold.block());
    let is_needed =
        |each: Value| Some(each) == result || each.users().iter().any(|user| *user != fold && later.contains(user));
    onwards(next).into_iter().filter(is_repeated).any(is_needed)
}

impl Reduce {
    fn of(module: &Module, function: Value) -> Option<Reduce> {
        let (path, flow) = (function.path(), Flow::of(function));
        let (iterator, closure) = path.strip_suffix('>')?.split_once(REDUCE)?;
        // Any other call is a destructor's, or shows that rustc has inlined a part.
        let is_call = |each: &Value| each.is(Op::Call) && !each.callee().is_some_and(Value::is_intrinsic);
        let [next, fold] = Vec::from_iter(flow.instructions().into_iter().filter(is_call))[..] else { return None };
        let is_method = |call: Value, name: &str| {
            let start = format!("{iterator} as core::iter::traits::iterator::Iterator>::{name}");
            call.callee().is_some_and(|callee| {
                callee.path().strip_prefix(&start).is_some_and(|rest| rest.is_empty() || rest.starts_with("::<"))
            })
        };
        let searches = || reached(next.called()).into_iter().any(|each| !Flow::of(each).loops().is_empty());
        // The `fold` of these is a nest of plain loops, where their `next` must find its place again for each item.
        let is_nested = ["::flatten::", "::chain::"].iter().any(|adapter| iterator.contains(adapter));
        if !iterator.starts_with("<core::")
            || is_nested
            || !is_method(next, "next")
            || !is_method(fold, "fold")
            || !flow.loops().is_empty()
            || !searches()
        {
            return None;
        }
        let above = Vec::from_iter(std::iter::successors(flow.dominator(fold.block()), |&block| flow.dominator(block)));
        let [test] = Vec::from_iter(above.iter().copied().filter(|block| block.successors().len() > 1))[..] else {
            return None;
        };
        let ([some], [empty]): ([Block; 1], [Block; 1]) = {
            let (some, none): (Vec<_>, Vec<_>) =
                test.successors().into_iter().partition(|&to| flow.dominates(to, fold.block()));
            (some.try_into().ok()?, none.try_into().ok()?)
        };
        if !flow.dominates(next.block(), test)
            || flow.instructions().iter().any(|each| each.is(Op::Phi))
            || some.predecessors().len() > 1
            || outlives_loop(&flow, next, fold)
        {
            return None;
        }

        let combine = function_of(closure, fold.called())?;
        let parameters = combine.parameters().split_off(returns_in_memory(combine).into());
        let (environment, pieces) = parameters.split_first()?;
        // With interior mutability it has no attributes, and so no known size.
        if !environment.has_parameter_attribute("noalias")
            || combine.number(environment.attribute_index(), "align") > Some(8)
        {
            return None;
        }
        let mut arguments = fold.arguments();
        let captured = match combine.number(environment.attribute_index(), "dereferenceable") {
            None => None,
            Some(size) => Some(arguments.pop().filter(|last| size <= 8 && module.size_of(last.ty()) == size)?),
        };
        let item = arguments.split_off(arguments.len().checked_sub(pieces.len() / 2)?);
        let types = Vec::from_iter(item.iter().map(|piece| piece.ty()));
        let is_same_form = match (returns_in_memory(combine), fold.ty().fields()) {
            (true, _) => {
                matches!(pieces, [one, _] if one.has_parameter_attribute("noalias")) && returns_in_memory(fold.called())
            }
            (false, fields) => fields.unwrap_or(vec![fold.ty()]) == types,
        };
        let agrees = is_same_form
            && combine.value_type().result() == fold.ty()
            && pieces.iter().map(|piece| piece.ty()).eq(types.iter().chain(&types).copied());
        agrees.then_some(Reduce { next, test, empty, fold, combine, item, captured })
    }

    fn rewrite(self, module: &Module) -> Result<(), Problem> {
        let Reduce { next, test, empty, fold, combine, item, captured } = self;
        let function = fold.block().function();
        // The temporaries now live through several iterations.
        let is_lifetime =
            |each: &Value| each.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."));
        function.instructions().into_iter().filter(is_lifetime).for_each(Value::erase);

        let (start, found) = (Block::split_before(next), Block::split_before(fold));
        let (header, finish) = (next.block(), fold.block());
        let [first, later, ended] = [(); 3].map(|()| finish.insert_before());
        let at_end = |block| Builder::at_end(block).on_line_of(fold);
        // `start` may be the entry block, and empty until now.
        let enter = at_end(start).jump(header);
        let variable = |ty, align| Builder::before(function.instructions()[0]).alloca(ty).aligned(align);
        let (flag, environment) = (module.int(1), variable(module.int(64), 8));
        let has_sum = variable(flag, 1);
        Builder::before(enter).store(flag.zero(), has_sum);
        if let Some(captured) = captured {
            // `f` may change what it has captured.
            at_end(first).store(captured, environment);
        }
        at_end(first).store(flag.constant(1), has_sum);

        if returns_in_memory(combine) {
            let result = AttributeIndex::Parameter(0);
            let size = combine.number(result, "dereferenceable").ok_or_else(|| Problem::bug("a result has no size"))?;
            let align = combine.number(result, "align").unwrap_or(1);
            let [sum, new] = [(); 2].map(|()| variable(module.int(8).array(size), align));
            at_end(first).copy(sum, item[0], size, align);
            at_end(later).call(combine, &[new, environment, sum, item[0]]);
            at_end(later).copy(sum, new, size, align);
            Builder::before(fold).copy(fold.operand(0), sum, size, align);
            fold.erase();
        } else {
            let sum = variable(fold.ty(), 16);
            let pack = |builder: &Builder| match item[..] {
                [whole] => whole,
                _ => item
                    .iter()
                    .enumerate()
                    .fold(fold.ty().poison(), |all, (at, &piece)| builder.with_field(all, at, piece)),
            };
            at_end(first).store(pack(&at_end(first)), sum);
            let (builder, old) = (at_end(later), at_end(later).load(fold.ty(), sum));
            let old = (0..item.len()).map(|at| if item.len() == 1 { old } else { builder.field(old, at) });
            let arguments = Vec::from_iter([environment].into_iter().chain(old).chain(item.iter().copied()));
            builder.store(builder.call(combine, &arguments), sum);
            fold.replace(Builder::before(fold).load(fold.ty(), sum));
        }
        let at_end = |block| Builder::at_end(block).on_line_of(next);
        for (from, [yes, no]) in [(found, [later, first]), (ended, [finish, empty])] {
            at_end(from).branch(at_end(from).load(flag, has_sum), yes, no);
        }
        [first, later].into_iter().for_each(|block| _ = at_end(block).jump(header));
        test.redirect(empty, ended);
        Ok(())
    }
}
