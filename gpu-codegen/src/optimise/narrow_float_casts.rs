//! Converts a float to 32 bits in place of 64, for the uses that cannot tell.
//!
//! ```text
//! let x = u as usize;                        let x = u as u32 as usize;
//! if x < width { row[x] }             =>     if x < width { row[x] }
//! else { panic(x) }                          else { panic(u as usize) }
//! ```
//!
//! Both conversions saturate, so they differ only where the wide one is over `u32::MAX`. A comparison with a smaller
//! number, or a minimum with one, is then the same. So is any use that is demanded only where the wide one is known to
//! be small.

use crate::analysis::demand::{Place, Use};
use crate::analysis::{Flow, checks::Cold, ranges::Ranges};
use crate::ir::{Builder, Intrinsic, Op, Value};
use crate::{kernel::Kernel, problem::Problem};

/// Returns whether it narrowed any.
pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    let (module, mut changed) = (&kernel.module, false);
    let is_wide_cast =
        |each: &Value| each.callee().is_some_and(|callee| callee.name().starts_with("llvm.fptoui.sat.i64."));
    for function in module.definitions() {
        let casts = Vec::from_iter(function.instructions().into_iter().filter(is_wide_cast));
        if casts.is_empty() {
            continue;
        }
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let mut ranges = Ranges::new(kernel, &flow);
        let mut uses_of =
            |cast| Use::all_of(cast).into_iter().partition::<Vec<_>, _>(|&each| cannot_tell(cast, each, &mut ranges));
        let plans = Vec::from_iter(casts.into_iter().map(|cast| (cast, uses_of(cast))));
        for (cast, (narrow, wide)) in plans.into_iter().filter(|(_, (narrow, _))| !narrow.is_empty()) {
            let (builder, float) = (Builder::before(cast), cast.operand(0));
            let low = builder.call(module.intrinsic("llvm.fptoui.sat", &[module.int(32), float.ty()])?, &[float]);
            let saturated = builder.resize(low, cast.ty(), false);
            narrow.into_iter().for_each(|each| each.set_where_demanded(saturated));
            for each in wide.into_iter().filter(|each| cold.contains(each.user.block()) && !each.user.is(Op::Phi)) {
                each.set(Builder::before(each.user).duplicate(cast, &[]));
            }
            changed = true;
        }
    }
    Ok(changed)
}

fn cannot_tell(cast: Value, each @ Use { user, index }: Use, ranges: &mut Ranges) -> bool {
    let is_limit = user.comparison().is_some_and(|how| !how.is_signed()) || user.intrinsic() == Some(Intrinsic::UMin);
    if is_limit && ranges.at(user.operand(1 - index), user.block()).max < u32::MAX.into() {
        return true;
    }
    let mut is_small = |place: Place| ranges.at_place(cast, place).fits_u32();
    each.demanded_at().into_iter().all(&mut is_small)
}
