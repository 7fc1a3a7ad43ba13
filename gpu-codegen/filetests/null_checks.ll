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
  ; check: ret i1 %test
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
