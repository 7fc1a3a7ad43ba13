; passes: overtake_checks

; The flags may be owed to the check.
define void @one_check(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %j = load
  ; check: add i64 %i, 1
  ; check: getelementptr i64
  ; check: = load ... align 4
  ; check: br i1 %j.ok
  ; count 2: = load
  ; not: !noundef
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %after = add nuw i64 %i, 1
  %k.at = getelementptr inbounds i64, ptr addrspace(1) %x, i64 %after
  %k = load i64, ptr addrspace(1) %k.at, align 4, !noundef !0, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @checks_of_moved_loads(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: = load
  ; check: = load
  ; check: = load
  ; check: = load
  ; check: br i1 %j.ok
  ; count 4: = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 1
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  %k.ok = icmp ult i64 %k, %len
  br i1 %k.ok, label %third, label %panic
third:
  %l.at = getelementptr i64, ptr addrspace(1) %x, i64 2
  %l = load i64, ptr addrspace(1) %l.at, !warploom.in_bounds !0
  %l.ok = icmp ult i64 %l, %len
  br i1 %l.ok, label %fourth, label %panic
fourth:
  %m.at = getelementptr i64, ptr addrspace(1) %x, i64 3
  %m = load i64, ptr addrspace(1) %m.at, !warploom.in_bounds !0
  store i64 %m, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @keeps_its_cache_hint(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: = load ...!nontemporal
  ; check: br i1 %j.ok
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !nontemporal !1, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @past_an_if(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i, i1 %c) {
  ; check: = load
  ; check: = load
  ; check: br i1 %j.ok
  ; count 2: = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  br i1 %c, label %then, label %join
then:
  store i64 %j, ptr addrspace(1) null
  br label %join
join:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @within_an_if(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i, i1 %c) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  br i1 %c, label %then, label %join
then:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  br label %join
join:
  ret void
panic:
  unreachable
}

define void @not_marked(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @check_of_an_argument(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %i.ok
  ; check: %k = load
entry:
  %i.ok = icmp ult i64 %i, %n
  br i1 %i.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @limit_from_the_data(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %i.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %i.ok = icmp ult i64 %i, %j
  br i1 %i.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @check_of_both(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %both
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  %i.ok = icmp ult i64 %i, %n
  %both = and i1 %j.ok, %i.ok
  br i1 %both, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @behind_a_barrier(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @behind_a_loop(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i, i1 %c) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @address_from_a_division(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %q = udiv i64 %i, %len
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %q
  %k = load i64, ptr addrspace(1) %k.at, !warploom.in_bounds !0
  store i64 %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

define void @too_many_words(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: br i1 %j.ok
  ; check: %k = load
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k = load <16 x i64>, ptr addrspace(1) %x, !warploom.in_bounds !0
  store <16 x i64> %k, ptr addrspace(1) null
  ret void
panic:
  unreachable
}

!0 = !{}
!1 = !{i32 1}
