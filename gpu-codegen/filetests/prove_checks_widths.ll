; passes: prove_checks
; parameters: 8 8 8 8

define void @comparison(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: icmp ult i32
  ; holds: <1> 0 2147483392 -2147483648
  ; fails: <1> 0 2147483393 0
  ; fails: <1> 0 0 -2147483649
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %x = add i64 %t, %a
  %r = icmp ult i64 %x, %b
  store i1 %r, ptr addrspace(1) %p
  ret void
}

define void @limit(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: llvm.smax.i32
  ; check: sext i32
  ; holds: <1> 0 2147483648
  ; fails: <1> 0 2147483649
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %x = sub i64 %t, %a
  %r = call i64 @llvm.smax.i64(i64 %x, i64 -1)
  store i64 %r, ptr addrspace(1) %p
  ret void
}

; It becomes an unsigned one, so nothing may be negative.
define void @signed_division(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: udiv i32
  ; check: zext i32
  ; holds: <1> 0 4294967295 3
  ; fails: <1> 0 4294967296 3
  ; fails: <1> 0 -6 3
  ; fails: <1> 0 6 -3
  %r = sdiv i64 %a, %b
  store i64 %r, ptr addrspace(1) %p
  ret void
}

define void @conversion(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: uitofp i32
  ; holds: <1> 0 4294967295
  ; fails: <1> 0 4294967296
  %r = uitofp nneg i64 %a to float
  store float %r, ptr addrspace(1) %p
  ret void
}

define void @seldom_fits(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: urem i64
  %square = mul i64 %a, %a
  %cube = mul i64 %square, %a
  %r = urem i64 %cube, %b
  store i64 %r, ptr addrspace(1) %p
  ret void
}

define void @loaded(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: urem i64
  %x = load i64, ptr addrspace(1) %p
  %r = urem i64 %x, %b
  store i64 %r, ptr addrspace(1) %p
  ret void
}

define void @ends_a_loop(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: icmp ult i64 %next, %a
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %a
  br i1 %more, label %loop, label %done
done:
  ret void
}
