; passes: hoist_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold
declare void @llvm.nvvm.barrier.cta.sync.all(i32)

; The slow path needs no store to find the panic.
define void @counted(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: umul.with.overflow
  ; check: br i1 true, label %pass1
  ; check: trap;
  ; count 1: store
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  store i64 %k, ptr addrspace(1) %p
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @barrier(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: umul.with.overflow
  ; check: br i1 true, label %pass1
  ; count 1: call ...barrier
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Other threads may be waiting for what the earlier iterations do.
define void @atomic(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @square(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %i = mul i64 %k, %k
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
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

; With no bound on the limit, an index could wrap from one in-bounds value to another.
define void @any_limit(i64 %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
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

define void @early_exit(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  %stop = load i1, ptr addrspace(1) %p
  br i1 %stop, label %done, label %on
on:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The counter may wrap, or its step may be zero.
define void @any_step(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, i64 %step) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, %step
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @gather(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %i = load i64, ptr addrspace(1) %p
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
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

; The step is nonzero only once the check has passed, so a guard may not divide by it.
define void @step_that_may_wrap_to_zero(ptr addrspace(1) %p, i64 %gap, i64 "warploom-range"="0 1099511627776" %len) {
  ; not: udiv
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %gap, %len
  br i1 %ok, label %latch, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %gap)
  unreachable
latch:
  store i64 %k, ptr addrspace(1) %p
  %wanted = add nuw i64 %gap, 1
  %step = call i64 @llvm.umin.i64(i64 %wanted, i64 100)
  %next = add i64 %k, %step
  %again = icmp ult i64 %next, %len
  br i1 %again, label %loop, label %done
done:
  ret void
}
