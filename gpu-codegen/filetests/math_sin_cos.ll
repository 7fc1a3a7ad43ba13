; passes: math

define float @pair(float %x) {
  ; check: %1 = alloca float
  ; check: %2 = alloca float
  ; check: @__nv_sincosf(float %x, ptr %2, ptr %1)
  ; check: %3 = load float, ptr %2
  ; check: %4 = load float, ptr %1
  ; check: fsub float %3, %4
  ; count 1: call
  %cos = call float @llvm.cos.f32(float %x)
  %sin = call float @llvm.sin.f32(float %x)
  %r = fsub float %sin, %cos
  ret float %r
}

define double @dominated(double %x, i1 %c) {
  ; check: @__nv_sincos(double %x
  ; check: br i1
  ; count 1: call
entry:
  %sin = call double @llvm.sin.f64(double %x)
  br i1 %c, label %more, label %done
more:
  %cos = call double @llvm.cos.f64(double %x)
  ret double %cos
done:
  ret double %sin
}

define float @on_separate_paths(float %x, i1 %c) {
  ; not: sincos
entry:
  br i1 %c, label %one, label %other
one:
  %sin = call float @llvm.sin.f32(float %x)
  ret float %sin
other:
  %cos = call float @llvm.cos.f32(float %x)
  ret float %cos
}

define float @of_different_values(float %x) {
  ; not: sincos
  %sin = call float @llvm.sin.f32(float %x)
  %again = call float @llvm.sin.f32(float %x)
  %cos = call float @llvm.cos.f32(float %sin)
  ret float %cos
}

; The second pair's argument is a result of the first.
define float @nested(float %x) {
  ; count 2: @__nv_sincosf
  ; count 2: call
  %a = call float @llvm.sin.f32(float %x)
  %b = call float @llvm.sin.f32(float %a)
  %c = call float @llvm.cos.f32(float %a)
  %d = call float @llvm.cos.f32(float %x)
  ret float %d
}
