; passes: narrow_integers

define i32 @only_the_low_half(i64 %a, i64 %b) {
  ; check: mul i32
  ; check: add i32
  ; not: nuw
  %product = mul nuw i64 %a, %b
  %sum = add nuw i64 %product, 1
  %r = trunc i64 %sum to i32
  ret i32 %r
}

define i32 @whole_is_read_too(i64 %a, i64 %b, ptr %p) {
  ; check: mul i64
  ; check: add i64
  %product = mul i64 %a, %b
  %sum = add i64 %product, 1
  store i64 %sum, ptr %p
  %r = trunc i64 %sum to i32
  ret i32 %r
}

define i33 @one_bit_more(i64 %a, i64 %b) {
  ; check: mul i64
  %product = mul i64 %a, %b
  %r = trunc i64 %product to i33
  ret i33 %r
}

define i32 @shifted_down(i64 %a, i64 %b) {
  ; check: mul i64
  %product = mul i64 %a, %b
  %half = lshr i64 %product, 1
  %r = trunc i64 %half to i32
  ret i32 %r
}

define i32 @shifted_out(i64 %a) {
  ; check: shl i64
  %high = shl i64 %a, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}

define i64 @limited(i64 %a, i64 %b) {
  ; check: mul i64
  %product = mul i64 %a, %b
  %r = call i64 @llvm.umin.i64(i64 %product, i64 100)
  ret i64 %r
}

; A negative difference loses its upper half, and then no longer fits as a signed number.
define i16 @trunc_with_flags(i64 %a, i64 %b) {
  ; check: sub i32
  ; not: nsw
  %difference = sub i64 %a, %b
  %r = trunc nsw i64 %difference to i16
  ret i16 %r
}
