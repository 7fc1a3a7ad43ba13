; passes: drop_assumptions

define i32 @assumes(i32 %a) {
  ; not: llvm.assume
  ; check: ret i32 %a
  %small = icmp ult i32 %a, 8
  call void @llvm.assume(i1 %small)
  ret i32 %a
}
