//! Passes the hidden parameters to the functions that read them.
//!
//! Only the entry can read a kernel's parameters. If another function needs them, all take them as two more
//! arguments, so that a function pointer still fits whatever it may point to.

use crate::ir::{Builder, Op, Type, Value};
use crate::{kernel::Kernel, kernel::LaunchWord};

pub(crate) fn run(kernel: &Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let readers = || LaunchWord::ALL.into_iter().filter_map(|word| Some((word, module.function(word.symbol())?)));
    if readers().flat_map(|(_, reader)| reader.calls()).any(|call| call.block().function() != entry) {
        pass_everywhere(kernel);
    }
    for (word, reader) in readers() {
        reader.calls().into_iter().for_each(|call| call.replace(words(call)[word as usize]));
        reader.delete();
    }
}

/// The last parameters of the function that holds `instruction`.
fn words(instruction: Value) -> Vec<Value> {
    let mut parameters = instruction.block().function().parameters();
    parameters.split_off(parameters.len() - LaunchWord::ALL.len())
}

fn pass_everywhere(kernel: &Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let widen = |ty: Type| {
        ty.result().function(&[ty.parameters(), LaunchWord::ALL.map(|word| word.ty(module)).into()].concat())
    };
    for function in module.definitions().into_iter().filter(|&function| function != entry) {
        let wider = module.add_function(widen(function.value_type()));
        wider.make_internal();
        function.move_into(wider);
    }
    let is_ours =
        |call: &Value| call.is(Op::Call) && !call.is_asm() && !call.callee().is_some_and(Value::is_declaration);
    for call in module.instructions().into_iter().filter(is_ours) {
        let wider = Builder::before(call).call_as(
            widen(call.called_type()),
            call.called(),
            &[call.arguments(), words(call)].concat(),
        );
        wider.copy_attributes(call);
        call.replace(wider);
    }
    // The optimiser may have chosen other conventions, which all mean the same in PTX.
    module
        .definitions()
        .into_iter()
        .filter(|&function| function != entry)
        .for_each(|function| function.set_convention(0));
}
