; passes: null_checks

define i1 @element(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: ret i1 false
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr inbounds i32, ptr %generic, i64 %i
  %test = icmp eq ptr %q, null
  ret i1 %test
}

define i1 @is_some(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: ret i1 true
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr inbounds i32, ptr %generic, i64 %i
  %test = icmp ne ptr %q, null
  ret i1 %test
}

define i1 @wrapping_offset(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: ret i1 %test
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr i32, ptr %generic, i64 %i
  %test = icmp eq ptr %q, null
  ret i1 %test
}

define i1 @option(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: select i1 %c, i1 false, i1 true
  ; not: icmp
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = select i1 %c, ptr %generic, ptr null
  %test = icmp eq ptr %q, null
  ret i1 %test
}

define i1 @unknown(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: ret i1 %test
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr inbounds i32, ptr %other, i64 %i
  %test = icmp eq ptr %q, null
  ret i1 %test
}

define i1 @option_by_phi(ptr addrspace(1) %p, i8 %tag) {
  ; check: phi i1 [ true, %entry ], [ true, %entry ], [ false, %some ]
  ; not: icmp
entry:
  switch i8 %tag, label %some [ i8 0, label %done  i8 1, label %done ]
some:
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  br label %done
done:
  %q = phi ptr [ null, %entry ], [ null, %entry ], [ %generic, %some ]
  %test = icmp eq ptr %q, null
  ret i1 %test
}

define i1 @one_arm_is_unknown(ptr addrspace(1) %p, ptr %other, i64 %i, i1 %c) {
  ; check: ret i1 %test
  %q = select i1 %c, ptr %other, ptr null
  %test = icmp eq ptr %q, null
  ret i1 %test
}

; It is not known to stay in bounds.
define void @warploom.entry() {
  ; check: ret
  ret void
}
