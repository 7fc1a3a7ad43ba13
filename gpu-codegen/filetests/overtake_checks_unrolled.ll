; passes: prove_checks function(loop(loop-unroll-full),instcombine<no-verify-fixpoint>,simplifycfg) overtake_checks
; parameters: 8 8 8 8

declare void @warploom.panic()

; The proof holds for an empty `%x`. Unrolling leaves the first load under `%n != 0`, which LLVM drops.
define void @condition_that_the_check_implies(ptr addrspace(1) noalias readonly %x, i64 "warploom-element-size"="8" range(i64 0, 2147483648) %n, i64 %len, i64 %i, ptr addrspace(1) %y) {
  ; check: br i1 %first.ok
  ; check: load i64, ptr addrspace(1) %x
entry:
  %first = load i64, ptr addrspace(1) %y
  %first.ok = icmp ult i64 %first, %n
  br i1 %first.ok, label %next, label %panic
next:
  br label %loop
loop:
  %at = phi i64 [ 0, %next ], [ %after, %join ]
  %c = icmp ult i64 %at, %n
  br i1 %c, label %then, label %join
then:
  %k.at = getelementptr i64, ptr addrspace(1) %x, i64 %at
  %k = load i64, ptr addrspace(1) %k.at
  %k.ok = icmp ult i64 %k, %len
  br i1 %k.ok, label %good, label %panic
good:
  store i64 %k, ptr addrspace(1) null
  br label %join
join:
  %after = add i64 %at, 1
  %again = icmp ult i64 %after, 2
  br i1 %again, label %loop, label %done
done:
  ret void
panic:
  call void @warploom.panic()
  unreachable
}
