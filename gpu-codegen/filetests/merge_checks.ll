; passes: merge_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold
declare void @llvm.nvvm.barrier.cta.sync.all(i32)
; LLVM 21 needs the size, and 22 drops it.
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @leave()

define void @two_checks(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %j) {
  ; check: br i1 true, label %pass1
  ; check: br i1 true, label %pass2
  ; check: trap;
  ; count 1: store
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  store i64 0, ptr addrspace(1) %p
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

define void @atomic(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %j) {
  ; check: br i1 %ok1
  ; check: br i1 %ok2
  ; count 2: panic
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

define void @barrier(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %j) {
  ; check: br i1 %ok1
  ; check: br i1 %ok2
  ; count 2: panic
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

define void @call(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %j) {
  ; check: br i1 %ok1
  ; check: br i1 %ok2
  ; count 2: panic
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  call void @leave()
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

define void @loaded_index(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i) {
  ; check: br i1 %ok1
  ; check: br i1 %ok2
  ; count 2: panic
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %j = load i64, ptr addrspace(1) %p
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

; Only the first check shows that the divisor is not zero.
define void @division(i64 "warploom-range"="0 1099511627776" %len, i64 %i) {
  ; check: br i1 %ok1
  ; check: br i1 %ok2
  ; count 2: panic
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %j = udiv i64 7, %len
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

; A slow path that reads memory repeats the stores, and begins the lifetime that they need.
define void @local_array(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %j) {
  ; count 2: store i64 %i
  ; count 2: lifetime.start
  ; check: br i1 %ok3
entry:
  %local = alloca i64
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  call void @llvm.lifetime.start.p0(i64 8, ptr %local)
  store i64 %i, ptr %local
  %back = load i64, ptr %local
  %ok3 = icmp ult i64 %back, %len
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %back)
  unreachable
pass3:
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}

; A slow path that returned would lose the store.
define void @return_between(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %i, i1 %c, i1 %d) {
  ; count 2: ret void
  ; count 1: store
  ; check: br i1 true, label %pass2
entry:
  %j = add i64 %i, 1
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  br i1 %c, label %early, label %on
early:
  store i64 0, ptr addrspace(1) %p
  ret void
on:
  %ok2 = icmp ult i64 %j, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %j)
  unreachable
pass2:
  ret void
}
