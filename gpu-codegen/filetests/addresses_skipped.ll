; passes: addresses narrow always-inline function(instsimplify,sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg)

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
