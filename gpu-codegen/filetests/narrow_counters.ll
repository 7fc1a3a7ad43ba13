; passes: function(loop-simplify) narrow_counters function(adce)

define i64 @ends_within_31_bits(i64 "warploom-range"="0 2147483648" %n) {
  ; not: phi i64
  ; check: add nuw nsw i32
  ; check: icmp ult i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @ends_within_32_bits(i64 "warploom-range"="0 2147483649" %n) {
  ; check: add nuw i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @ends_beyond_32_bits(i64 "warploom-range"="0 4294967297" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @steps_once_past_its_limit(i64 "warploom-range"="0 4294967296" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @starts_beyond_its_limit(i64 "warploom-range"="0 4294967296" %start) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 9
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @last_stride_fits(i64 "warploom-range"="0 4294967289" %n) {
  ; check: add nuw i32 ..., 8
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 8
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @last_stride_does_not(i64 "warploom-range"="0 4294967290" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 8
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @step_may_be_zero(i64 "warploom-range"="0 9" %step) {
  ; check: add nuw nsw i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, %step
  %again = icmp ult i64 %next, 99
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @signed_test(i64 "warploom-range"="0 99" %n) {
  ; check: icmp slt i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @signed_test_beyond_31_bits(i64 "warploom-range"="0 4294967296" %n) {
  ; check: icmp slt i64
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define void @meets_its_limit(i64 "warploom-range"="0 99" %start, i64 "warploom-range"="0 99" %n) {
  ; not: phi i64
  ; check: icmp ne i32
entry:
  %enters = icmp ult i64 %start, %n
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @meets_its_limit_and_steps_on(i64 "warploom-range"="0 4294967296" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ne i64 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define void @may_start_at_its_limit(i64 "warploom-range"="0 99" %start, i64 "warploom-range"="0 99" %n) {
  ; not: i32
entry:
  %enters = icmp ule i64 %start, %n
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @enters_in_the_other_order(i64 "warploom-range"="0 99" %start, i64 "warploom-range"="0 99" %n) {
  ; not: i32
entry:
  %enters = icmp ugt i64 %start, %n
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @may_step_over_its_limit(i64 "warploom-range"="1 99" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define void @falls_to_zero(i64 "warploom-range"="0 4294967296" %n) {
  ; not: phi i64
  ; check: add i32 ..., -1
entry:
  %enters = icmp ne i64 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @may_fall_from_zero(i64 "warploom-range"="0 99" %n) {
  ; not: i32
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @falls_below_zero_unseen(i64 "warploom-range"="0 99" %n) {
  ; not: phi i64
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %next = add i64 %i, -1
  %again = icmp ne i64 %i, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @falls_below_zero_and_is_returned(i64 "warploom-range"="0 99" %n) {
  ; check: add i32 ..., -1
  ; check: sext i32
  ; not: zext
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %next = add i64 %i, -1
  %again = icmp ne i64 %i, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

; As in `step_by`, one counter ends the loop and so bounds the other.
define i64 @second_counter_fits(i64 "warploom-range"="0 4294967226" %start) {
  ; not: phi i64
  ; count 2: phi i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 10, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 7
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %j.next
}

define i64 @second_counter_is_one_too_far(i64 "warploom-range"="0 4294967227" %start) {
  ; check: %j = phi i64
  ; count 1: phi i32
entry:
  br label %loop
loop:
  %i = phi i64 [ 10, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 7
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %j.next
}

define i64 @second_counter_takes_one_more_iteration(i64 "warploom-range"="0 4294967226" %start) {
  ; check: %j = phi i64
entry:
  br label %loop
loop:
  %i = phi i64 [ 10, %entry ], [ %next, %loop ]
  %j = phi i64 [ %start, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 7
  %next = add i64 %i, -1
  %again = icmp ne i64 %i, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %j.next
}

define i64 @second_counter_falls() {
  ; count 2: add i32 ..., -1
  ; check: sext i32
  ; not: zext
entry:
  br label %loop
loop:
  %i = phi i64 [ 10, %entry ], [ %next, %loop ]
  %j = phi i64 [ 5, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, -1
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %j.next
}

define i64 @inner_starts_from_outer(i64 "warploom-range"="0 99" %n) {
  ; not: phi i64
  ; count 2: phi i32
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %j.next, %inner ]
  %j.next = add i64 %j, 1
  %more = icmp ult i64 %j.next, %n
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add i64 %i, 1
  %ends = icmp ule i64 %n, %i.next
  br i1 %ends, label %done, label %outer
done:
  ret i64 %j
}

; Only its check bounds the length of a stack.
define void @bounded_by_a_check(ptr %p, i1 %c) {
  ; not: phi i64
  ; check: icmp ult i32 ..., 32
entry:
  br label %loop
loop:
  %len = phi i64 [ 0, %entry ], [ %next, %push ]
  %ok = icmp ult i64 %len, 32
  br i1 %ok, label %push, label %fail
push:
  %grown = add i64 %len, 1
  %next = select i1 %c, i64 %grown, i64 0
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
fail:
  unreachable
}
