; passes: expand_moves

define void @overlapping(ptr %p, i64 %n) {
  ; check: load i32, ...align 4
  ; check: load i32
  ; check: store i32
  ; check: store i32
  ; count 2: load
  ; count 2: store
  ; not: memmove
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 false)
  ret void
}

define void @odd_offset(ptr %p, i64 %n) {
  ; count 8: load i8, ...align 1
  ; count 8: store i8
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 3
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 false)
  ret void
}

define void @odd_size(ptr %p, i64 %n) {
  ; count 3: load i16, ...align 2
  ; count 3: store i16
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 6, i1 false)
  ret void
}

define void @less_aligned(ptr %p, i64 %n) {
  ; count 4: load i16, ...align 2
  %array = alloca [256 x i32], align 2
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 false)
  ret void
}

define void @empty(ptr %p, i64 %n) {
  ; not: memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 0, i1 false)
  ret void
}

define void @too_long(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 516, i1 false)
  ret void
}

define void @wide_pieces(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 16
  %to = getelementptr i8, ptr %array, i64 16
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 32, i1 false)
  ret void
}

define void @unknown_size(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 %n, i1 false)
  ret void
}

define void @unknown_offset(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 %n
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 false)
  ret void
}

define void @volatile(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 true)
  ret void
}

define void @from_elsewhere(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %p, i64 8, i1 false)
  ret void
}

define void @escapes(ptr %p, i64 %n) {
  ; check: @llvm.memmove
  ; not: load
  %array = alloca [256 x i32], align 4
  %to = getelementptr i8, ptr %array, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %array, i64 8, i1 false)
  store ptr %array, ptr %p
  ret void
}
