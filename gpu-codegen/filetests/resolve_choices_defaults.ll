; passes: resolve_choices function(adce)

define i32 @unwrap_or(i32 %x, i1 %better, i1 %again) {
  ; check: phi i32 [ 7, %entry ]
  ; check: select i1 %better, i32 %x,
  ; not: phi i1
  ; not: undef
entry:
  br label %loop
loop:
  %has = phi i1 [ false, %entry ], [ %has.next, %loop ]
  %best = phi i32 [ undef, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select i1 %better, i32 %x, i32 %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi i32 [ %best.next, %loop ]
  %result = select i1 %found, i32 %payload, i32 7
  ret i32 %result
}

define i32 @default_is_not_a_constant(i32 %x, i1 %better, i1 %again) {
  ; check: ret i32 %result
entry:
  br label %loop
loop:
  %has = phi i1 [ false, %entry ], [ %has.next, %loop ]
  %best = phi i32 [ undef, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select i1 %better, i32 %x, i32 %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi i32 [ %best.next, %loop ]
  %result = select i1 %found, i32 %payload, i32 %x
  ret i32 %result
}

define i32 @payload_changes_apart(i32 %x, i1 %better, i1 %again) {
  ; check: ret i32 %result
entry:
  br label %loop
loop:
  %has = phi i1 [ false, %entry ], [ %has.next, %loop ]
  %best = phi i32 [ undef, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select i1 %again, i32 %x, i32 %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi i32 [ %best.next, %loop ]
  %result = select i1 %found, i32 %payload, i32 7
  ret i32 %result
}

define i32 @may_start_with_some(i32 %x, i1 %better, i1 %again) {
  ; check: ret i32 %result
entry:
  br label %loop
loop:
  %has = phi i1 [ %again, %entry ], [ %has.next, %loop ]
  %best = phi i32 [ undef, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select i1 %better, i32 %x, i32 %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi i32 [ %best.next, %loop ]
  %result = select i1 %found, i32 %payload, i32 7
  ret i32 %result
}

define i32 @flag_is_needed_anyway(i32 %x, i1 %better, i1 %again, ptr %p) {
  ; check: ret i32 %result
entry:
  br label %loop
loop:
  %has = phi i1 [ false, %entry ], [ %has.next, %loop ]
  %best = phi i32 [ undef, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select i1 %better, i32 %x, i32 %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi i32 [ %best.next, %loop ]
  %result = select i1 %found, i32 %payload, i32 7
  store i1 %found, ptr %p
  ret i32 %result
}

; The payload's flags say nothing of the default.
define float @default_is_nan(float %x, i1 %better, i1 %again) {
  ; not: phi i1
  ; not: nnan
entry:
  br label %loop
loop:
  %has = phi i1 [ false, %entry ], [ %has.next, %loop ]
  %best = phi nnan float [ 0.0, %entry ], [ %best.next, %loop ]
  %has.next = select i1 %better, i1 true, i1 %has
  %best.next = select nnan i1 %better, float %x, float %best
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ %has.next, %loop ]
  %payload = phi nnan float [ %best.next, %loop ]
  %result = select i1 %found, float %payload, float 0x7FF8000000000000
  ret float %result
}
