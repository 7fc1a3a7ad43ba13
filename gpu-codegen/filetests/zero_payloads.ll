; passes: zero_payloads

define i64 @phi(i64 %x, i1 %c) {
  ; check: phi i64 [ 0, %entry ], [ %x, %some ]
entry:
  br i1 %c, label %some, label %done
some:
  br label %done
done:
  %payload = phi i64 [ undef, %entry ], [ %x, %some ]
  ret i64 %payload
}

define void @selects(i64 %x, float %y, i1 %c) {
  ; check: %integer = select i1 %c, i64 %x, i64 0
  ; check: %poisoned = select i1 %c, i64 %x, i64 poison
  ; check: %flag = select i1 %c, i1 %c, i1 undef
  ; check: %real = select i1 %c, float %y, float undef
  %integer = select i1 %c, i64 %x, i64 undef
  %poisoned = select i1 %c, i64 %x, i64 poison
  %flag = select i1 %c, i1 %c, i1 undef
  %real = select i1 %c, float %y, float undef
  ret void
}
