; passes: simulator_notes

define void @one_way(ptr addrspace(1) %p) {
  ; check: // sim: acquire
  ; check: fence syncscope("device") acq_rel
  ; check: // sim: release
  ; check: fence syncscope("device") acq_rel
  fence syncscope("device acquire") acq_rel
  store i32 1, ptr addrspace(1) %p
  fence syncscope("device release") acq_rel
  ret void
}

define void @neighbours_merge() {
  ; not: // sim:
  ; count 1: fence
  fence syncscope("device acquire") acq_rel
  fence syncscope("device release") acq_rel
  ret void
}
