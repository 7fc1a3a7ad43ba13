; passes: equality_exits

define void @starts_short_of_the_limit(i32 %n) {
  ; check: icmp eq i32 %next, %n
entry:
  %runs = icmp ugt i32 %n, 3
  br i1 %runs, label %loop, label %done
loop:
  %i = phi i32 [ 3, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @may_start_at_the_limit(i32 %n) {
  ; not: icmp eq i32 %next, %n
entry:
  %runs = icmp ugt i32 %n, 2
  br i1 %runs, label %loop, label %done
loop:
  %i = phi i32 [ 3, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @may_step_over_the_limit(i32 %n) {
  ; not: icmp eq i32 %next, %n
entry:
  %runs = icmp ugt i32 %n, 3
  br i1 %runs, label %loop, label %done
loop:
  %i = phi i32 [ 3, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @from_zero(i32 %n) {
  ; check: icmp eq i32 %next, %n
entry:
  %is_empty = icmp eq i32 %n, 0
  br i1 %is_empty, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
