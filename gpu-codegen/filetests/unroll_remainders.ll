; passes: unroll_remainders

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2, !{!"warploom.kept_rolled"}}
!2 = !{!"llvm.loop.unroll.disable"}

define void @remainder(i32 %n) {
  ; check: icmp ult i32 ..., 3
  ; check: br i1 ...label %loop, ...!llvm.loop
  ; check: unreachable
  ; not: trap
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @of_eight(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 7
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @starts_later(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @not_from_the_unroller(i32 %n) {
  ; not: unreachable
entry:
  %left = and i32 %n, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

define void @differs_in_a_warp() {
  ; not: unreachable
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define i32 @repeats_last_iteration(ptr %p) {
  ; check: select i1 %again, i32 %next, i32 %i
  ; check: select i1 %again, i32 %more, i32 %sum
  ; check: icmp ne i32 ..., 3
  ; check: %total = ...[ %more, %loop ]
  ; not: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @repeats_with_exit_on_true(ptr %p) {
  ; check: xor i1 %again, true
  ; check: select i1 ..., i32 %next, i32 %i
  ; check: icmp eq i32 ..., 3
  ; check: label %done, label %loop
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  %next = add i32 %i, 1
  %again = icmp eq i32 %next, %left
  br i1 %again, label %done, label %loop, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @stores(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  store i32 %more, ptr %at
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @volatile_load(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load volatile i32, ptr %at
  %more = add i32 %sum, %item
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @atomic_load(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load atomic i32, ptr %at monotonic, align 4
  %more = add i32 %sum, %item
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @warp_operation(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}

define i32 @two_blocks(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %more, %latch ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %latch ]
  ret i32 %total
}

define i32 @too_long(ptr %p) {
  ; not: select
  ; check: br i1 %again
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %tid, 3
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  %x0 = add i32 %item, 0
  %x1 = add i32 %item, 1
  %x2 = add i32 %item, 2
  %x3 = add i32 %item, 3
  %x4 = add i32 %item, 4
  %x5 = add i32 %item, 5
  %x6 = add i32 %item, 6
  %x7 = add i32 %item, 7
  %x8 = add i32 %item, 8
  %x9 = add i32 %item, 9
  %x10 = add i32 %item, 10
  %x11 = add i32 %item, 11
  %x12 = add i32 %item, 12
  %x13 = add i32 %item, 13
  %x14 = add i32 %item, 14
  %x15 = add i32 %item, 15
  %x16 = add i32 %item, 16
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %left
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %total
}
