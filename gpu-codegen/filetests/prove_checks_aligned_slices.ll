; passes: prove_checks
; parameters: 8 8 8

define void @four_floats(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="16" %len, i64 %i) {
  ; check: define ...align 16 %p
  ; holds: <1> 4096
  ; fails: <1> 4104
  %element = getelementptr [16 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}

define void @pairs_of_a_flat_slice(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="4" %len, i64 %i) {
  ; check: define ...align 8 %p
  ; holds: <1> 4104
  ; fails: <1> 4100
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}

define void @three_floats(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="12" %len, i64 %i) {
  ; check: define ...align 4 %p
  %element = getelementptr [12 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}

define void @not_neighbours(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="16" %len, i64 %i) {
  ; check: define ...align 4 %p
  %element = getelementptr [16 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 8
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}

define void @load_and_store(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="16" %len, i64 %i) {
  ; check: define ...align 4 %p
  %element = getelementptr [16 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  store i32 0, ptr addrspace(1) %at
  ret void
}
