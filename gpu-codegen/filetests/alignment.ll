; passes: alignment

define i64 @buffer(ptr addrspace(1) %p) {
  ; check: getelementptr i8, ptr addrspace(1) %p, i64 32
  ; check: ptrtoint ptr addrspace(1)
  ; not: and i64 %address
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr inbounds i8, ptr %generic, i64 32
  %address = ptrtoint ptr %q to i64
  %low = and i64 %address, 15
  ret i64 %low
}

define i64 @beyond_a_page(ptr addrspace(1) %p) {
  ; check: and i64 %address
  %generic = addrspacecast ptr addrspace(1) %p to ptr
  %q = getelementptr inbounds i8, ptr %generic, i64 32
  %address = ptrtoint ptr %q to i64
  %low = and i64 %address, 8191
  ret i64 %low
}

define i64 @unknown_space(ptr %q) {
  ; check: and i64 %address
  %address = ptrtoint ptr %q to i64
  %low = and i64 %address, 15
  ret i64 %low
}

@barriers = external addrspace(3) global [0 x i8], align 16

define i32 @constant_in_its_window() {
  ; check: getelementptr (i8, ptr addrspace(3) @barriers, i64 8)
  %low = and i32 ptrtoint (ptr addrspace(3) addrspacecast (ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @barriers to ptr), i64 8) to ptr addrspace(3)) to i32), 7
  ret i32 %low
}
