; passes: float_casts

declare i32 @llvm.fptosi.sat.i32.f32(float)
declare i8 @llvm.fptosi.sat.i8.f32(float)
declare i16 @llvm.fptoui.sat.i16.f32(float)
declare i64 @llvm.fptosi.sat.i64.f32(float)
declare i32 @llvm.fptosi.sat.i32.f64(double)

define i32 @to_i32(float %x) {
  ; check: cvt.rzi.s32.f32
  ; not: llvm.fpto
  ; not: fcmp
  %r = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  ret i32 %r
}

define i8 @to_i8(float %x) {
  ; check: cvt.rzi.s32.f32
  ; check: smin...127
  ; check: smax...-128
  %r = call i8 @llvm.fptosi.sat.i8.f32(float %x)
  ret i8 %r
}

define i16 @to_u16(float %x) {
  ; check: cvt.rzi.u32.f32
  ; check: umin...65535
  %r = call i16 @llvm.fptoui.sat.i16.f32(float %x)
  ret i16 %r
}

define i64 @to_i64(float %x) {
  ; check: fcmp uno float %x, %x
  ; check: select ...float 0...float %x
  ; check: cvt.rzi.s64.f32 ..."=l,f"
  %r = call i64 @llvm.fptosi.sat.i64.f32(float %x)
  ret i64 %r
}

define i32 @from_f64(double %x) {
  ; check: fcmp uno double %x, %x
  ; check: select ...double 0...double %x
  ; check: cvt.rzi.s32.f64 ..."=r,d"
  %r = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  ret i32 %r
}
