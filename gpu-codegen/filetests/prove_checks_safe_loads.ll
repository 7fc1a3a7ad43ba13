; passes: prove_checks
; parameters: 8 8 8 8

define void @after_a_check(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %k = load ...in_bounds
  ; count 1: in_bounds
  ; holds: <1> 0 8 0 7
  ; fails: <1> 0 8 0 8
  ; fails: <1> 0 0 0 0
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

define void @two_elements(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %k = load ...in_bounds
  ; count 1: in_bounds
  ; holds: <1> 0 8 0 6
  ; fails: <1> 0 8 0 7
  ; fails: <1> 0 8 0 -1
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i128, ptr addrspace(1) %k.at, align 8
  ret void
panic:
  unreachable
}

define void @field_of_a_row(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %k = load ...in_bounds
  ; count 1: in_bounds
  ; holds: <1> 0 9 0 2
  ; fails: <1> 0 8 0 2
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %row = getelementptr [24 x i8], ptr addrspace(1) %x, i64 %i
  %k.at = getelementptr i8, ptr addrspace(1) %row, i64 16
  %k = load i64, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}

define void @in_the_next_iteration(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %k = load ...in_bounds
  ; count 1: in_bounds
  ; holds: <1> 0 8 0 8
  ; fails: <1> 0 8 0 9
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %after, %next ]
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %at
  %k = load i64, ptr addrspace(1) %k.at
  %k.ok = icmp ult i64 %k, %len
  br i1 %k.ok, label %next, label %panic
next:
  %after = add i64 %at, 1
  %again = icmp ult i64 %after, %i
  br i1 %again, label %loop, label %done
done:
  ret void
panic:
  unreachable
}

define void @under_an_unrelated_condition(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; check: %k = load ...in_bounds
  ; count 1: in_bounds
  ; holds: <1> 0 8 0 8
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %c = icmp ult i64 %i, %n
  br i1 %c, label %then, label %join
then:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %k, ptr addrspace(1) null
  br label %join
join:
  ret void
panic:
  unreachable
}

; Where `%i` turns out to be zero, LLVM drops the condition, since the check implies it.
define void @under_a_condition_on_the_limit(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %n
  br i1 %j.ok, label %next, label %panic
next:
  %c = icmp ult i64 %i, %n
  br i1 %c, label %then, label %join
then:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %k, ptr addrspace(1) null
  br label %join
join:
  ret void
panic:
  unreachable
}

define void @before_the_check(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %i
  %k = load i64, ptr addrspace(1) %k.at
  store i64 %k, ptr addrspace(1) null
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  ret void
panic:
  unreachable
}

define void @index_from_the_data(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %low = and i64 %j, 1
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %low
  %k = load i64, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}

define void @writable(ptr addrspace(1) noalias %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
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

define void @volatile(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k = load volatile i64, ptr addrspace(1) %x
  ret void
panic:
  unreachable
}

define void @offset_in_bytes(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i8, ptr addrspace(1) %x, i64 %i
  %k = load i8, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}

define void @before_the_start(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 -1
  %k = load i64, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}

define void @check_feeds_a_phi(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %same = phi i64 [ %i, %entry ]
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %same
  %k = load i64, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}

; Once the proof has its other clause, the load could pass this check too.
define void @mixed_check_feeds_a_phi(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" %n, i64 %len, i64 %i) {
  ; not: in_bounds
entry:
  %j.at = getelementptr i64, ptr addrspace(1) %x, i64 0
  %j = load i64, ptr addrspace(1) %j.at
  %j.ok = icmp ult i64 %j, %len
  br i1 %j.ok, label %next, label %panic
next:
  %above = icmp ult i64 %j, %i
  %small = icmp ult i64 %i, %len
  %both = and i1 %above, %small
  br i1 %both, label %last, label %panic
last:
  %same = phi i64 [ %i, %next ]
  %before = add i64 %same, -1
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %before
  %k = load i64, ptr addrspace(1) %k.at
  ret void
panic:
  unreachable
}
