; passes: unroll_remainders

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2, !{!"warploom.kept_rolled"}}
!2 = !{!"llvm.loop.unroll.disable"}

define void @remainder(i32 %n) {
  ; check: icmp ult i32 ..., 3
  ; check: br i1 ...label %loop, ...!llvm.loop
  ; check: unreachable
  ; not: trap
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @of_eight(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 7
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @starts_later(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @not_from_the_unroller(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

define void @differs_in_a_warp() {
  ; not: unreachable
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}
