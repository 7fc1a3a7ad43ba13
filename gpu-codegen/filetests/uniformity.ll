; passes: analyse

define void @sources(i32 %n, ptr addrspace(1) noalias readonly %input, ptr addrspace(1) %slots) {
  ; check: %tid = ... Divergent
  ; check: %block = ... Block
  ; check: %twice = ... Grid
  ; check: %first = ... Block
  ; check: %warp = ... Warp
  ; check: %half_warp = ... Divergent
  ; check: %shifted_warp = ... Divergent
  ; check: %unaligned_warp = ... Divergent
  ; check: %first_warps = ... Warp
  ; check: %first_lanes = ... Divergent
  ; check: %read_only = ... Block
  ; check: %written = ... Divergent
  ; check: %any = ... Warp
  ; check: %any_of_half = ... Divergent
  ; check: %broadcast = ... Warp
  ; check: %permuted = ... Divergent
  ; check: %count = ... Block
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %twice = shl i32 %n, 1
  %first = shl i32 %block, 8
  %global = add i32 %first, %tid
  %warp = lshr i32 %global, 5
  %half_warp = lshr i32 %global, 4
  %shifted = add i32 %global, 1
  %shifted_warp = lshr i32 %shifted, 5
  %unaligned = add i32 %tid, %twice
  %unaligned_warp = lshr i32 %unaligned, 5
  %first_warps = icmp ult i32 %tid, 64
  %first_lanes = icmp ult i32 %tid, 65
  %at = getelementptr i32, ptr addrspace(1) %input, i32 %block
  %read_only = load i32, ptr addrspace(1) %at
  %written = load i32, ptr addrspace(1) %slots
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 %first_lanes)
  %any_of_half = call i1 @llvm.nvvm.vote.any.sync(i32 65535, i1 %first_lanes)
  %broadcast = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %tid, i32 %n, i32 31)
  %permuted = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %tid, i32 %written, i32 31)
  %count = call i32 asm sideeffect "barrier.red.popc.u32 $0, 0, $1;", "=r,b"(i1 %first_lanes)
  ret void
}

define void @branches(i32 %n) {
  ; check: br i1 %by_thread, ... Divergent, reached Grid
  ; check: %k = phi ... Grid
  ; check: br i1 %again, ... Grid, reached Divergent
  ; check: %chosen = phi ... Divergent
  ; check: br i1 %by_block, ... Block, reached Grid
  ; check: br label %end ... reached Block
  ; check: %other = phi ... Block
  ; check: ret void ... reached Grid
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %by_thread = icmp ult i32 %tid, 7
  br i1 %by_thread, label %loop, label %join
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %join
join:
  %chosen = phi i32 [ 1, %entry ], [ 2, %loop ]
  %by_block = icmp eq i32 %block, 0
  br i1 %by_block, label %first, label %end
first:
  br label %end
end:
  %other = phi i32 [ 1, %join ], [ 2, %first ]
  ret void
}

define void @leaves_at_different_times() {
  ; check: %k = phi ... Grid
  ; check: br i1 %again, ... Divergent, reached Divergent
  ; check: %after = ... Divergent
  ; check: %warp = ... Divergent
  ; check: ret void ... reached Grid
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, %tid
  br i1 %again, label %loop, label %done
done:
  %after = shl i32 %k, 5
  %index = add i32 %after, %tid
  %warp = lshr i32 %index, 5
  ret void
}

define void @a_check_is_no_branch_but_a_return_is(i32 %n) {
  ; check: br i1 %inside, ... reached Grid
  ; check: unreachable ... reached Divergent
  ; check: br i1 %idle, ... reached Grid
  ; check: br label %end ... reached Divergent
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %inside = icmp ult i32 %tid, %n
  br i1 %inside, label %passed, label %panic
panic:
  unreachable
passed:
  %idle = icmp ugt i32 %tid, 9
  br i1 %idle, label %end, label %work
work:
  br label %end
end:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i1 @llvm.nvvm.vote.any.sync(i32, i1)
declare i32 @llvm.nvvm.shfl.sync.idx.i32(i32, i32, i32, i32)
