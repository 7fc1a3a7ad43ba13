; passes: fma function(instcombine<no-verify-fixpoint>)

define float @square(float %x) {
  ; check: fmul contract float %x, %x
  %r = call float @llvm.powi.f32.i32(float %x, i32 2)
  ret float %r
}

define double @real_square(double %x) {
  ; check: fmul contract double %x, %x
  %r = call double @llvm.pow.f64(double %x, double 2.0)
  ret double %r
}
