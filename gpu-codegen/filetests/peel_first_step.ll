; passes: peel_first_step

declare void @work(i64)

define void @step_by(i64 %first, i64 %n) {
  ; check: add i64 0, %first
  ; check: %at = add i64 %next, 31
  ; count 1: call void @work
  ; count 2: icmp ult
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %skip = phi i64 [ %first, %entry ], [ 31, %body ]
  %at = add i64 %i, %skip
  %inside = icmp ult i64 %at, %n
  br i1 %inside, label %test, label %done
test:
  %left = sub i64 %n, %skip
  br label %body
body:
  call void @work(i64 %at)
  %next = add i64 %at, 1
  br label %loop
done:
  ret void
}

define i64 @one_block(i64 %first, i64 %n) {
  ; check: add i64 0, %first
  ; check: %at = add i64 %next, 31
  ; count 1: call void @work
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %skip = phi i64 [ %first, %entry ], [ 31, %loop ]
  %at = add i64 %i, %skip
  call void @work(i64 %at)
  %next = add i64 %at, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %at
}

define void @never_settles(i64 %first, i64 %later, i1 %c) {
  ; check: %skip = phi
entry:
  br label %loop
loop:
  %skip = phi i64 [ %first, %entry ], [ %later, %loop ]
  %at = add i64 %skip, 1
  call void @work(i64 %at)
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @used_after_every_exit(i64 %first, i64 %n) {
  ; check: %skip = phi
  ; count 1: icmp ult
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %skip = phi i64 [ %first, %entry ], [ 31, %body ]
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %next = add i64 %i, %skip
  call void @work(i64 %next)
  br label %loop
done:
  ret void
}

define void @only_a_check_follows(i64 %first, i64 %n, i64 %len) {
  ; check: %skip = phi
  ; count 2: icmp ult
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %checked ]
  %skip = phi i64 [ %first, %entry ], [ 31, %checked ]
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %next = add i64 %i, %skip
  %ok = icmp ult i64 %next, %len
  br i1 %ok, label %checked, label %panic
checked:
  call void @work(i64 %next)
  br label %loop
done:
  ret void
panic:
  unreachable
}

define void @exits_before_and_after(i64 %first, i64 %n, i64 %len) {
  ; check: add i64 0, %first
  ; check: , 31
  ; count 1: call void @work
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %skip = phi i64 [ %first, %entry ], [ 31, %rest ]
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %next = add i64 %i, %skip
  %more = icmp ult i64 %next, %len
  br i1 %more, label %rest, label %done
rest:
  call void @work(i64 %next)
  br label %loop
done:
  ret void
}

define void @would_copy_a_barrier(i64 %first, i1 %c) {
  ; check: %skip = phi
  ; count 1: call void @llvm.nvvm.barrier
entry:
  br label %loop
loop:
  %skip = phi i64 [ %first, %entry ], [ 31, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %at = add i64 %skip, 1
  call void @work(i64 %at)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; The scope says that `%from` and `%to` differ in one iteration. The store would now come before the next one's load.
define void @scope_spans_the_cut(ptr %a, i32 %first, i1 %c) {
  ; check: add i32 %value, 0
  ; not: load ...!noalias
entry:
  br label %loop
loop:
  %from = phi ptr [ %a, %entry ], [ %to, %loop ]
  %extra = phi i32 [ %first, %entry ], [ 0, %loop ]
  %to = getelementptr i32, ptr %from, i64 1
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %value = load i32, ptr %from, !noalias !0
  %sum = add i32 %value, %extra
  store i32 %sum, ptr %to, !alias.scope !0
  br i1 %c, label %loop, label %done
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}

; `%side` would be reached from the copy too, without `%at`.
define void @irreducible_body(i64 %first, i1 %c, ptr %p) {
  ; check: %skip = phi
entry:
  br label %loop
loop:
  %skip = phi i64 [ %first, %entry ], [ 31, %latch ]
  %at = add i64 %skip, 1
  br i1 %c, label %middle, label %side
side:
  store i64 %at, ptr %p
  store i64 %skip, ptr %p
  br label %middle
middle:
  %back = load i1, ptr %p
  br i1 %back, label %side, label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}
