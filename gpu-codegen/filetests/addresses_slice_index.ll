; passes: addresses function(instsimplify,dce)

define void @small_slice(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i) {
  ; check: trunc i64 %i to i32
  ; check: sext i32
  ; check: mul i64 ..., 4
  ; not: %at
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @row_and_field(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i64 %j) {
  ; check: mul i64 %i, 16
  ; check: add i64 ..., 2
  ; check: trunc i64 ... to i32
  ; check: sext i32
  ; check: getelementptr i8, ..., i64 1
  %row = getelementptr [16 x i32], ptr addrspace(1) %p, i64 %i
  %item = getelementptr i32, ptr addrspace(1) %row, i64 %j
  %at = getelementptr i8, ptr addrspace(1) %item, i64 9
  store i8 1, ptr addrspace(1) %at
  ret void
}

define void @one_element_too_long(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483649" "warploom-element-size"="4" %len, i64 %i) {
  ; check: store i32 1, ptr addrspace(1) %at
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @no_slice(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" %len, i64 %i) {
  ; check: store i32 1, ptr addrspace(1) %at
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @length_of_another_slice(ptr addrspace(1) %p, ptr addrspace(1) %q, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i) {
  ; check: store i32 1, ptr addrspace(1) %at
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

; The slice has up to 2³³ bytes.
define void @counts_bytes(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i) {
  ; check: store i32 1, ptr addrspace(1) %at
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @uneven_steps(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i64 %j) {
  ; check: store i32 1, ptr addrspace(1) %at
  %row = getelementptr [6 x i8], ptr addrspace(1) %p, i64 %j
  %at = getelementptr i32, ptr addrspace(1) %row, i64 %i
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @skipped_just_before(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i1 %c) {
  ; check: sext i32
  ; check: br i1 %c
  ; not: %at2
  br i1 %c, label %first, label %second
first:
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  br label %second
second:
  %j = add i64 %i, 1
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

; Where the first access is skipped, its index may not fit in 32 bits.
define void @skipped_far_before(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i1 %c) {
  ; count 2: sext i32
  br i1 %c, label %first, label %second
first:
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  br label %second
second:
  %j = add i64 %i, 2147483649
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @skipped_just_after(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i1 %c) {
  ; count 2: sext i32
  br i1 %c, label %first, label %second
first:
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  br label %second
second:
  %j = add i64 %i, -1
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @skipped_a_row_away(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, i1 %c, i64 %row) {
  ; count 2: sext i32
  br i1 %c, label %first, label %second
first:
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  br label %second
second:
  %j = add i64 %i, %row
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @back_from_a_row(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i) {
  ; The low half of that constant is -1.
  ; check: add i64 %i, 1152921504606846975
  ; check: trunc i64 ... to i32
  ; check: mul i64 ..., 16
  ; check: getelementptr i8, ..., i64 12
  %row = getelementptr [4 x i32], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %row, i64 -4
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @element_of_twelve_bytes(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="12" %len, i64 %i) {
  ; check: trunc i64 %i to i32
  ; check: mul i64 ..., 12
  ; check: getelementptr i8, ..., i64 8
  %element = getelementptr [12 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 8
  store i32 1, ptr addrspace(1) %at
  ret void
}

; 2⁶⁴ - 12 is no multiple of 12.
define void @before_an_element_of_twelve_bytes(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="12" %len, i64 %i) {
  ; not: trunc
  %element = getelementptr [12 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 -12
  store i32 1, ptr addrspace(1) %at
  ret void
}

define void @hoisted_row(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, ptr %columns, i1 %c) {
  ; check: trunc i64 %i to i32
  ; check: loop:
entry:
  %row = getelementptr i32, ptr addrspace(1) %p, i64 %i
  br label %loop
loop:
  %column = load volatile i16, ptr %columns
  %j = zext i16 %column to i64
  %at = getelementptr i32, ptr addrspace(1) %row, i64 %j
  store i32 1, ptr addrspace(1) %at
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @hoisted_row_may_be_far_before(ptr addrspace(1) %p, i64 "warploom-range"="0 2147483648" "warploom-element-size"="4" %len, i64 %i, ptr %columns, i1 %c) {
  ; not: trunc
entry:
  %row = getelementptr i32, ptr addrspace(1) %p, i64 %i
  br label %loop
loop:
  %column = load volatile i32, ptr %columns
  %j = zext i32 %column to i64
  %at = getelementptr i32, ptr addrspace(1) %row, i64 %j
  store i32 1, ptr addrspace(1) %at
  br i1 %c, label %loop, label %done
done:
  ret void
}
