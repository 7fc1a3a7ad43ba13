; passes: divisions

; `src/tests/divisions.rs` checks the arithmetic of these steps.
define i32 @quotient(i32 "warploom-range"="0 2147483648" %x, i32 "warploom-range"="0 2147483648" %d) {
  ; check: %1 = ...cvt.rn.f32.u32 f, $1; rcp.approx.ftz.f32 f, f; mul.rn.f32 f, f, 0f4F7FFFF8; cvt.rzi.u32.f32 ...(i32 %d)
  ; check: %2 = sub i32 0, %d
  ; check: %3 = mul i32 %2, %1
  ; check: %4 = ...mul.hi.u32 ...(i32 %1, i32 %3)
  ; check: %5 = add i32 %1, %4
  ; check: %6 = ...mul.hi.u32 ...(i32 %x, i32 %5)
  ; check: %7 = sub i32 0, %d
  ; check: %8 = mul i32 %6, %7
  ; check: %9 = add i32 %8, %x
  ; check: %10 = icmp uge i32 %9, %d
  ; check: %11 = add i32 %6, 1
  ; check: select i1 %10, i32 %11, i32 %6
  %q = udiv i32 %x, %d
  ret i32 %q
}

define i64 @wide_remainder(i64 "warploom-range"="0 2147483648" %x, i64 "warploom-range"="0 2147483648" %d) {
  ; check: rcp.approx
  ; check: zext i32
  ; not: srem
  %r = srem i64 %x, %d
  ret i64 %r
}

define void @reciprocal_before_the_loop(ptr %p, i32 "warploom-range"="0 99" %x, i32 "warploom-range"="0 99" %d, i1 %c) {
  ; check: rcp.approx
  ; check: loop:
  ; count 1: rcp.approx
entry:
  br label %loop
loop:
  %q = udiv i32 %x, %d
  store i32 %q, ptr %p
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @divisor_from_the_loop(ptr %p, i32 "warploom-range"="0 99" %x, i1 %c) {
  ; check: loop:
  ; check: rcp.approx
entry:
  br label %loop
loop:
  %byte = load i8, ptr %p
  %d = zext i8 %byte to i32
  %q = udiv i32 %x, %d
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @left_alone(i32 "warploom-range"="0 2147483648" %small, i32 "warploom-range"="0 2147483649" %large) {
  ; not: rcp.approx
  %large_dividend = udiv i32 %large, %small
  %large_divisor = urem i32 %small, %large
  %may_be_negative = sdiv i32 %large, %small
  %constant = udiv i32 %small, 7
  ret void
}
