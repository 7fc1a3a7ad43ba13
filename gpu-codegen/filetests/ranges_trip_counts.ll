; passes: analyse

; No loop here tests `%j`, so only the trip count bounds it.

define void @up(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1297;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @up_once_more(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1300;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, 1
  %again = icmp ult i64 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @up_in_strides(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1036;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, 8
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @up_in_strides_that_wrap(i8 %n) {
  ; check: %j = phi ... Grid;
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i8 %i, 8
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @zero_step(i64 "warploom-range"="0 9" %step) {
  ; check: %j = phi ... Grid;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, %step
  %again = icmp ult i64 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @down(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1297;
entry:
  %enters = icmp ne i64 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_of_zero(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... Grid;
entry:
  %enters = icmp ne i64 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, 0
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @down_from_zero(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... Grid;
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @down_in_strides(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1096;
entry:
  %enters = icmp ugt i64 %n, 2
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -3
  %again = icmp ugt i64 %next, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @down_past_zero(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... Grid;
entry:
  %enters = icmp ugt i64 %n, 2
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -3
  %again = icmp ugt i64 %next, 1
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @signed(i32 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1312;
entry:
  br label %loop
loop:
  %i = phi i32 [ -5, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @chunks(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1072;
entry:
  %exact = and i64 %n, -4
  %enters = icmp ne i64 %exact, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %exact, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -4
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @ragged_chunks(i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... Grid;
entry:
  %enters = icmp ugt i64 %n, 3
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = add i64 %i, -4
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @pointer(ptr %p, i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... 1000..=1297;
entry:
  %end = getelementptr i32, ptr %p, i64 %n
  %enters = icmp ne i64 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi ptr [ %p, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = getelementptr i8, ptr %i, i64 4
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @pointer_to_elsewhere(ptr %p, ptr %q, i64 "warploom-range"="0 101" %n) {
  ; check: %j = phi ... Grid;
entry:
  %end = getelementptr i32, ptr %q, i64 %n
  %enters = icmp ne i64 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi ptr [ %p, %entry ], [ %next, %loop ]
  %j = phi i64 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 3
  %next = getelementptr i8, ptr %i, i64 4
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_by(i64 "warploom-range"="0 501" %start, i64 "warploom-range"="0 101" %end) {
  ; check: %j = phi ... 0..=99;
entry:
  %length = call i64 @llvm.usub.sat.i64(i64 %end, i64 %start)
  %whole = udiv i64 %length, 7
  %rest = urem i64 %length, 7
  %ragged = icmp ne i64 %rest, 0
  %one = zext i1 %ragged to i64
  %count = add i64 %whole, %one
  %enters = icmp ne i64 %count, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 7
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_by_another_step(i64 "warploom-range"="0 501" %start, i64 "warploom-range"="0 101" %end) {
  ; check: %j = phi ... 0..=612;
entry:
  %length = call i64 @llvm.usub.sat.i64(i64 %end, i64 %start)
  %whole = udiv i64 %length, 7
  %rest = urem i64 %length, 7
  %ragged = icmp ne i64 %rest, 0
  %one = zext i1 %ragged to i64
  %count = add i64 %whole, %one
  %enters = icmp ne i64 %count, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 8
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_by_maybe_empty(i64 "warploom-range"="0 501" %start, i64 "warploom-range"="0 101" %end) {
  ; check: %j = phi ... 0..=598;
entry:
  %length = call i64 @llvm.usub.sat.i64(i64 %end, i64 %start)
  %whole = udiv i64 %length, 7
  %rest = urem i64 %length, 7
  %ragged = icmp ne i64 %rest, 0
  %one = zext i1 %ragged to i64
  %count = add i64 %whole, %one
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 7
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_by_a_power(i64 "warploom-range"="0 501" %start, i64 "warploom-range"="0 101" %end) {
  ; check: %j = phi ... 0..=99;
entry:
  %length = sub i64 %end, %start
  %raised = add i64 %length, 7
  %count = lshr i64 %raised, 3
  %enters = icmp ult i64 %start, %end
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %count, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 8
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_by_once_too_often(i64 "warploom-range"="0 501" %start, i64 "warploom-range"="0 101" %end) {
  ; check: %j = phi ... 0..=195;
entry:
  %length = sub i64 %end, %start
  %raised = add i64 %length, 8
  %count = lshr i64 %raised, 3
  %enters = icmp ult i64 %start, %end
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %count, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 8
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare i64 @llvm.usub.sat.i64(i64, i64)
