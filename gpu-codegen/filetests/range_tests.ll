; passes: range_tests function(dce)

define i1 @window(i32 %x, i32 "warploom-range"="0 2147483648" %low, i32 "warploom-range"="0 2147483649" %len) {
  ; check: sub i32 %x, %low
  ; check: icmp ult i32 ..., %len
  ; count 1: icmp
  %above = icmp uge i32 %x, %low
  %offset = sub nuw i32 %x, %low
  %below = icmp ult i32 %offset, %len
  %inside = select i1 %above, i1 %below, i1 false
  ret i1 %inside
}

define i1 @outside(i32 %x, i32 "warploom-range"="0 100" %len) {
  ; check: sub i32 %x, 1
  ; check: xor i1
  ; count 1: icmp
  %is_first = icmp eq i32 %x, 0
  %offset = add i32 %x, -1
  %beyond = icmp uge i32 %offset, %len
  %outside = or i1 %is_first, %beyond
  ret i1 %outside
}

define i1 @wrapped_offset_may_pass(i32 %x, i32 "warploom-range"="0 2147483650" %low, i32 "warploom-range"="0 2147483649" %len) {
  ; check: ret i1 %inside
  %above = icmp uge i32 %x, %low
  %offset = sub i32 %x, %low
  %below = icmp ult i32 %offset, %len
  %inside = and i1 %above, %below
  ret i1 %inside
}

define i1 @another_offset(i32 %x, i32 "warploom-range"="0 100" %len) {
  ; check: ret i1 %inside
  %above = icmp ugt i32 %x, 4
  %offset = add i32 %x, -4
  %below = icmp ult i32 %offset, %len
  %inside = and i1 %above, %below
  ret i1 %inside
}

define i1 @limit_may_be_poison(i32 %x, i32 "warploom-range"="0 100" %n) {
  ; check: ret i1 %inside
  %len = sub nuw i32 %n, 4
  %above = icmp uge i32 %x, 4
  %offset = add i32 %x, -4
  %below = icmp ult i32 %offset, %len
  %inside = select i1 %above, i1 %below, i1 false
  ret i1 %inside
}

; `%other` is poison where `%below` is false, so that test must stay first.
define i1 @upper_test_shields(i32 %x, i32 "warploom-range"="0 100" %len) {
  ; check: select i1 %below, i1 %other, i1 false
  ; count 2: icmp
  %offset = add i32 %x, -4
  %below = icmp ult i32 %offset, %len
  %left = sub nuw i32 %len, %offset
  %other = icmp ne i32 %left, 9
  %both = select i1 %below, i1 %other, i1 false
  %above = icmp uge i32 %x, 4
  %inside = select i1 %both, i1 %above, i1 false
  ret i1 %inside
}

define i1 @cast_of_the_limit_may_be_poison(i32 %x, i16 %n) {
  ; check: ret i1 %inside
  %above = icmp uge i32 %x, 4
  %is_positive = icmp sgt i16 %n, 0
  %both = select i1 %above, i1 %is_positive, i1 false
  %len = zext nneg i16 %n to i32
  %offset = add i32 %x, -4
  %below = icmp ult i32 %offset, %len
  %inside = select i1 %both, i1 %below, i1 false
  ret i1 %inside
}
