; passes: single_latch

define void @two_latches(i1 %c, i1 %d, i64 %n) {
  ; check: = phi i64 [ %i, %loop ], [ %next, %step ]
  ; check: br label %loop, !llvm.loop
  ; count 1: !llvm.loop
  ; count 2: label %loop
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i, %loop ], [ %next, %step ]
  br i1 %c, label %loop, label %step
step:
  %next = add i64 %i, 1
  br i1 %d, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @repeated_edges(i8 %c, i1 %d) {
  ; check: = phi i64 [ 1, %loop ], [ 1, %loop ], [ 2, %step ]
  ; count 2: label %loop
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ 1, %loop ], [ 1, %loop ], [ 2, %step ]
  switch i8 %c, label %step [ i8 0, label %loop  i8 1, label %loop ]
step:
  br i1 %d, label %loop, label %done
done:
  ret void
}

define void @one_latch(i1 %c) {
  ; check: br i1 %c, label %loop, label %done
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}
