; passes: wide_offsets

define void @extended_elsewhere(ptr addrspace(1) %p, i32 %i) {
  ; check: mul.wide.u32 $0, $1, 12;...(i32 %i)
  ; check: mul.wide.s32 $0, $1, 20;...(i32 %i)
  ; count 2: getelementptr i8
  %unsigned = zext i32 %i to i64
  %signed = sext i32 %i to i64
  br label %next
next:
  %a = getelementptr [3 x i32], ptr addrspace(1) %p, i64 %unsigned
  %b = getelementptr [5 x i32], ptr addrspace(1) %p, i64 %signed
  ret void
}

define void @left_alone(ptr addrspace(1) %p, ptr addrspace(3) %shared, i32 %i, i16 %short) {
  ; not: mul.wide
  %index = sext i32 %i to i64
  %from_short = zext i16 %short to i64
  %same_block = getelementptr [3 x i32], ptr addrspace(1) %p, i64 %index
  br label %next
next:
  %bytes = getelementptr i8, ptr addrspace(1) %p, i64 %index
  %power_of_two = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %huge_stride = getelementptr [2147483649 x i8], ptr addrspace(1) %p, i64 %index
  %not_global = getelementptr [3 x i32], ptr addrspace(3) %shared, i64 %index
  %not_a_word = getelementptr [3 x i32], ptr addrspace(1) %p, i64 %from_short
  ret void
}

define i64 @forgets_a_range(ptr %p) {
  ; not: !range
  %size = load i64, ptr %p, !range !{i64 0, i64 100}
  ret i64 %size
}
