; passes: simplify_latches function(instsimplify,adce)

; The new sum may wrap in the last iteration, so `%below` must still guard the test of it.
define i32 @inclusive_range(i32 %last, i1 %other) {
  ; check: add nuw i32 %i, 1
  ; not: zext
  ; check: select i1 %below
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %within = icmp ule i32 %next, %last
  %again = select i1 %below, i1 %within, i1 false
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

define i32 @ends_on_the_opposite_test(i32 %last, i1 %other) {
  ; check: add nuw i32 %i, 1
  ; not: zext
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %reached = icmp uge i32 %i, %last
  %ends = select i1 %reached, i1 true, i1 %other
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @repeats_when_not_below(i32 %last, i1 %other) {
  ; check: ret i32 0
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %ends = or i1 %below, %other
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @earlier_clause_keeps_the_old_sum(i32 %last, i1 %other) {
  ; check: icmp ne i32 %next, 7
  ; check: add nuw i32 %i, 1
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %first = icmp ne i32 %next, 7
  %again = select i1 %first, i1 %below, i1 false
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

define i32 @repeats_on_either(i32 %last, i1 %other) {
  ; check: %next = add nuw i32 %i, %step
  ; count 1: add
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %again = select i1 %below, i1 true, i1 %other
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

define i32 @ends_on_both(i32 %last, i1 %other) {
  ; check: %next = add nuw i32 %i, %step
  ; count 1: add
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %reached = xor i1 %below, true
  %ends = and i1 %reached, %other
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @tests_with_another_sign(i32 %last, i1 %other) {
  ; check: %next = add nuw i32 %i, %step
  ; count 1: add
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %again = icmp slt i32 %i, %last
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

define i32 @tests_with_swapped_operands(i32 %last, i1 %other) {
  ; check: %next = add nuw i32 %i, %step
  ; count 1: add
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  %again = icmp ult i32 %last, %i
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

define i32 @sum_is_used_afterwards(i32 %last) {
  ; check: %next = add nuw i32 %i, %step
  ; check: add nuw i32 %i, 1
  ; check: ret i32 %next
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %below = icmp ult i32 %i, %last
  %step = zext i1 %below to i32
  %next = add nuw i32 %i, %step
  br i1 %below, label %loop, label %done
done:
  ret i32 %next
}

; As from Rust 1.99.
define i32 @steps_with_overflow(i32 %first, i32 %last) {
  ; check: icmp sge i32 %i, %last
  ; not: %overflow
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %step = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 1)
  %next = extractvalue { i32, i1 } %step, 0
  %overflow = extractvalue { i32, i1 } %step, 1
  %past = icmp sgt i32 %next, %last
  %ends = or i1 %overflow, %past
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @steps_down_with_overflow(i32 %first, i32 %last) {
  ; check: icmp sle i32 %i, %last
  ; not: %overflow
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %step = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 -1)
  %next = extractvalue { i32, i1 } %step, 0
  %overflow = extractvalue { i32, i1 } %step, 1
  %past = icmp sgt i32 %last, %next
  %ends = or i1 %past, %overflow
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @longer_step_keeps_its_test(i32 %first, i32 %last) {
  ; check: or i1 %overflow, %past
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %step = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 2)
  %next = extractvalue { i32, i1 } %step, 0
  %overflow = extractvalue { i32, i1 } %step, 1
  %past = icmp sgt i32 %next, %last
  %ends = or i1 %overflow, %past
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}

define i32 @other_direction_keeps_its_test(i32 %first, i32 %last) {
  ; check: or i1 %overflow, %past
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %step = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 1)
  %next = extractvalue { i32, i1 } %step, 0
  %overflow = extractvalue { i32, i1 } %step, 1
  %past = icmp slt i32 %next, %last
  %ends = or i1 %overflow, %past
  br i1 %ends, label %done, label %loop
done:
  ret i32 %i
}
