; passes: slots

declare void @_ZN10gpu_device6marker4load17h0000000000000000E(ptr, ptr, i64, i64)
declare void @_ZN10gpu_device6marker11hinted_load17h0000000000000000E(ptr, ptr, i64, i64, i32)
declare void @_ZN10gpu_device6marker12hinted_store17h0000000000000000E(ptr, ptr, i64, i64, i32)
declare void @_ZN10gpu_device6marker8prefetch17h0000000000000000E(ptr, i1)

define void @plain(ptr %slot, ptr %private) {
  ; check: freeze i32
  ; not: nontemporal
  call void @_ZN10gpu_device6marker4load17h0000000000000000E(ptr %slot, ptr %private, i64 4, i64 4)
  ret void
}

; Only the accesses to the slot get the hint, and the loads are still frozen.
define void @hinted(ptr %slot, ptr %private) {
  ; count 2: load <4 x i32>, ..., align 16, !nontemporal
  ; count 2: freeze <4 x i32>
  ; count 3: store i16 ..., align 2, !nontemporal
  ; count 3: freeze i16
  ; count 5: nontemporal
  call void @_ZN10gpu_device6marker11hinted_load17h0000000000000000E(ptr %slot, ptr %private, i64 32, i64 32, i32 1)
  call void @_ZN10gpu_device6marker12hinted_store17h0000000000000000E(ptr %private, ptr %slot, i64 6, i64 2, i32 2)
  ret void
}

define void @prefetch(ptr %p) {
  ; check: @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
  ; check: @llvm.prefetch.p0(ptr %p, i32 0, i32 2, i32 1)
  call void @_ZN10gpu_device6marker8prefetch17h0000000000000000E(ptr %p, i1 true)
  call void @_ZN10gpu_device6marker8prefetch17h0000000000000000E(ptr %p, i1 false)
  ret void
}
