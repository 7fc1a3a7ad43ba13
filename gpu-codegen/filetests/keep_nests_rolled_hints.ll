; passes: keep_nests_rolled function(loop-unroll<O3>)

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}

define void @hint_is_kept(i32 %rows, i32 %columns) {
  ; check: inner.1:
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
  %column = phi i32 [ 0, %outer ], [ %column.next, %inner ]
  %column.next = add i32 %column, 1
  %more_columns = icmp ult i32 %column.next, %columns
  br i1 %more_columns, label %inner, label %latch
latch:
  %row.next = add i32 %row, 1
  %more_rows = icmp ult i32 %row.next, %rows
  br i1 %more_rows, label %outer, label %done, !llvm.loop !0
done:
  ret void
}
