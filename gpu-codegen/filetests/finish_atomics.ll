; passes: finish_atomics

declare void @work()

define void @unused(ptr addrspace(1) %p, ptr %q) {
  ; check: red.relaxed.gpu.global.add.u32 ...i32 -1)
  ; check: red.relaxed.cta.max.s64
  ; check: red.relaxed.sys.global.add.f32
  ; not: atom
  fence syncscope("device") acq_rel
  %a = atomicrmw sub ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  %b = atomicrmw max ptr %q, i64 1 syncscope("block") monotonic
  %c = atomicrmw fadd ptr addrspace(1) %p, float 1.0 monotonic
  ret void
}

define i32 @no_such_instruction(ptr addrspace(1) %p, ptr addrspace(3) %shared) {
  ; not: red.
  %used = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  %swap = atomicrmw xchg ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  %nand = atomicrmw nand ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  %byte = atomicrmw add ptr addrspace(1) %p, i8 1 syncscope("device") monotonic
  %in_shared = atomicrmw add ptr addrspace(3) %shared, i32 1 syncscope("device") monotonic
  ret i32 %used
}

define void @acquires(ptr addrspace(1) %p) {
  ; not: red.
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  fence syncscope("device") acq_rel
  ret void
}

define void @fence_in_the_next_iteration(ptr addrspace(1) %p, i1 %c) {
  ; not: red.
entry:
  br label %loop
loop:
  call void asm sideeffect "fence.acq_rel.gpu;", ""()
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @callee_may_fence(ptr addrspace(1) %p) {
  ; not: red.
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  br label %next
next:
  call void @work()
  ret void
}
