; passes: unroll_short_loops

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}, !{!"warploom.kept_rolled"}}

define void @at_most_seven(ptr %p, i64 %len, i1 %c) {
  ; check: icmp ult i32 ..., 7
  ; check: br i1 ...label %loop, ...!llvm.loop
  ; check: unreachable
  ; not: trap
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; With a limit of zero the counter would wrap, which is undefined.
define void @until_equal(ptr %p, i64 %len, i1 %c) {
  ; check: icmp ult i32 ..., 7
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @counter_may_wrap(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; With a limit of zero it runs until the other exit is taken.
define void @another_exit(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  br i1 %c, label %done, label %latch
latch:
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @another_clause(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %end
  %both = and i1 %again, %c
  br i1 %both, label %loop, label %done
done:
  ret void
}

define void @may_not_return(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  call void %p()
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @too_many_trips(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 63
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @constant_trip_count(ptr %p, i64 %len, i1 %c) {
  ; not: !llvm.loop
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, 7
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @not_local(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @other_index(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %len
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @warp_operation(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @kept_rolled(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @not_innermost(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @cold(ptr %p, i64 %len, i1 %c) {
  ; not: icmp ult i32
entry:
  %array = alloca [64 x i32]
  %end = and i64 %len, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  unreachable
}
