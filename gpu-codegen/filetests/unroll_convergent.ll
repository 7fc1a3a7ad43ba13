; passes: unroll_convergent function(loop-unroll<O3>) restore_convergent

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}

; Two copies in the loop, and one for the remainder.
define void @same_for_the_block(i32 %n) {
  ; count 3: call void @llvm.nvvm.barrier
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @same_for_a_warp() {
  ; count 3: call void @llvm.nvvm.bar.warp
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %warp = lshr i32 %tid, 5
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %warp
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @barrier_needs_the_block() {
  ; not: epil
  ; not: prol
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %warp = lshr i32 %tid, 5
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %warp
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @differs_in_a_warp() {
  ; not: epil
  ; not: prol
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %tid
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}
