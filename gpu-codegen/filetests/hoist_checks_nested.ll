; passes: hoist_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @nested(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: umul.with.overflow
  ; check: br i1 true, label %pass1
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %loop ], [ %j1, %pass1 ]
  %ok1 = icmp ult i64 %j, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %j)
  unreachable
pass1:
  %j1 = add i64 %j, 1
  %more = icmp ne i64 %j1, %n
  br i1 %more, label %inner, label %after
after:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
