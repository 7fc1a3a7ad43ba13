; passes: unroll note_constant_counts keep_nests_rolled function(loop-unroll<O3>) check_unrolling

declare void @_RNvNtC10gpu_device6marker6unroll(i32)

define void @trip_counts_may_differ(ptr %p, i32 %n) {
  ; count 1: warning
  ; check: warning: ...could not be unrolled
  ; not: fully
  ; count 1: store
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @_RNvNtC10gpu_device6marker6unroll(i32 0)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  store volatile i32 %i, ptr %p
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
