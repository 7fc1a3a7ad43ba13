; passes: addresses narrow_integers always-inline function(instsimplify,sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg)

; This is `if let Some(j) = i.checked_sub(back) { p[j] = 1 } p[i] = 2`.
define void @behind(ptr addrspace(1) %p, i64 "warploom-range"="0 1000" %i, i64 "warploom-range"="0 1000" %back) alwaysinline {
  ; count 2: store
  %j = sub nuw i64 %i, %back
  %fits = icmp uge i64 %i, %back
  br i1 %fits, label %first, label %second
first:
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @first_is_skipped(ptr addrspace(1) %p) {
  ; check: getelementptr ...%p, i64 4
  ; check: store i32 2
  ; count 1: getelementptr
  call void @behind(ptr addrspace(1) %p, i64 1, i64 3)
  ret void
}

; The second access shares the difference with the first, and the third must not inherit it.
define void @two_behind(ptr addrspace(1) %p, i64 "warploom-range"="0 1000" %i, i64 "warploom-range"="0 1000" %back) alwaysinline {
  ; count 3: store
  %j = sub nuw i64 %i, %back
  %fits = icmp uge i64 %i, %back
  br i1 %fits, label %first, label %between
first:
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 1, ptr addrspace(1) %at1
  br label %between
between:
  %is_far = icmp ugt i64 %i, %back
  br i1 %is_far, label %second, label %third
second:
  %k = add i64 %j, -1
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %k
  store i32 2, ptr addrspace(1) %at2
  br label %third
third:
  %at3 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 3, ptr addrspace(1) %at3
  ret void
}

define void @two_are_skipped(ptr addrspace(1) %p) {
  ; check: getelementptr ...%p, i64 4
  ; check: store i32 3
  ; count 1: getelementptr
  call void @two_behind(ptr addrspace(1) %p, i64 1, i64 3)
  ret void
}

; However many steps an address has, the difference is found in the innermost term of its index.
define void @far_behind(ptr addrspace(1) %p, i64 "warploom-range"="0 1000" %i, i64 "warploom-range"="0 1000" %back) alwaysinline {
  ; count 2: store
  %j0 = sub nuw i64 %i, %back
  %j1 = add i64 %j0, 1
  %j2 = add i64 %j1, 1
  %j3 = add i64 %j2, 1
  %j4 = add i64 %j3, 1
  %j5 = add i64 %j4, 1
  %j6 = add i64 %j5, 1
  %j7 = add i64 %j6, 1
  %j8 = add i64 %j7, 1
  %j9 = add i64 %j8, 1
  %j10 = add i64 %j9, 1
  %j11 = add i64 %j10, 1
  %fits = icmp uge i64 %i, %back
  br i1 %fits, label %first, label %second
first:
  %a = getelementptr i32, ptr addrspace(1) %p, i64 %j11
  %b = getelementptr i32, ptr addrspace(1) %a, i64 1
  %c = getelementptr i32, ptr addrspace(1) %b, i64 1
  %d = getelementptr i32, ptr addrspace(1) %c, i64 1
  %at1 = getelementptr i32, ptr addrspace(1) %d, i64 1
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @far_is_skipped(ptr addrspace(1) %p) {
  ; check: getelementptr ...%p, i64 4
  ; check: store i32 2
  ; count 1: getelementptr
  call void @far_behind(ptr addrspace(1) %p, i64 1, i64 30)
  ret void
}
