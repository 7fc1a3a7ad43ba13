; passes: nest_loops

declare void @synchronises() convergent

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}

define void @runs(ptr %p, i64 %n) {
  ; check: phi i64 [ 0, %entry ], [ %i.next, %latch ]
  ; check: phi i64 [ %n, %entry ], [ %end.next, %latch ]
  ; check: %i = phi i64 [ %step,
  ; check: %end = phi i64 [ %end,
  ; count 1: %i.next = phi i64 [ 0, %refill ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @two_edges_from_the_body(ptr %p, i64 %n) {
  ; check: phi i64 [ 0, %entry ], [ %i.next, %latch ]
  ; check: phi i64 [ %n, %entry ], [ %end.next, %latch ]
  ; check: %i = phi i64 [ %step,
  ; check: %end = phi i64 [ %end,
  ; count 1: %i.next = phi i64 [ 0, %refill ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  switch i64 %n, label %latch [ i64 1, label %latch ]
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @hint_goes_to_the_inner_loop(ptr %p, i64 %n) {
  ; check: refill:
  ; check: br label %loop, !llvm.loop
  ; check: latch:
  ; count 1: !llvm.loop
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop, !llvm.loop !0
done:
  ret void
}

define void @end_changes(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %n, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @unknown_step(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, %n
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @every_path_steps(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %skip = add i64 %i, 2
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ %skip, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %end, %refill ]
  br label %loop
done:
  ret void
}

define void @work_in_the_latch(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  store i64 0, ptr %p
  br label %loop
done:
  ret void
}

define void @header_exits(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %done
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  %odd = trunc i64 %i to i1
  br i1 %odd, label %latch, label %refill
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @warp_operation(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @convergent_call(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  call void @synchronises()
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @convergent_intrinsic(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  %mask = call i32 @llvm.nvvm.activemask()
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  ret void
}

define void @cold(ptr %p, i64 %n) {
  ; check: %i = phi ...[ 0, %entry ], [ %i.next, %latch ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %end = phi i64 [ %n, %entry ], [ %end.next, %latch ]
  %within = icmp ult i64 %i, %end
  br i1 %within, label %body, label %refill
body:
  store i64 %i, ptr %p
  %step = add i64 %i, 1
  br label %latch
refill:
  %length = load i64, ptr %p
  %is_last = icmp eq i64 %length, 0
  br i1 %is_last, label %done, label %latch
latch:
  %i.next = phi i64 [ %step, %body ], [ 0, %refill ]
  %end.next = phi i64 [ %end, %body ], [ %length, %refill ]
  br label %loop
done:
  unreachable
}
