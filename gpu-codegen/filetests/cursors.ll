; passes: addresses function(instsimplify,dce)

declare void @llvm.nvvm.barrier.cta.sync.all(i32)

define void @down_a_column(ptr addrspace(1) %p, i64 %start, i64 %width) {
  ; check: mul i64 %start, %width
  ; check: phi ptr
  ; check: store
  ; check: mul i64 %width, 4
  ; not: %at
entry:
  br label %loop
loop:
  %k = phi i64 [ %start, %entry ], [ %next, %loop ]
  %i = mul i64 %k, %width
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counter_of_32_bits(ptr addrspace(1) %p, i32 %start) {
  ; check: zext i32 %start
  ; check: phi ptr
  ; check: getelementptr i8, ..., i64 4
entry:
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %loop ]
  %i = zext i32 %k to i64
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add nuw i32 %k, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counter_may_wrap(ptr addrspace(1) %p, i32 %start) {
  ; check: store i32 1, ptr addrspace(1) %at
entry:
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %loop ]
  %i = zext i32 %k to i64
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add i32 %k, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @product_may_wrap(ptr addrspace(1) %p, i32 %start, i32 %width) {
  ; check: store i32 1, ptr addrspace(1) %at
entry:
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %loop ]
  %low = mul i32 %k, %width
  %i = zext i32 %low to i64
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add nuw i32 %k, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @uneven(ptr addrspace(1) %p, i64 %start) {
  ; check: store i32 1, ptr addrspace(1) %at
entry:
  br label %loop
loop:
  %k = phi i64 [ %start, %entry ], [ %next, %loop ]
  %i = mul i64 %k, %k
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @barrier(ptr addrspace(1) %p, i64 %start, i64 %width) {
  ; check: store i32 1, ptr addrspace(1) %at
entry:
  br label %loop
loop:
  %k = phi i64 [ %start, %entry ], [ %next, %loop ]
  %i = mul i64 %k, %width
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @remainder(ptr addrspace(1) %p, i64 %start, i64 %width) {
  ; check: store i32 1, ptr addrspace(1) %at
entry:
  br label %loop
loop:
  %k = phi i64 [ %start, %entry ], [ %next, %loop ]
  %i = mul i64 %k, %width
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
