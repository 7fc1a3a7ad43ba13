//! Links NVIDIA's maths library, configured as nvcc does by default: denormals kept, division and roots exact.
//!
//! Under `fast_math` its `f32` roots are approximate. It still keeps denormals, since its code for flushing them counts
//! on comparisons that flush too.

use crate::ir::{Asm, AttributeIndex, Op, Value};
use crate::{conventions::LIBDEVICE_LOCAL, kernel::Kernel, problem::Problem};
use gpu_toolkit::nvidia;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    let wanted =
        |function: &Value| function.is_declaration() && function.is_used() && function.name().starts_with("__nv_");
    let Some(first) = module.functions().into_iter().find(wanted) else { return Ok(()) };
    let Some(bitcode) = nvidia::find_libdevice().and_then(|path| std::fs::read(path).ok()) else {
        let name = first.name().replace("__nv_", "");
        let problem = kernel.refuse(first, format!("needs `{name}` from NVIDIA's libdevice, and none was found"));
        return Err(problem.help("run `cargo warploom setup`, which fetches it once for all your builds"));
    };
    let ours = module.definitions();
    module.link(kernel.context.read_lazily(&bitcode).map_err(|_| damaged())?)?;
    module.export_only(&[kernel.entry()]);
    for function in module.definitions().into_iter().filter(|function| !ours.contains(function)) {
        for call in function.instructions().into_iter().filter(|call| call.is_asm()) {
            call.add_text(AttributeIndex::Function, Asm::OURS, "");
            // The library is older than this attribute, without which no guard may be moved across the call.
            if call.is_pure() {
                call.add_flags(AttributeIndex::Function, &["willreturn"]);
            }
        }
        function
            .instructions()
            .into_iter()
            .filter(|each| each.is(Op::Alloca))
            .for_each(|local| local.set_name(LIBDEVICE_LOCAL));
        if kernel.instance.fma {
            function.allow_fusion();
        }
    }

    for call in ["__nvvm_reflect", "llvm.nvvm.reflect"]
        .iter()
        .flat_map(|name| module.function(name))
        .flat_map(|reflect| reflect.calls())
    {
        let asks =
            |question: &str| module.string(call.operand(0), question.len() as u64).is_some_and(|text| text == question);
        let answer = if asks("__CUDA_ARCH") {
            let (major, minor) = kernel.specialise_for_arch().compute_capability();
            major * 100 + minor * 10
        } else {
            (asks("__CUDA_PREC_") && !kernel.instance.fast_math).into()
        };
        call.replace(call.ty().constant(answer.into()));
    }
    kernel.run("function(instsimplify,simplifycfg<no-speculate-blocks>),globaldce")
}

fn damaged() -> Problem {
    Problem::new(crate::problem::Key::Kernel, "the libdevice that was found is not LLVM bitcode")
        .help("run `cargo warploom doctor`")
}
