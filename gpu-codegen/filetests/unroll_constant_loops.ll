; passes: unroll_constant_loops

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}

define void @halves_a_stride(ptr %p) {
  ; check: icmp ult i32 ..., 5
  ; check: br i1 ...label %loop, ...!llvm.loop
  ; check: "trap;"
entry:
  br label %loop
loop:
  %stride = phi i32 [ 16, %entry ], [ %next, %loop ]
  store volatile i32 %stride, ptr %p
  %next = lshr i32 %stride, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @unknown_start(ptr %p, i32 %start) {
  ; not: !llvm.loop
entry:
  br label %loop
loop:
  %stride = phi i32 [ %start, %entry ], [ %next, %loop ]
  store volatile i32 %stride, ptr %p
  %next = lshr i32 %stride, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @never_ends(ptr %p) {
  ; not: !llvm.loop
entry:
  br label %loop
loop:
  %stride = phi i32 [ 16, %entry ], [ %next, %loop ]
  store volatile i32 %stride, ptr %p
  %next = xor i32 %stride, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @step_is_poison(ptr %p) {
  ; not: !llvm.loop
entry:
  br label %loop
loop:
  %stride = phi i32 [ 16, %entry ], [ %next, %loop ]
  store volatile i32 %stride, ptr %p
  %next = lshr i32 %stride, 32
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @kept_rolled(ptr %p) {
  ; not: trap
  ; count 1: phi
entry:
  br label %loop
loop:
  %stride = phi i32 [ 16, %entry ], [ %next, %loop ]
  store volatile i32 %stride, ptr %p
  %next = lshr i32 %stride, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @frees_an_array() {
  ; check: br i1 %again, ...!llvm.loop
  ; not: trap
entry:
  %array = alloca [300 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 8
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @too_many_trips() {
  ; not: !llvm.loop
entry:
  %array = alloca [300 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 257
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @not_a_local(ptr %p) {
  ; not: !llvm.loop
entry:
  %array = alloca [300 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 8
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @index_stays_unknown(i64 %j) {
  ; not: !llvm.loop
entry:
  %array = alloca [300 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %j
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 8
  br i1 %again, label %loop, label %done
done:
  ret void
}
