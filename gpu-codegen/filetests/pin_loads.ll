; passes: pin_loads

define void @used_after_the_check(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %j.ok
  ; check: trunc i64 %k
  ; check: asm sideeffect ...nanosleep
  ; count 1: asm
  ; not: trunc i64 %j
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @float(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: bitcast float %k
  ; check: asm sideeffect
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k = load float, ptr addrspace(1) %x
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store float %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

; The other check reaches the panic without the load.
define void @shared_panic(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %i.ok, label %first, label %panic
  ; check: asm
  ; check: panic:
  ; check: phi i64 [ %i, %entry ], [ %j,
  ; count 1: asm
entry:
  %i.ok = icmp ult i64 %i, %n
  br i1 %i.ok, label %first, label %panic
first:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  %index = phi i64 [ %i, %entry ], [ %j, %first ]
  unreachable
}

define void @used_before_the_check(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: asm
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %k, ptr addrspace(1) null
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @check_of_an_argument(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: asm
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %j, ptr addrspace(1) null
  %i.ok = icmp ult i64 %i, %len
  br i1 %i.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @check_waits_for_no_load_here(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: asm
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  br label %later
later:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @shared_memory(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i, ptr addrspace(3) %s) {
  ; not: asm
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %k = load i64, ptr addrspace(3) %s
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}
