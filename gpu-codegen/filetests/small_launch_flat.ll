; passes: small_launch
; parameters: 8 8 8

; Blocks are 256 by 1 by 1. Nothing reads the third axis, so the runtime need not check it.
define void @warploom.entry(ptr addrspace(1) %p, ptr addrspace(1) %mailbox, i64 %tag) {
  ; check: flat [true, false]
  ; check: ctaid.x
  ; check: store i32 0,
  ; check: store i32 1,
  ; not: ctaid.y
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %rows = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  store i32 %y, ptr addrspace(1) %p
  store i32 %rows, ptr addrspace(1) %p
  ret void
}
