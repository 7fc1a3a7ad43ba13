; passes: separate_panics

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @in_a_loop(i64 %a, i64 %b, i1 %x, i1 %y, i1 %c) {
  ; count 1: @warploom.panic(i32 1, i64 %a)
  ; count 1: @warploom.panic(i32 2, i64 %b)
  ; not: phi
entry:
  br label %loop
loop:
  br i1 %x, label %second, label %fail
second:
  br i1 %y, label %latch, label %fail
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
fail:
  %site = phi i32 [ 1, %loop ], [ 2, %second ]
  %value = phi i64 [ %a, %loop ], [ %b, %second ]
  call void @warploom.panic(i32 %site, i64 %value)
  unreachable
}

define void @repeated_edges(i8 %x, i1 %y, i1 %c) {
  ; count 1: @warploom.panic(i32 1,
  ; count 1: @warploom.panic(i32 2,
entry:
  br i1 %y, label %loop, label %fail
loop:
  switch i8 %x, label %latch [ i8 0, label %fail  i8 1, label %fail ]
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
fail:
  %site = phi i32 [ 1, %entry ], [ 2, %loop ], [ 2, %loop ]
  call void @warploom.panic(i32 %site, i64 0)
  unreachable
}

define void @outside_loops(i1 %x, i1 %y) {
  ; count 1: call void @warploom.panic
  br i1 %x, label %second, label %fail
second:
  br i1 %y, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}
