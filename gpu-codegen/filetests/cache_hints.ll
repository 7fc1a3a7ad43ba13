; passes: cache_hints

define void @warploom.entry(ptr addrspace(1) noalias readonly %input, ptr addrspace(1) %slots, i1 %c) {
  ; check: "ld.global.cs.nc.b32 $0, [$1];"
  ; check: "ld.global.cg.b32 $0, [$1];"
  ; check: "ld.global.cs.b32 $0, [$1];"
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ %input, %entry ], [ %next, %loop ]
  %read_only = load float, ptr addrspace(1) %at, align 4, !nontemporal !1
  %past_l1 = load float, ptr addrspace(1) %at, align 4, !nontemporal !2
  %either = select i1 %c, ptr addrspace(1) %at, ptr addrspace(1) %slots
  %writable = load float, ptr addrspace(1) %either, align 4, !nontemporal !1
  %next = getelementptr i8, ptr addrspace(1) %at, i64 4
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @shapes(ptr addrspace(1) %p) {
  ; check: "ld.global.ca.u8 $0, [$1];", "=r,l,~{memory}"
  ; check: "st.global.cs.u8 [$0], $1;", "l,r,~{memory}"
  ; check: "ld.global.cv.b64 $0, [$1];", "=l,l,~{memory}"
  ; check: "st.global.wt.b64 [$0], $1;"
  ; check: "ld.global.cg.v4.b32 {$0, $1, $2, $3}, [$4];"
  ; check: "st.global.cg.v4.b32 [$0], {$1, $2, $3, $4};"
  ; count 6: asm sideeffect
  %byte = load i8, ptr addrspace(1) %p, align 1, !nontemporal !0
  store i8 %byte, ptr addrspace(1) %p, align 1, !nontemporal !1
  %double = load double, ptr addrspace(1) %p, align 8, !nontemporal !3
  store double %double, ptr addrspace(1) %p, align 8, !nontemporal !3
  %wide = load <2 x double>, ptr addrspace(1) %p, align 16, !nontemporal !2
  store <2 x double> %wide, ptr addrspace(1) %p, align 16, !nontemporal !2
  ret void
}

define void @left_plain(ptr addrspace(1) %global, ptr %generic, ptr addrspace(3) %shared, ptr addrspace(5) %local) {
  ; not: asm
  ; not: nontemporal
  ; count 7: = load
  %a = load i32, ptr %generic, align 4, !nontemporal !1
  %b = load i32, ptr addrspace(3) %shared, align 4, !nontemporal !1
  %c = load i32, ptr addrspace(5) %local, align 4, !nontemporal !1
  %misaligned = load <4 x i32>, ptr addrspace(1) %global, align 8, !nontemporal !1
  %odd = load i24, ptr addrspace(1) %global, align 4, !nontemporal !1
  %volatile = load volatile i32, ptr addrspace(1) %global, align 4, !nontemporal !1
  %unhinted = load i32, ptr addrspace(1) %global, align 4
  store i32 %a, ptr %generic, align 4, !nontemporal !1
  ret void
}

define void @prefetches(ptr addrspace(1) %global, ptr %generic) {
  ; check: "prefetch.global.L1 [$0];"
  ; check: "prefetch.global.L2 [$0];"
  ; count 2: call
  call void @llvm.prefetch.p1(ptr addrspace(1) %global, i32 0, i32 3, i32 1)
  call void @llvm.prefetch.p1(ptr addrspace(1) %global, i32 0, i32 2, i32 1)
  call void @llvm.prefetch.p0(ptr %generic, i32 0, i32 3, i32 1)
  ret void
}

!0 = !{i32 0}
!1 = !{i32 1}
!2 = !{i32 2}
!3 = !{i32 3}
