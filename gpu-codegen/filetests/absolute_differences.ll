; passes: absolute_differences function(dce)

define i32 @magnitude(i32 %a, i32 %b, i32 %sum) {
  ; check: sad.i(i32 %a, i32 %b, i32 %sum)
  ; not: add
  %gap = sub nsw i32 %a, %b
  %term = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @in_a_longer_sum(i32 %a, i32 %b, i32 %sum) {
  ; check: add i32
  ; check: sad.i(i32 %a, i32 %b,
  ; count 1: add
  ; not: nuw
  %gap = sub nsw i32 %a, %b
  %term = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  %part = add nuw i32 %sum, %term
  %total = add nuw i32 %part, 5
  ret i32 %total
}

define i32 @difference_may_wrap(i32 %a, i32 %b, i32 %sum) {
  ; not: sad
  %gap = sub i32 %a, %b
  %term = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @used_twice(i32 %a, i32 %b, i32 %sum) {
  ; not: sad
  %gap = sub nsw i32 %a, %b
  %term = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  %total = add i32 %term, %term
  ret i32 %total
}

define i32 @subtracted(i32 %a, i32 %b, i32 %sum) {
  ; not: sad
  %gap = sub nsw i32 %a, %b
  %term = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  %total = sub i32 %sum, %term
  ret i32 %total
}

define i64 @wide_sum(i64 %a, i64 %b, i64 %sum) {
  ; not: sad
  %gap = sub nsw i64 %a, %b
  %term = call i64 @llvm.abs.i64(i64 %gap, i1 false)
  %total = add i64 %sum, %term
  ret i64 %total
}

define i32 @unsigned_bytes(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; check: zext i8 %a
  ; check: zext i8 %b
  ; check: sad.ui(
  %high = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.umin.i8(i8 %b, i8 %a)
  %gap = sub i8 %high, %low
  %term = zext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @signed_bytes(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; check: sext i8 %a
  ; check: sext i8 %b
  ; check: sad.i(
  %high = call i8 @llvm.smax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.smin.i8(i8 %b, i8 %a)
  %gap = sub i8 %high, %low
  %term = zext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @mixed_signs(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; not: sad
  %high = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.smin.i8(i8 %b, i8 %a)
  %gap = sub i8 %high, %low
  %term = zext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @other_operands(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; not: sad
  %high = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.umin.i8(i8 %c, i8 %a)
  %gap = sub i8 %high, %low
  %term = zext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @negated(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; not: sad
  %high = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.umin.i8(i8 %b, i8 %a)
  %gap = sub i8 %low, %high
  %term = zext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @sign_extended(i8 %a, i8 %b, i8 %c, i32 %sum) {
  ; not: sad
  %high = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %low = call i8 @llvm.umin.i8(i8 %b, i8 %a)
  %gap = sub i8 %high, %low
  %term = sext i8 %gap to i32
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @choice(i32 %a, i32 %b, i32 %sum) {
  ; check: sad.ui(i32 %a, i32 %b, i32 %sum)
  %less = icmp ult i32 %a, %b
  %up = sub i32 %b, %a
  %down = sub i32 %a, %b
  %term = select i1 %less, i32 %up, i32 %down
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @signed_choice(i32 %a, i32 %b, i32 %sum) {
  ; check: sad.i(i32 %a, i32 %b, i32 %sum)
  %less = icmp sge i32 %b, %a
  %up = sub i32 %b, %a
  %down = sub i32 %a, %b
  %term = select i1 %less, i32 %up, i32 %down
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @arms_swapped(i32 %a, i32 %b, i32 %sum) {
  ; not: sad
  %less = icmp ugt i32 %a, %b
  %up = sub i32 %b, %a
  %down = sub i32 %a, %b
  %term = select i1 %less, i32 %up, i32 %down
  %total = add i32 %sum, %term
  ret i32 %total
}

define i32 @no_order(i32 %a, i32 %b, i32 %sum) {
  ; not: sad
  %less = icmp ne i32 %a, %b
  %up = sub i32 %b, %a
  %down = sub i32 %a, %b
  %term = select i1 %less, i32 %up, i32 %down
  %total = add i32 %sum, %term
  ret i32 %total
}
