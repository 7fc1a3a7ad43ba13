; passes: merge_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold

; Once both indices are guarded, the second load need not wait for the check of the first.
define void @warploom.entry(ptr addrspace(1) noalias readonly %p, i64 "warploom-range"="0 1099511627776" "warploom-element-size"="8" %len, i64 %i) {
  ; check: %got1 = load
  ; check: %got2 = load
  ; check: br i1 true, label %pass3
entry:
  %i2 = add i64 %i, 1
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %at1 = getelementptr i64, ptr addrspace(1) %p, i64 %i
  %got1 = load i64, ptr addrspace(1) %at1
  %ok3 = icmp ult i64 %got1, 100
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %got1)
  unreachable
pass3:
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %i2)
  unreachable
pass2:
  %at2 = getelementptr i64, ptr addrspace(1) %p, i64 %i2
  %got2 = load i64, ptr addrspace(1) %at2
  %ok4 = icmp ult i64 %got2, 100
  br i1 %ok4, label %pass4, label %fail4
fail4:
  call void @warploom.panic(i32 4, i64 %got2)
  unreachable
pass4:
  ret void
}
