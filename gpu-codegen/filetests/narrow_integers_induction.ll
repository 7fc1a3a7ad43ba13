; passes: narrow_integers

; The sum of the ends needs all 32 bits.
define i64 @search(i64 "warploom-range"="0 2147483648" %n, i1 %right) {
  ; not: phi i64
  ; check: add nuw i32
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %n, %entry ], [ %high.next, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %above = add i64 %middle, 1
  %low.next = select i1 %right, i64 %above, i64 %low
  %high.next = select i1 %right, i64 %high, i64 %middle
  %again = icmp ult i64 %low.next, %high.next
  br i1 %again, label %loop, label %done
done:
  ret i64 %low.next
}

define i64 @search_of_32_bits(i64 "warploom-range"="0 2147483649" %n, i1 %right) {
  ; count 2: phi i32
  ; check: %sum = add i64
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %n, %entry ], [ %high.next, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %above = add i64 %middle, 1
  %low.next = select i1 %right, i64 %above, i64 %low
  %high.next = select i1 %right, i64 %high, i64 %middle
  %again = icmp ult i64 %low.next, %high.next
  br i1 %again, label %loop, label %done
done:
  ret i64 %low.next
}

define i64 @search_of_33_bits(i64 "warploom-range"="0 4294967297" %n, i1 %right) {
  ; count 2: phi i64
  ; check: %sum = add i64
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %n, %entry ], [ %high.next, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %above = add i64 %middle, 1
  %low.next = select i1 %right, i64 %above, i64 %low
  %high.next = select i1 %right, i64 %high, i64 %middle
  %again = icmp ult i64 %low.next, %high.next
  br i1 %again, label %loop, label %done
done:
  ret i64 %low.next
}

; Nothing bounds the lower end, and the upper one is made from it.
define i64 @search_that_leaves_while_in_order(i64 "warploom-range"="0 2147483648" %n, i1 %right) {
  ; count 2: phi i64
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %n, %entry ], [ %high.next, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %above = add i64 %middle, 1
  %low.next = select i1 %right, i64 %above, i64 %low
  %high.next = select i1 %right, i64 %high, i64 %middle
  %again = icmp ult i64 %low.next, %high.next
  br i1 %again, label %done, label %loop
done:
  ret i64 %low.next
}

define i64 @search_whose_ends_may_cross(i64 "warploom-range"="0 2147483648" %n, i1 %right) {
  ; count 2: phi i64
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %n, %entry ], [ %high.next, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %above = add i64 %middle, 1
  %low.next = select i1 %right, i64 %above, i64 %low
  %high.next = select i1 %right, i64 %high, i64 %middle
  %again = icmp ne i64 %low.next, %high.next
  br i1 %again, label %loop, label %done
done:
  ret i64 %low.next
}

define i64 @rises_within_31_bits(i32 "warploom-range"="0 2147483648" %start, i32 "warploom-range"="0 2147483648" %step, i1 %again) {
  ; check: shl nuw i32
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, %step
  br i1 %again, label %loop, label %done
done:
  %wide = zext i32 %i to i64
  %twice = shl i64 %wide, 1
  ret i64 %twice
}

define i64 @rises_without_nsw(i32 "warploom-range"="0 2147483648" %start, i32 "warploom-range"="0 2147483648" %step, i1 %again) {
  ; check: shl i64
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, %step
  br i1 %again, label %loop, label %done
done:
  %wide = zext i32 %i to i64
  %twice = shl i64 %wide, 1
  ret i64 %twice
}

define i64 @may_start_negative(i32 "warploom-range"="0 2147483649" %start, i32 "warploom-range"="0 2147483648" %step, i1 %again) {
  ; check: shl i64
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, %step
  br i1 %again, label %loop, label %done
done:
  %wide = zext i32 %i to i64
  %twice = shl i64 %wide, 1
  ret i64 %twice
}

define i64 @may_fall(i32 "warploom-range"="0 2147483648" %start, i32 "warploom-range"="0 2147483649" %step, i1 %again) {
  ; check: shl i64
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, %step
  br i1 %again, label %loop, label %done
done:
  %wide = zext i32 %i to i64
  %twice = shl i64 %wide, 1
  ret i64 %twice
}

define float @float_of_32_bits(i64 "warploom-range"="0 4294967296" %a) {
  ; check: uitofp i32
  %r = uitofp i64 %a to float
  ret float %r
}

define float @float_of_33_bits(i64 "warploom-range"="0 4294967297" %a) {
  ; check: uitofp i64
  %r = uitofp i64 %a to float
  ret float %r
}

define float @float_of_a_signed_number(i64 "warploom-range"="0 4294967296" %a) {
  ; check: sitofp i64
  %r = sitofp i64 %a to float
  ret float %r
}

; The top bit of 64 is clear, and that of 32 need not be.
define float @float_without_a_sign(i64 "warploom-range"="0 4294967296" %a) {
  ; check: uitofp i32
  ; not: nneg
  %r = uitofp nneg i64 %a to float
  ret float %r
}
