; passes: reconverge_loops

define i32 @break_in_an_arm(i32 %x, i1 %c) {
  ; check: %result = add
  ; check: = phi i32 ...[ %result,
  ; check: icmp eq i32 ..., 0
  ; check: br i1 ..., label %loop,
  ; count 1: label %done
  ; not: alloca
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %x, label %latch [ i32 0, label %arm  i32 1, label %break ]
arm:
  br i1 %c, label %arm, label %latch
break:
  %result = add i32 %i, 5
  br label %done
latch:
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %done
done:
  %r = phi i32 [ %result, %break ], [ %next, %latch ]
  ret i32 %r
}

define i32 @repeated_edges(i32 %x, i1 %c) {
  ; not: i32 1, label %break
  ; check: br i1 ..., label %loop,
  ; check: br i1 ..., label %break,
  ; not: alloca
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %x, label %latch [ i32 0, label %arm  i32 1, label %break  i32 2, label %break ]
arm:
  br i1 %c, label %arm, label %latch
break:
  %result = add i32 %i, 5
  br label %done
latch:
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %done
done:
  %r = phi i32 [ %result, %break ], [ %next, %latch ]
  ret i32 %r
}

define i32 @no_inner_loop(i32 %x, i1 %c) {
  ; check: br i1 %c, label %loop, label %done
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %x, label %latch [ i32 0, label %arm  i32 1, label %break ]
arm:
  br label %latch
break:
  %result = add i32 %i, 5
  br label %done
latch:
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %done
done:
  %r = phi i32 [ %result, %break ], [ %next, %latch ]
  ret i32 %r
}

; Its parameters are uniform.
define i32 @warploom.entry(i32 %x, i1 %c) {
  ; check: br i1 %c, label %loop, label %done
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %x, label %latch [ i32 0, label %arm  i32 1, label %break ]
arm:
  br i1 %c, label %arm, label %latch
break:
  %result = add i32 %i, 5
  br label %done
latch:
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %done
done:
  %r = phi i32 [ %result, %break ], [ %next, %latch ]
  ret i32 %r
}

; All threads reach the barrier together, whichever iteration they leave in.
define void @barrier_after_the_only_exit(i32 %x, i1 %c) {
  ; check: br label %break
entry:
  br label %loop
loop:
  switch i32 %x, label %latch [ i32 0, label %arm  i32 1, label %break ]
arm:
  br i1 %c, label %arm, label %latch
latch:
  br label %loop
break:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %done
done:
  ret void
}
