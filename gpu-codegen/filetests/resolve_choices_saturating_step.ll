; passes: resolve_choices function(dce)

define i64 @any_index(i64 %i, i64 "warploom-range"="0 100" %step, i64 "warploom-range"="0 100" %len) {
  ; check: add i64 %i, %step
  ; check: icmp ult i64 %i, %len
  ; check: ret i64 %step
  ; count 2: icmp
  ; not: call
  %left = sub i64 %len, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ult i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}

define i64 @small_index(i64 "warploom-range"="0 100" %i, i64 "warploom-range"="0 100" %step, i64 "warploom-range"="0 100" %len) {
  ; count 1: icmp
  ; check: ret i64 %step
  %left = sub i64 %len, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ult i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}

define i64 @step_may_wrap(i64 "warploom-range"="0 100" %i, i64 %step, i64 "warploom-range"="0 100" %len) {
  ; check: ret i64 %taken
  %left = sub i64 %len, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ult i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}

define i64 @length_may_be_huge(i64 %i, i64 "warploom-range"="0 100" %step, i64 %len) {
  ; check: ret i64 %taken
  %left = sub i64 %len, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ult i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}

define i64 @may_reach_the_end(i64 %i, i64 "warploom-range"="0 100" %step, i64 "warploom-range"="0 100" %len) {
  ; check: ret i64 %taken
  %left = sub i64 %len, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ule i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}

define i64 @stops_at_another_end(i64 %i, i64 "warploom-range"="0 100" %step, i64 "warploom-range"="0 100" %len) {
  ; check: ret i64 %taken
  %left = sub i64 50, %i
  %taken = call i64 @llvm.umin.i64(i64 %left, i64 %step)
  %sum = add i64 %i, %taken
  %end = call i64 @llvm.umax.i64(i64 %i, i64 %sum)
  %inside = icmp ult i64 %end, %len
  br i1 %inside, label %some, label %none
some:
  ret i64 %taken
none:
  ret i64 0
}
