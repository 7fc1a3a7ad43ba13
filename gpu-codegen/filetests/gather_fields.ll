; passes: gather_fields

define void @neighbour(ptr addrspace(1) noalias readonly align 8 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: getelementptr inbounds i8, ptr addrspace(1) %element, i64 4
  ; check: load i32
  ; check: %key = load
  ; count 2: load
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %key = load i32, ptr addrspace(1) %element, align 4
  %found = icmp eq i32 %key, 7
  br i1 %found, label %hit, label %miss
hit:
  %field = getelementptr i8, ptr addrspace(1) %element, i64 4
  %value = load i32, ptr addrspace(1) %field, align 4
  ret void
miss:
  ret void
}

define void @may_be_written(ptr addrspace(1) align 8 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: hit:
  ; check: %value = load
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %key = load i32, ptr addrspace(1) %element, align 4
  %found = icmp eq i32 %key, 7
  br i1 %found, label %hit, label %miss
hit:
  %field = getelementptr i8, ptr addrspace(1) %element, i64 4
  %value = load i32, ptr addrspace(1) %field, align 4
  ret void
miss:
  ret void
}

define void @next_element(ptr addrspace(1) noalias readonly align 16 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: hit:
  ; check: %value = load
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %key = load i32, ptr addrspace(1) %element, align 4
  %found = icmp eq i32 %key, 7
  br i1 %found, label %hit, label %miss
hit:
  %field = getelementptr i8, ptr addrspace(1) %element, i64 8
  %value = load i32, ptr addrspace(1) %field, align 4
  ret void
miss:
  ret void
}

define void @not_aligned_for_both(ptr addrspace(1) noalias readonly align 4 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: hit:
  ; check: %value = load
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %key = load i32, ptr addrspace(1) %element, align 4
  %found = icmp eq i32 %key, 7
  br i1 %found, label %hit, label %miss
hit:
  %field = getelementptr i8, ptr addrspace(1) %element, i64 4
  %value = load i32, ptr addrspace(1) %field, align 4
  ret void
miss:
  ret void
}

define void @not_a_whole_element(ptr addrspace(1) noalias readonly align 8 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: hit:
  ; check: %value = load
  %element = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %key = load i32, ptr addrspace(1) %element, align 4
  %found = icmp eq i32 %key, 7
  br i1 %found, label %hit, label %miss
hit:
  %field = getelementptr i8, ptr addrspace(1) %element, i64 4
  %value = load i32, ptr addrspace(1) %field, align 4
  ret void
miss:
  ret void
}

; Only the branch shows that the element is aligned to 16.
define void @aligned_under_the_branch(ptr addrspace(1) noalias readonly align 16 %p, i64 "warploom-element-size"="8" %len, i64 %i) {
  ; check: load i32, ...align 8
  ; check: %second = load
  %element = getelementptr [8 x i8], ptr addrspace(1) %p, i64 %i
  %field = getelementptr i8, ptr addrspace(1) %element, i64 4
  %second = load i32, ptr addrspace(1) %field, align 4
  %is_odd = trunc i64 %i to i1
  br i1 %is_odd, label %odd, label %even
even:
  %first = load i32, ptr addrspace(1) %element, align 16
  ret void
odd:
  ret void
}
