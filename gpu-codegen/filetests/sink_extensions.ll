; passes: sink_extensions

define i64 @in_another_block(i32 %a, i32 %b) {
  ; check: later:
  ; check: zext i32 %a to i64
  ; check: sext i32 %b to i64
  ; not: mul i64 %x
  ; not: mul i64 ..., %y
  %x = zext i32 %a to i64
  %y = sext i32 %b to i64
  br label %later
later:
  %r = mul i64 %x, %y
  ret i64 %r
}

define i64 @already_beside_it(i32 %a) {
  ; count 1: zext
  %x = zext i32 %a to i64
  %r = shl i64 %x, 2
  ret i64 %r
}

define i64 @no_product(i32 %a) {
  ; count 1: zext
  %x = zext i32 %a to i64
  br label %later
later:
  %r = add i64 %x, 2
  ret i64 %r
}

define i64 @from_a_byte(i8 %a) {
  ; count 1: zext
  %x = zext i8 %a to i64
  br label %later
later:
  %r = mul i64 %x, 12
  ret i64 %r
}
