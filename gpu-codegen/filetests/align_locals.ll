; passes: align_locals

define void @whole_vectors() {
  ; check: align 16
  %array = alloca [8 x i32], align 4
  ret void
}

define void @would_need_padding() {
  ; check: align 4
  %array = alloca [7 x i32], align 4
  ret void
}

define void @more_aligned() {
  ; check: align 32
  %array = alloca [8 x i32], align 32
  ret void
}
