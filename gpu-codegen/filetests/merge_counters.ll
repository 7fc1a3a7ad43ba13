; passes: merge_counters

; `%j` must not become poison where only `%i` wraps.
define i64 @same_step(i64 %start, i1 %c) {
  ; check: add i64 %i, 5
  ; check: %i.next = add i64 %i, 3
  ; count 1: phi
entry:
  %ahead = add i64 %start, 5
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i64 [ %ahead, %entry ], [ %j.next, %loop ]
  %i.next = add nuw i64 %i, 3
  %j.next = add i64 %j, 3
  br i1 %c, label %loop, label %done
done:
  ret i64 %j
}

define i64 @another_step(i64 %start, i1 %c) {
  ; count 2: phi
entry:
  %ahead = add i64 %start, 5
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i64 [ %ahead, %entry ], [ %j.next, %loop ]
  %i.next = add nuw i64 %i, 3
  %j.next = add i64 %j, 4
  br i1 %c, label %loop, label %done
done:
  ret i64 %j
}

define i64 @unrelated_starts(i64 %start, i1 %c) {
  ; count 2: phi
entry:
  %ahead = add i64 %start, 5
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %loop ]
  %i.next = add nuw i64 %i, 3
  %j.next = add i64 %j, 3
  br i1 %c, label %loop, label %done
done:
  ret i64 %j
}

define i64 @undefined_starts(i64 %start, i1 %c) {
  ; count 2: phi
entry:
  %ahead = add i64 %start, 5
  br label %loop
loop:
  %i = phi i64 [ undef, %entry ], [ %i.next, %loop ]
  %j = phi i64 [ undef, %entry ], [ %j.next, %loop ]
  %i.next = add nuw i64 %i, 3
  %j.next = add i64 %j, 3
  br i1 %c, label %loop, label %done
done:
  ret i64 %j
}

define i64 @flag_cannot_be_dropped(i64 %start, i1 %c) {
  ; count 2: phi
entry:
  %ahead = add i64 %start, 5
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i64 [ %ahead, %entry ], [ %j.next, %loop ]
  %i.next = or disjoint i64 %i, 3
  %j.next = add i64 %j, 3
  br i1 %c, label %loop, label %done
done:
  ret i64 %j
}

define i64 @tests_ahead(i64 %n) {
  ; check: phi i64 [ 3, %entry ]
  ; check: sub i64 ..., 3
  ; check: add nuw i64 ..., 4
  ; count 1: phi
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 4
  %last = add nuw nsw i64 %i, 7
  %again = icmp ult i64 %last, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}

define i64 @tests_behind(i64 %n) {
  ; check: %i = phi i64 [ 0, %entry ]
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 4
  %last = add nuw nsw i64 %i, 3
  %again = icmp ult i64 %last, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %i
}
