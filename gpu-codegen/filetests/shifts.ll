; passes: shifts

define i64 @into_the_sign_bit(i32 %x) {
  ; check: shl i32 %x, 31
  %top = shl nsw i32 %x, 31
  %r = sext i32 %top to i64
  ret i64 %r
}

define i64 @unguarded(i64 %x, i64 %n) {
  ; check: shl nsw i64 %x, %n
  %r = shl nsw i64 %x, %n
  ret i64 %r
}
