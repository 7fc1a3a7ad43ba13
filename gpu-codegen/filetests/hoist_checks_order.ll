; passes: hoist_checks function(adce)

declare void @warploom.panic(i32, i64) noreturn nounwind cold
declare i64 @llvm.umax.i64(i64, i64)

define void @from_zero(i64 "warploom-range"="0 1000" %len) {
  ; not: br i1 %c
  ; check: trap;
  ; not: icmp ne
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp ne i64 %i, %len
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @fails_on_equality(i64 "warploom-range"="0 1000" %len) {
  ; not: br i1 %c
  ; check: trap;
  ; not: icmp eq
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp eq i64 %len, %i
  br i1 %c, label %fail, label %latch
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @up_to_a_maximum_with_its_start(i64 "warploom-range"="0 1000" %len, i64 "warploom-range"="0 1000" %start) {
  ; not: br i1 %c
  ; check: trap;
entry:
  %limit = call i64 @llvm.umax.i64(i64 %len, i64 %start)
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %latch ]
  %c = icmp ne i64 %i, %limit
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @up_to_another_maximum(i64 "warploom-range"="0 1000" %len, i64 "warploom-range"="0 1000" %start) {
  ; check: br i1 %c
  ; not: trap;
entry:
  %limit = call i64 @llvm.umax.i64(i64 %len, i64 5)
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %latch ]
  %c = icmp ne i64 %i, %limit
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @may_start_beyond(i64 "warploom-range"="0 1000" %len) {
  ; check: br i1 %c
  ; not: trap;
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %latch ]
  %c = icmp ne i64 %i, %len
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @may_step_over(i64 "warploom-range"="0 1000" %len) {
  ; check: br i1 %c
  ; not: trap;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp ne i64 %i, %len
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 2
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @passes_on_equality(i64 "warploom-range"="0 1000" %len) {
  ; check: br i1 %c
  ; not: trap;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp eq i64 %i, %len
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}

; With an even length the counter passes it untested, and no later iteration panics.
define void @may_skip_the_test(i64 "warploom-range"="0 1000" %len) {
  ; check: br i1 %c
  ; not: trap;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %test, label %latch
test:
  %c = icmp ne i64 %i, %len
  br i1 %c, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2000
  br i1 %again, label %loop, label %done
done:
  ret void
}
