; passes: note_offsets null_checks

define i1 @warploom.entry(ptr addrspace(1) %p, i64 %i) {
  ; check: ret i1 %test
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr i32, ptr %generic, i64 %i
  %test = icmp eq ptr %q, null
  ret i1 %test
}
