; passes: merge_checks always-inline function(instsimplify,sccp,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg)

declare void @warploom.panic(i32, i64) noreturn nounwind cold

; The no-wrap flag of `%odd` holds only where `%c` does. The callers give constants.
define void @arms(i64 "warploom-range"="0 1099511627776" %len, i64 %x, i1 %c, i1 %d) alwaysinline {
  ; check: !prof
entry:
  %odd = or disjoint i64 %x, 1
  %next = add i64 %x, 2
  br i1 %c, label %first, label %between
first:
  %ok1 = icmp ult i64 %odd, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %odd)
  unreachable
pass1:
  br label %between
between:
  br i1 %d, label %second, label %done
second:
  %ok2 = icmp ult i64 %next, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %next)
  unreachable
pass2:
  br label %done
done:
  ret void
}

define void @both_fit() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @arms(i64 9, i64 6, i1 true, i1 true)
  ret void
}

define void @bad_but_not_reached() {
  ; not: panic
  ; not: trap
  ; check: ret void
  call void @arms(i64 8, i64 6, i1 true, i1 false)
  ret void
}

define void @bad_and_reached() {
  ; check: panic(i32 2, i64 8)
  ; count 1: panic
  ; not: ret void
  call void @arms(i64 8, i64 6, i1 true, i1 true)
  ret void
}

define void @flag_violated_in_the_other_arm() {
  ; check: panic(i32 2, i64 9)
  ; count 1: panic
  ; not: ret void
  call void @arms(i64 9, i64 7, i1 false, i1 true)
  ret void
}
