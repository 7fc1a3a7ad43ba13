; passes: remove_load_freeze

define i32 @global(ptr addrspace(1) %p) {
  ; not: freeze
  %x = load i32, ptr addrspace(1) %p
  %frozen = freeze i32 %x
  ret i32 %frozen
}

define i32 @shared(ptr addrspace(3) %p) {
  ; not: freeze
  %x = load i32, ptr addrspace(3) %p
  %frozen = freeze i32 %x
  ret i32 %frozen
}

define i32 @perhaps_local(ptr %p) {
  ; check: freeze
  %x = load i32, ptr %p
  %frozen = freeze i32 %x
  ret i32 %frozen
}

define i32 @no_load(i32 %x) {
  ; check: freeze
  %r = freeze i32 %x
  ret i32 %r
}
