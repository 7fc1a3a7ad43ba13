; passes: shims always-inline function(loop-simplify,lcssa,sccp,loop-unroll<O3>,simplifycfg,instcombine<no-verify-fixpoint>)

define void @warploom.entry(ptr %out, double %x, float %y, i32 %n) {
  ; count 3: fmul contract double
  ; not: fmul double
  ; not: fdiv double
  ; check: br i1 ... !prof
  ; check: fdiv float
  %constant = call double @llvm.powi.f64.i32(double %x, i32 5)
  store volatile double %constant, ptr %out
  %variable = call float @llvm.powi.f32.i32(float %y, i32 %n)
  store volatile float %variable, ptr %out
  ret void
}
