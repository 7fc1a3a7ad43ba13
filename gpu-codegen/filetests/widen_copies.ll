; passes: widen_copies

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @copy(ptr %to, ptr %from) {
  ; count 2: load <4 x i32>...align 16
  ; count 2: store <4 x i32>...align 16
  ; not: memcpy
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 32, i1 false)
  ret void
}

define void @less_aligned(ptr %to, ptr %from) {
  ; check: memcpy
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 8 %from, i64 32, i1 false)
  ret void
}

define void @odd_size(ptr %to, ptr %from) {
  ; check: memcpy
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 24, i1 false)
  ret void
}

define void @long(ptr %to, ptr %from) {
  ; check: memcpy
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 272, i1 false)
  ret void
}

define void @volatile(ptr %to, ptr %from) {
  ; check: memcpy
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 32, i1 true)
  ret void
}

define void @local(ptr %to, ptr %from) {
  ; check: memcpy
  %local = alloca [32 x i8], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %local, i64 32, i1 false)
  ret void
}

define void @clear(ptr %to) {
  ; count 2: store <4 x i32> zeroinitializer
  call void @llvm.memset.p0.i64(ptr align 16 %to, i8 0, i64 32, i1 false)
  ret void
}

define void @fill(ptr %to) {
  ; check: memset
  call void @llvm.memset.p0.i64(ptr align 16 %to, i8 1, i64 32, i1 false)
  ret void
}
