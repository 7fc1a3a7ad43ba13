; passes: hoist_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @fixed_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, i1 %wanted) {
  ; check: umul.with.overflow
  ; check: select i1 %wanted
  ; check: br i1 true, label %pass1
  ; check: trap;
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; A slow path that finds no panic lets the loop run.
define void @changing_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: umul.with.overflow
  ; check: br i1 true, label %pass1
  ; check: br label %entry
  ; not: trap;
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %wanted = icmp ne i64 %k, 9
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Another thread may set the flag between a slow path that skipped the check and the loop that has none.
define void @racy_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %flag = load i64, ptr addrspace(1) %p
  %frozen = freeze i64 %flag
  %wanted = icmp ne i64 %frozen, %k
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; One copy may fuse and the other not, and so take the other branch.
define void @fused_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, float %x) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %y = uitofp i64 %k to float
  %product = fmul contract float %x, %y
  %sum = fadd contract float %product, -1.0
  %wanted = fcmp ogt float %sum, 0.0
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
