; passes: note_offsets function(instcombine<no-verify-fixpoint>) null_checks

; Every offset in the source has `inbounds`, though LLVM may drop it.
define i1 @warploom.entry(ptr addrspace(1) %p, i64 %row, i64 %x) {
  ; check: ret i1 false
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %i = add i64 %row, %x
  %q = getelementptr inbounds i32, ptr %generic, i64 %i
  %test = icmp eq ptr %q, null
  ret i1 %test
}
