; passes: math function(instcombine<no-verify-fixpoint>)
; key: fast_math = true

define float @quotient(float %a, float %b) {
  ; check: call float @llvm.nvvm.rcp.approx.ftz.f(float %b)
  ; check: fmul contract float
  ; not: fdiv
  %r = fdiv float %a, %b
  ret float %r
}

define float @by_a_constant(float %a) {
  ; check: fmul contract float %a
  ; not: call
  %r = fdiv float %a, 3.0
  ret float %r
}

define float @reciprocal_root(float %x) {
  ; check: call float @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  ; count 1: call
  ; not: fmul
  %root = call float @llvm.sqrt.f32(float %x)
  %r = fdiv float 1.0, %root
  ret float %r
}

define float @root_that_is_used_again(float %a, float %x) {
  ; check: @llvm.nvvm.sqrt.approx.ftz.f(float %x)
  ; check: @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  %root = call float @llvm.sqrt.f32(float %x)
  %q = fdiv float %a, %root
  %r = fadd float %q, %root
  ret float %r
}

define <2 x float> @lanes(<2 x float> %a, <2 x float> %x) {
  ; count 2: rsqrt.approx
  ; count 2: call
  %root = call <2 x float> @llvm.sqrt.v2f32(<2 x float> %x)
  %r = fdiv <2 x float> %a, %root
  ret <2 x float> %r
}

define float @functions(float %x, float %y) {
  ; check: sin.approx.ftz
  ; check: cos.approx.ftz
  ; check: lg2.approx.ftz
  ; check: ex2.approx.ftz
  ; check: tanh.approx.f32
  ; check: @__nv_acosf
  ; count 1: __nv_
  ; not: nnan
  ; not: ninf
  ; not: afn
  ; not: fast
  %sin = call float @llvm.sin.f32(float %x)
  %cos = call float @llvm.cos.f32(float %x)
  %power = call float @llvm.pow.f32(float %sin, float %cos)
  %tanh = call float @llvm.tanh.f32(float %power)
  %r = call float @llvm.acos.f32(float %tanh)
  ret float %r
}

define double @doubles_stay_exact(double %a, double %x) {
  ; check: @llvm.sqrt.f64
  ; check: fdiv double
  ; check: @__nv_exp(
  %root = call double @llvm.sqrt.f64(double %x)
  %q = fdiv double %a, %root
  %r = call double @llvm.exp.f64(double %q)
  ret double %r
}

; If LLVM folded one, a copy of it could differ from what the hardware computes.
define float @constants_are_not_folded() {
  ; count 7: approx
  %a = call float @llvm.sqrt.f32(float 3.0)
  %b = fdiv float %a, %a
  %c = call float @llvm.tan.f32(float 3.0)
  %d = call float @llvm.exp2.f32(float 1.5)
  %e = call float @llvm.log2.f32(float 3.0)
  %bc = fadd float %b, %c
  %de = fadd float %d, %e
  %r = fadd float %bc, %de
  ret float %r
}
