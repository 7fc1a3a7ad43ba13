; passes: narrow_float_casts function(dce)

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @checked_index(ptr %row, float %u, i64 "warploom-range"="0 4294967295" %width) {
  ; check: llvm.fptoui.sat.i32.f32
  ; check: fail:
  ; check: llvm.fptoui.sat.i64.f32
  ; count 1: llvm.fptoui.sat.i64.f32
  %x = call i64 @llvm.fptoui.sat.i64.f32(float %u)
  %at = getelementptr i32, ptr %row, i64 %x
  %ok = icmp ult i64 %x, %width
  br i1 %ok, label %pass, label %fail
pass:
  store i32 1, ptr %at
  ret void
fail:
  call void @warploom.panic(i32 1, i64 %x)
  unreachable
}

define i64 @clamped(double %u) {
  ; check: llvm.fptoui.sat.i32.f64
  ; not: llvm.fptoui.sat.i64
  %x = call i64 @llvm.fptoui.sat.i64.f64(double %u)
  %min = call i64 @llvm.umin.i64(i64 %x, i64 255)
  ret i64 %min
}

define i1 @limit_is_where_it_saturates(float %u) {
  ; not: i32
  %x = call i64 @llvm.fptoui.sat.i64.f32(float %u)
  %fits = icmp ule i64 %x, 4294967295
  ret i1 %fits
}

define i1 @signed_test(float %u) {
  ; not: i32
  %x = call i64 @llvm.fptoui.sat.i64.f32(float %u)
  %less = icmp slt i64 %x, 9
  ret i1 %less
}

define i64 @also_used_where_it_is_large(float %u) {
  ; check: %next = add i64 %x, 1
  %x = call i64 @llvm.fptoui.sat.i64.f32(float %u)
  %next = add i64 %x, 1
  %ok = icmp ult i64 %x, 9
  br i1 %ok, label %small, label %large
small:
  ret i64 %next
large:
  ret i64 %next
}

; Where `%x` is large, the narrow one makes the difference poison.
define i64 @call_may_now_get_poison(float %u) {
  ; check: llvm.fptoui.sat.i32.f32
  ; not: noundef
  %x = call i64 @llvm.fptoui.sat.i64.f32(float %u)
  %flipped = xor i64 %x, 4294967295
  %difference = sub nuw i64 %flipped, 1
  %min = call noundef i64 @llvm.umin.i64(i64 %difference, i64 9)
  %ok = icmp ult i64 %x, 9
  br i1 %ok, label %small, label %large
small:
  ret i64 %min
large:
  ret i64 0
}
