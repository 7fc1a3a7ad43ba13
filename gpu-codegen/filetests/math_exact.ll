; passes: math

define float @round(float %x) {
  ; check: @llvm.copysign.f32(float
  ; check: fadd float %x
  ; check: @llvm.trunc.f32
  ; not: llvm.round
  %r = call float @llvm.round.f32(float %x)
  ret float %r
}

define <2 x double> @round_lanes(<2 x double> %x) {
  ; check: fadd <2 x double> %x
  ; check: @llvm.trunc.v2f64
  %r = call <2 x double> @llvm.round.v2f64(<2 x double> %x)
  ret <2 x double> %r
}

define float @ties_to_even(float %x) {
  ; check: llvm.roundeven
  ; not: fadd
  %r = call float @llvm.roundeven.f32(float %x)
  ret float %r
}

define double @remainder_by_a_power_of_two(double %x) {
  ; check: fmul double %x, 2.5
  ; check: @llvm.trunc.f64
  ; check: fmul double ..., 4.0
  ; check: fsub double %x
  ; check: @llvm.copysign.f64(..., double %x)
  ; not: fmod
  %r = frem double %x, 4.0
  ret double %r
}

; The quotient by a half may overflow, and the others' are inexact.
define float @other_remainders(float %x, float %y) {
  ; count 4: @__nv_fmodf
  %a = frem float %x, 0.5
  %b = frem float %a, 3.0
  %c = frem float %b, 2.5
  %d = frem float %c, %y
  ret float %d
}

define float @without_fast_math(float %x, float %y) {
  ; check: @llvm.sqrt.f32
  ; check: fdiv float
  ; check: @__nv_expf
  %a = call float @llvm.sqrt.f32(float %x)
  %b = fdiv float %y, %a
  %c = call float @llvm.exp.f32(float %b)
  ret float %c
}
