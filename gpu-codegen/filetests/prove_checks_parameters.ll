; passes: prove_checks
; parameters: 1 8 8

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @signed_byte(i8 %small, ptr readonly byval([8 x i8]) %pair, i64 "warploom-element-size"="4" %len) {
  ; holds: <1> 127 0 1000
  ; fails: <1> -128 0 1000
  %i = sext i8 %small to i64
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The upper half of `%pair` is 5.
define void @field(i8 %small, ptr readonly byval([8 x i8]) %pair, i64 "warploom-element-size"="4" %len) {
  ; holds: <1> 9 21474836487 6
  ; fails: <1> 0 21474836480 5
  %at = getelementptr i8, ptr %pair, i64 4
  %field = load i32, ptr %at
  %i = zext i32 %field to i64
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @beyond_the_parameter(i8 %small, ptr readonly byval([8 x i8]) %pair, i64 "warploom-element-size"="4" %len) {
  ; check: br i1 %ok
  %at = getelementptr i8, ptr %pair, i64 6
  %field = load i32, ptr %at
  %i = zext i32 %field to i64
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}
