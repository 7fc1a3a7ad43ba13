; passes: fma function(instcombine<no-verify-fixpoint>) shims always-inline math
; key: fma = false
; key: fast_math = true

define float @warploom.entry(float %x, i32 %n) {
  ; check: fmul float %x, %x
  ; check: ex2.approx
  ; not: contract
  %square = call float @llvm.powi.f32.i32(float %x, i32 2)
  %power = call float @llvm.powi.f32.i32(float %square, i32 %n)
  %r = call float @llvm.exp.f32(float %power)
  ret float %r
}
