; passes: keep_nests_rolled

define void @both_at_run_time(i32 %rows, i32 %columns) {
  ; check: label %outer, label %done, !llvm.loop
  ; count 1: !llvm.loop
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
  br i1 %more_rows, label %outer, label %done
done:
  ret void
}

define void @constant_inner(i32 %rows, i32 %columns) {
  ; not: !llvm.loop
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
  %column = phi i32 [ 0, %outer ], [ %column.next, %inner ]
  %column.next = add i32 %column, 1
  %more_columns = icmp ult i32 %column.next, 4
  br i1 %more_columns, label %inner, label %latch
latch:
  %row.next = add i32 %row, 1
  %more_rows = icmp ult i32 %row.next, %rows
  br i1 %more_rows, label %outer, label %done
done:
  ret void
}

define void @constant_outer(i32 %rows, i32 %columns) {
  ; not: !llvm.loop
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
  %more_rows = icmp ult i32 %row.next, 4
  br i1 %more_rows, label %outer, label %done
done:
  ret void
}

define void @cold(i32 %rows, i32 %columns) {
  ; not: !llvm.loop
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
  br i1 %more_rows, label %outer, label %done
done:
  unreachable
}
