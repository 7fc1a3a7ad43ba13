; passes: dot_products function(instsimplify,dce)

define i32 @bytes(i32 %a, i32 %b, i32 %sum) {
  ; check: idp4a.u.u(i32 %a, i32 %b, i32 %sum)
  ; not: mul
  %a.8 = lshr i32 %a, 8
  %a.16 = lshr i32 %a, 16
  %b.8 = lshr i32 %b, 8
  %b.16 = lshr i32 %b, 16
  %a0 = and i32 %a, 255
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = and i32 %a.8, 255
  %b1 = and i32 %b.8, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  %a2 = and i32 %a.16, 255
  %b2 = and i32 %b.16, 255
  %p2 = mul i32 %a2, %b2
  %s2 = add i32 %s1, %p2
  %a3 = lshr i32 %a, 24
  %b3 = lshr i32 %b, 24
  %p3 = mul i32 %a3, %b3
  %s3 = add i32 %s2, %p3
  ret i32 %s3
}

define i32 @one_byte_is_signed(i32 %a, i32 %b, i32 %sum) {
  ; not: llvm.nvvm.idp
  %a.8 = lshr i32 %a, 8
  %a.16 = lshr i32 %a, 16
  %b.8 = lshr i32 %b, 8
  %b.16 = lshr i32 %b, 16
  %a0 = and i32 %a, 255
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = and i32 %a.8, 255
  %b1 = and i32 %b.8, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  %a2 = and i32 %a.16, 255
  %b2 = and i32 %b.16, 255
  %p2 = mul i32 %a2, %b2
  %s2 = add i32 %s1, %p2
  %a3 = ashr i32 %a, 24
  %b3 = lshr i32 %b, 24
  %p3 = mul i32 %a3, %b3
  %s3 = add i32 %s2, %p3
  ret i32 %s3
}

define i32 @signed_halves_and_high_bytes(i32 %a, i32 %b, i32 %sum) {
  ; check: idp2a.s.u(i32 %a, i32 %b, i1 true, i32 %sum)
  ; not: mul
  %a.low = shl i32 %a, 16
  %b.16 = lshr i32 %b, 16
  %a0 = ashr i32 %a.low, 16
  %b0 = and i32 %b.16, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = ashr i32 %a, 16
  %b1 = lshr i32 %b, 24
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @middle_bytes(i32 %a, i32 %b, i32 %sum) {
  ; not: llvm.nvvm.idp
  %b.8 = lshr i32 %b, 8
  %b.16 = lshr i32 %b, 16
  %a0 = and i32 %a, 65535
  %b0 = and i32 %b.8, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = lshr i32 %a, 16
  %b1 = and i32 %b.16, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @lanes_cross(i32 %a, i32 %b, i32 %sum) {
  ; not: llvm.nvvm.idp
  %b.8 = lshr i32 %b, 8
  %a0 = and i32 %a, 65535
  %b0 = and i32 %b.8, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = lshr i32 %a, 16
  %b1 = and i32 %b, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @loaded_word(ptr %p, i32 %b, i32 %sum) {
  ; check: load i32, ptr %p, align 4
  ; check: idp2a.u.u(...i32 %b, i1 false, i32 %sum)
  ; not: load i16
  %at = getelementptr i8, ptr %p, i64 2
  %low = load i16, ptr %p, align 4
  %high = load i16, ptr %at, align 2
  %b.8 = lshr i32 %b, 8
  %a0 = zext i16 %low to i32
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = zext i16 %high to i32
  %b1 = and i32 %b.8, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @unaligned_word(ptr %p, i32 %b, i32 %sum) {
  ; not: llvm.nvvm.idp
  %at = getelementptr i8, ptr %p, i64 2
  %low = load i16, ptr %p, align 2
  %high = load i16, ptr %at, align 2
  %b.8 = lshr i32 %b, 8
  %a0 = zext i16 %low to i32
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = zext i16 %high to i32
  %b1 = and i32 %b.8, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}

define i32 @store_between_the_lanes(ptr %p, i32 %b, i32 %sum) {
  ; not: llvm.nvvm.idp
  %at = getelementptr i8, ptr %p, i64 2
  %low = load i16, ptr %p, align 4
  store i16 0, ptr %at
  %high = load i16, ptr %at, align 2
  %b.8 = lshr i32 %b, 8
  %a0 = zext i16 %low to i32
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %sum, %p0
  %a1 = zext i16 %high to i32
  %b1 = and i32 %b.8, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %s0, %p1
  ret i32 %s1
}
