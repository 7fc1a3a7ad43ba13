; passes: full_chunks

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}, !{!"warploom.kept_rolled"}}

define i64 @from_zero(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; check: icmp eq i64 %end, 4
  ; check: freeze
  ; count 1: icmp ult i64 ..., 4
  ; count 1: icmp ult i64 ..., %end
  ; count 2: store
  ; check: done:
  ; check: phi i64
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @from_an_offset(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; check: icmp eq i64 %end, %full
  ; count 1: icmp ult i64 ..., %full
  ; count 2: store
entry:
  %full = add nuw i64 %start, 4
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 %full)
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @two_edges_to_the_exit(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 2: switch
  ; count 2: store
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  store i64 %i, ptr %p
  switch i64 %start, label %latch [ i64 1, label %done i64 2, label %done ]
latch:
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  %last = phi i64 [ %i, %loop ], [ %i, %loop ], [ %next, %latch ]
  ret i64 %last
}

define i64 @end_may_wrap(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %full = add i64 %start, 4
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 %full)
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @maximum(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umax.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @no_constant_size(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 %start)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @one_trip(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 1)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @too_large(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 400)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @step_is_zero(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 0
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @length_from_memory(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %length = load i64, ptr %p
  %end = call i64 @llvm.umin.i64(i64 %length, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @warp_operation(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @kept_rolled(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret i64 %next
}

define i64 @not_innermost(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  store i64 %i, ptr %p
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i64 @cold(ptr %p, i64 %rest, i64 %start, i1 %c) {
  ; count 1: store
  ; not: freeze
entry:
  %end = call i64 @llvm.umin.i64(i64 %rest, i64 4)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  unreachable
}
