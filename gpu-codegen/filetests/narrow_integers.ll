; passes: narrow_integers

define i64 @product(i64 "warploom-range"="0 1000" %a, i64 "warploom-range"="0 1000" %b) {
  ; check: mul nuw nsw i32
  %r = mul i64 %a, %b
  ret i64 %r
}

define i64 @sum_of_32_bits(i64 "warploom-range"="0 2147483648" %a, i64 "warploom-range"="0 2147483649" %b) {
  ; check: add nuw i32
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @sum_of_33_bits(i64 "warploom-range"="0 2147483649" %a, i64 "warploom-range"="0 2147483649" %b) {
  ; check: add i64
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @difference_may_wrap(i64 "warploom-range"="0 1000" %a, i64 "warploom-range"="0 1000" %b) {
  ; check: sub i32
  ; check: sext i32
  ; not: zext
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @decrement(i64 "warploom-range"="1 1000" %a) {
  ; check: add i32 ..., -1
  %r = add i64 %a, -1
  ret i64 %r
}

define i64 @decrement_of_zero(i64 "warploom-range"="0 1000" %a) {
  ; check: add i32
  ; check: sext i32
  ; not: zext
  %r = add i64 %a, -1
  ret i64 %r
}

define i64 @long_shift(i64 "warploom-range"="0 1000" %a, i64 "warploom-range"="0 33" %b) {
  ; check: lshr i64
  %r = lshr i64 %a, %b
  ret i64 %r
}

define i64 @remainder_of_a_large_number(i64 %a) {
  ; check: urem i64
  %r = urem i64 %a, 7
  ret i64 %r
}

define i1 @unsigned_comparison(i64 "warploom-range"="0 4294967296" %a) {
  ; check: icmp ult i32
  %r = icmp ult i64 %a, 5
  ret i1 %r
}

define i1 @signed_comparison(i64 "warploom-range"="0 4294967296" %a) {
  ; check: icmp slt i64
  %r = icmp slt i64 %a, 5
  ret i1 %r
}

define i64 @minimum(i64 %a) {
  ; check: umin.i64(i64 %a, i64 4294967295)
  ; check: umin.i32
  %r = call i64 @llvm.umin.i64(i64 %a, i64 9)
  ret i64 %r
}

define i64 @counter(i64 "warploom-range"="0 1000" %n) {
  ; check: phi i32
  ; not: phi i64
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %k
}

; It passes a limit of 0.
define i64 @counter_that_may_miss(i64 "warploom-range"="0 1000" %n) {
  ; check: phi i64
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %k, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %k
}

define i8 @short_division(i8 %a) {
  ; check: udiv i32
  %r = udiv i8 %a, 7
  ret i8 %r
}

declare i64 @llvm.umin.i64(i64, i64)

define i64 @signed_difference(i64 "warploom-range"="0 2147483648" %a, i64 "warploom-range"="0 2147483649" %b) {
  ; check: sub i32
  ; check: sext i32
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @signed_difference_one_too_low(i64 "warploom-range"="0 2147483648" %a, i64 "warploom-range"="0 2147483650" %b) {
  ; check: sub i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define i1 @signed_operands(i32 %a, i32 %b) {
  ; check: icmp slt i32 %a, %b
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = icmp slt i64 %x, %y
  ret i1 %r
}

define i1 @one_signed_and_one_not(i32 %a, i32 %b) {
  ; check: icmp slt i64
  %x = sext i32 %a to i64
  %y = zext i32 %b to i64
  %r = icmp slt i64 %x, %y
  ret i1 %r
}

define float @negative_read_as_unsigned(i32 %a) {
  ; check: uitofp i64
  %x = sext i32 %a to i64
  %r = uitofp i64 %x to float
  ret float %r
}

define i64 @small_field(ptr %p, i64 %any) {
  ; check: trunc i64 %size to i32
  ; check: zext i32
  ; check: mul i64
  %size = load i64, ptr %p, !range !{i64 0, i64 2147483648}
  %r = mul i64 %size, %any
  ret i64 %r
}

; A negative number is huge as an unsigned one, but its low half may be less than `%n`.
define i64 @minimum_of_a_signed_word(i64 "warploom-range"="0 1000" %a, i32 %n) {
  ; check: sext i32
  ; check: @llvm.umin.i64(i64 ..., i64 4294967295)
  %difference = add i64 %a, -500
  %limit = zext i32 %n to i64
  %r = call i64 @llvm.umin.i64(i64 %difference, i64 %limit)
  ret i64 %r
}
