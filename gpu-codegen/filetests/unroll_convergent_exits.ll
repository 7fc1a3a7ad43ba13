; passes: unroll_convergent

; The threads that stay have the latch's trip count, which is all that chooses among the copies.
define void @exit_that_some_threads_reach(i32 %n, i32 %last) {
  ; check: bar.warp.sync(i32 -1) #
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_odd = trunc i32 %tid to i1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br i1 %is_odd, label %test, label %latch
test:
  %leaves = icmp eq i32 %i, %last
  br i1 %leaves, label %done, label %latch
latch:
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
