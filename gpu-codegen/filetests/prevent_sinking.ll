; passes: prevent_sinking

define void @long_sum(ptr addrspace(1) %p) {
  ; check: asm sideeffect "", "r"(float %s3)
  ; check: later:
  ; count 1: asm
  %x0 = load float, ptr addrspace(1) %p
  %x1 = load float, ptr addrspace(1) %p
  %x2 = load float, ptr addrspace(1) %p
  %x3 = load float, ptr addrspace(1) %p
  %s1 = fadd float %x0, %x1
  %s2 = fadd float %s1, %x2
  %s3 = fadd float %s2, %x3
  br label %later
later:
  store float %s3, ptr addrspace(1) %p
  ret void
}

define void @short_sum(ptr addrspace(1) %p) {
  ; not: asm
  %x0 = load float, ptr addrspace(1) %p
  %x1 = load float, ptr addrspace(1) %p
  %x2 = load float, ptr addrspace(1) %p
  %s1 = fadd float %x0, %x1
  %s2 = fadd float %s1, %x2
  br label %later
later:
  store float %s2, ptr addrspace(1) %p
  ret void
}

define void @used_in_place(ptr addrspace(1) %p) {
  ; not: asm
  %x0 = load float, ptr addrspace(1) %p
  %x1 = load float, ptr addrspace(1) %p
  %x2 = load float, ptr addrspace(1) %p
  %x3 = load float, ptr addrspace(1) %p
  %s1 = fadd float %x0, %x1
  %s2 = fadd float %s1, %x2
  %s3 = fadd float %s2, %x3
  store float %s3, ptr addrspace(1) %p
  ret void
}
