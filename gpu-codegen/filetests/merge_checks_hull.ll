; passes: merge_checks function(simplifycfg,dce)

declare void @warploom.panic(i32, i64) noreturn nounwind cold

; Five in the slow path. The guard tests the first row, the second and the last.
define void @rows(i64 "warploom-range"="0 1099511627776" %len, i64 %i, i64 %width) {
  ; count 8: icmp
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %row2 = mul i64 %width, 1
  %i2 = add i64 %i, %row2
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %i2)
  unreachable
pass2:
  %row3 = mul i64 %width, 2
  %i3 = add i64 %i, %row3
  %ok3 = icmp ult i64 %i3, %len
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %i3)
  unreachable
pass3:
  %row4 = mul i64 %width, 3
  %i4 = add i64 %i, %row4
  %ok4 = icmp ult i64 %i4, %len
  br i1 %ok4, label %pass4, label %fail4
fail4:
  call void @warploom.panic(i32 4, i64 %i4)
  unreachable
pass4:
  %row5 = mul i64 %width, 4
  %i5 = add i64 %i, %row5
  %ok5 = icmp ult i64 %i5, %len
  br i1 %ok5, label %pass5, label %fail5
fail5:
  call void @warploom.panic(i32 5, i64 %i5)
  unreachable
pass5:
  ret void
}

define void @neighbours(i64 "warploom-range"="0 1099511627776" %len, i64 %i) {
  ; check: sub i64 %len, 2
  ; check: icmp sgt i64 ..., 0
  ; check: select i1 ..., i64 0
  ; check: icmp ult
  ; count 5: icmp
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %below = add i64 %i, -1
  %ok2 = icmp ult i64 %below, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %below)
  unreachable
pass2:
  %above = add i64 %i, 1
  %ok3 = icmp ult i64 %above, %len
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %above)
  unreachable
pass3:
  ret void
}

; What lies between two in-bounds indices may have wrapped.
define void @any_limit(i64 %len, i64 %i) {
  ; not: icmp s
  ; count 5: icmp
entry:
  %ok1 = icmp ult i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %below = add i64 %i, -1
  %ok2 = icmp ult i64 %below, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %below)
  unreachable
pass2:
  %above = add i64 %i, 1
  %ok3 = icmp ult i64 %above, %len
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %above)
  unreachable
pass3:
  ret void
}

; `i - 1 + 2 <= len` is `i - 1 < len - 1`.
define void @inclusive(i64 "warploom-range"="0 1099511627776" %len, i64 %i) {
  ; check: sub i64 %len, 1
  ; check: icmp sgt i64 ..., 0
  ; check: select i1 ..., i64 0
  ; check: icmp ult
  ; count 5: icmp
entry:
  %ok1 = icmp ule i64 %i, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %i)
  unreachable
pass1:
  %below = add i64 %i, -1
  %ok2 = icmp ule i64 %below, %len
  br i1 %ok2, label %pass2, label %fail2
fail2:
  call void @warploom.panic(i32 2, i64 %below)
  unreachable
pass2:
  %above = add i64 %i, 1
  %ok3 = icmp ule i64 %above, %len
  br i1 %ok3, label %pass3, label %fail3
fail3:
  call void @warploom.panic(i32 3, i64 %above)
  unreachable
pass3:
  ret void
}
