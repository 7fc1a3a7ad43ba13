; passes: flatten_branches function(unreachableblockelim)

define i32 @state_and_byte(i8 %byte, i32 "warploom-range"="0 16" %state) {
  ; check: freeze i32 %state
  ; check: umin...i32 15)
  ; check: freeze i8 %byte
  ; check: mul i32 ..., 256
  ; check: @table
  ; check: load i8
  ; check: and i8 ..., 31
  ; not: switch
entry:
  switch i8 %byte, label %join [
    i8 0, label %digit  i8 1, label %digit  i8 2, label %digit  i8 3, label %digit
    i8 4, label %digit  i8 5, label %digit  i8 6, label %digit  i8 9, label %space
  ]
digit:
  %next = add i32 %state, 1
  br label %join
space:
  br label %join
join:
  %r = phi i32 [ %state, %entry ], [ %next, %digit ], [ 0, %space ]
  ret i32 %r
}

define i32 @too_many_entries(i8 %byte, i32 "warploom-range"="0 17" %state) {
  ; not: @table
entry:
  switch i8 %byte, label %join [
    i8 0, label %digit  i8 1, label %digit  i8 2, label %digit  i8 3, label %digit
    i8 4, label %digit  i8 5, label %digit  i8 6, label %digit  i8 9, label %space
  ]
digit:
  %next = add i32 %state, 1
  br label %join
space:
  br label %join
join:
  %r = phi i32 [ %state, %entry ], [ %next, %digit ], [ 0, %space ]
  ret i32 %r
}

define i32 @entry_would_be_poison(i8 %byte, i32 "warploom-range"="0 16" %state) {
  ; not: @table
entry:
  switch i8 %byte, label %join [
    i8 0, label %digit  i8 1, label %digit  i8 2, label %digit  i8 3, label %digit
    i8 4, label %digit  i8 5, label %digit  i8 6, label %digit  i8 9, label %space
  ]
digit:
  %next = shl i32 %state, 32
  br label %join
space:
  br label %join
join:
  %r = phi i32 [ %state, %entry ], [ %next, %digit ], [ 0, %space ]
  ret i32 %r
}

; Its parameters are uniform.
define i32 @warploom.entry(i8 %byte, i32 "warploom-range"="0 16" %state) {
  ; not: @table
entry:
  switch i8 %byte, label %join [
    i8 0, label %digit  i8 1, label %digit  i8 2, label %digit  i8 3, label %digit
    i8 4, label %digit  i8 5, label %digit  i8 6, label %digit  i8 9, label %space
  ]
digit:
  %next = add i32 %state, 1
  br label %join
space:
  br label %join
join:
  %r = phi i32 [ %state, %entry ], [ %next, %digit ], [ 0, %space ]
  ret i32 %r
}
