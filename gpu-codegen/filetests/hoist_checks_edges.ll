; passes: hoist_checks always-inline function(instsimplify,sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg)

declare void @warploom.panic(i32, i64) noreturn nounwind cold

; The callers below give constants, so the guard folds to its answer.
define void @walk(i64 "warploom-range"="0 1099511627776" %len, i64 %start, i64 %step, i64 %n) alwaysinline {
  ; check: trap;
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %offset = mul i64 %k, %step
  %i = add i64 %start, %offset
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

define void @rises_to_the_last() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @walk(i64 10, i64 0, i64 3, i64 4)
  ret void
}

define void @rises_one_past() {
  ; check: panic
  ; not: ret void
  call void @walk(i64 10, i64 1, i64 3, i64 4)
  ret void
}

define void @falls_to_zero() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @walk(i64 10, i64 9, i64 -3, i64 4)
  ret void
}

define void @falls_one_past() {
  ; check: panic
  ; not: ret void
  call void @walk(i64 10, i64 8, i64 -3, i64 4)
  ret void
}

define void @starts_past() {
  ; check: panic
  ; not: ret void
  call void @walk(i64 10, i64 10, i64 -1, i64 2)
  ret void
}

define void @zero_step() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @walk(i64 10, i64 9, i64 0, i64 -1)
  ret void
}

define void @never_steps() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @walk(i64 10, i64 9, i64 4611686018427387904, i64 1)
  ret void
}

; The first index and the last are both 0.
define void @wraps_to_the_start() {
  ; check: panic
  ; not: ret void
  call void @walk(i64 10, i64 0, i64 4611686018427387904, i64 5)
  ret void
}
