; passes: join_selects function(dce)

; The conditions are joined by a select, since `%q` may be poison where `%p` holds.
define i32 @nested(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: select i1 %q, i1 false, i1 true
  ; check: select i1 %p, i1 true, i1 %
  ; check: select i1 ..., i32 %a, i32 %b
  ; count 3: select
  %inner = select i1 %q, i32 %b, i32 %a
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @umin(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: icmp ult i32 %a, %b
  ; check: select i1 ..., i1 true, i1 false
  ; check: select i1 %p, i1 true, i1 %
  ; check: select i1 ..., i32 %a, i32 %b
  %inner = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @umax(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: icmp ugt i32 %a, %b
  ; check: select i1 ..., i1 true, i1 false
  ; check: select i1 %p, i1 true, i1 %
  ; check: select i1 ..., i32 %a, i32 %b
  %inner = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @smin(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: icmp slt i32 %a, %b
  ; check: select i1 ..., i1 true, i1 false
  ; check: select i1 %p, i1 true, i1 %
  ; check: select i1 ..., i32 %a, i32 %b
  %inner = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @smax(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: icmp sgt i32 %a, %b
  ; check: select i1 ..., i1 true, i1 false
  ; check: select i1 %p, i1 true, i1 %
  ; check: select i1 ..., i32 %a, i32 %b
  %inner = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @three_values(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: ret i32 %outer
  %inner = select i1 %q, i32 %b, i32 %c
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i32 @inner_is_shared(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: ret i32 %outer
  %inner = select i1 %q, i32 %b, i32 %a
  %outer = select i1 %p, i32 %a, i32 %inner
  store i32 %inner, ptr %out
  ret i32 %outer
}

define i32 @in_another_block(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c, ptr %out) {
  ; check: ret i32 %outer
  %inner = select i1 %q, i32 %b, i32 %a
  br label %next
next:
  %outer = select i1 %p, i32 %a, i32 %inner
  ret i32 %outer
}

define i1 @conditions(i1 %p, i1 %q, i1 %a, i1 %b, i1 %c, ptr %out) {
  ; check: ret i1 %outer
  %inner = select i1 %q, i1 %b, i1 %a
  %outer = select i1 %p, i1 %a, i1 %inner
  ret i1 %outer
}

define <2 x i32> @condition_for_each_element(i1 %p, <2 x i1> %q, <2 x i32> %a, <2 x i32> %b, <2 x i32> %c, ptr %out) {
  ; check: ret <2 x i32> %outer
  %inner = select <2 x i1> %q, <2 x i32> %b, <2 x i32> %a
  %outer = select i1 %p, <2 x i32> %a, <2 x i32> %inner
  ret <2 x i32> %outer
}
