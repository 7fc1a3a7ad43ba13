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

define void @shared_counter(ptr addrspace(1) %p, i32 %start, i64 %row, i1 %c) {
  ; count 1: phi ptr
  ; not: %at2
entry:
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %second ]
  %wide = zext i32 %k to i64
  br i1 %c, label %first, label %second
first:
  %i = add i64 %row, %wide
  %at1 = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  %seen = load i32, ptr addrspace(1) %at2
  %next = add nuw i32 %k, 1
  %more = icmp ne i32 %seen, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Only the first access, which may be skipped, shows that the counter has not wrapped.
define void @counter_may_be_poison(ptr addrspace(1) %p, i32 %start, i64 %row, i1 %c) {
  ; check: phi ptr
  ; check: load i32, ptr addrspace(1) %at2
entry:
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %second ]
  %wide = zext i32 %k to i64
  br i1 %c, label %first, label %second
first:
  %i = add i64 %row, %wide
  %at1 = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %row
  %seen = load i32, ptr addrspace(1) %at2
  %next = add nuw i32 %k, 1
  %more = icmp ne i32 %seen, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nor does the second show that `%row` is not poison, so it gets its own pointer induction variable.
define void @row_may_be_poison(ptr addrspace(1) %p, i32 %start, i64 %width, i1 %c) {
  ; count 2: phi ptr
entry:
  %row = sub nuw i64 %width, 8
  br label %loop
loop:
  %k = phi i32 [ %start, %entry ], [ %next, %second ]
  %wide = zext i32 %k to i64
  br i1 %c, label %first, label %second
first:
  %i = add i64 %row, %wide
  %at1 = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  %seen = load i32, ptr addrspace(1) %at2
  %next = add nuw i32 %k, 1
  %more = icmp ne i32 %seen, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
