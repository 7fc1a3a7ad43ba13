; passes: unroll note_constant_counts keep_nests_rolled function(loop-unroll<O3>) check_unrolling

declare void @_RNvNtC10gpu_device6marker6unroll(i32)

; Each copy keeps its exit, and is then in the outer loop, which stays rolled.
define void @inner_loop_is_gone(ptr %p, i32 %rows, i32 %columns) {
  ; not: warning
  ; count 3: store
entry:
  %few = and i32 %columns, 3
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
  %column = phi i32 [ 0, %outer ], [ %column.next, %inner ]
  call void @_RNvNtC10gpu_device6marker6unroll(i32 0)
  store volatile i32 %column, ptr %p
  %column.next = add i32 %column, 1
  %more_columns = icmp ult i32 %column.next, %few
  br i1 %more_columns, label %inner, label %latch
latch:
  %row.next = add i32 %row, 1
  %more_rows = icmp ult i32 %row.next, %rows
  br i1 %more_rows, label %outer, label %done
done:
  ret void
}
