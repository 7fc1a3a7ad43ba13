; passes: flatten_branches function(unreachableblockelim)

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define i32 @match(i1 %a, i1 %b, i32 %x, i32 %y) {
  ; check: %0 = select i1 %b, i32 %z, i32 %x
  ; check: %1 = select i1 %b, i32 %y, i32 %z
  ; check: select i1 %a, i32 %0, i32 %1
  ; not: br i1
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = add nuw i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

define i32 @switch_with_repeated_edges(i8 %tag, i32 %x, i32 %y) {
  ; check: icmp eq i8 %tag, 3
  ; check: select ...i32 %y, i32 7
  ; check: icmp eq i8 %tag, 1
  ; not: switch i8
entry:
  switch i8 %tag, label %never [ i8 0, label %join  i8 1, label %arm  i8 2, label %join  i8 3, label %inner ]
never:
  unreachable
arm:
  br label %inner
inner:
  %chosen = phi i32 [ 7, %arm ], [ %y, %entry ]
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %x, %entry ], [ %chosen, %inner ]
  ret i32 %r
}

define i32 @call_may_now_get_poison(i1 %a, i1 %b, i32 %x, i32 %y) {
  ; check: select
  ; not: noundef
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = call noundef i32 @llvm.umin.i32(i32 noundef %x, i32 9)
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

define i32 @division(i1 %a, i1 %b, i32 %x, i32 %y) {
  ; not: select
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

define i32 @load(i1 %a, i1 %b, i32 %x, i32 %y, ptr %p) {
  ; not: select
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

define i32 @check(i1 %a, i1 %b, i32 %x, i32 %y, i1 %ok) {
  ; not: select
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = add nuw i32 %x, 1
  br i1 %ok, label %join, label %fail
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

define i32 @loop(i1 %a, i1 %b, i32 %x, i32 %y) {
  ; not: select
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = add nuw i32 %x, 1
  br i1 %a, label %both, label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}

; Its parameters are uniform.
define i32 @warploom.entry(i1 %a, i1 %b, i32 %x, i32 %y) {
  ; not: select
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %both, label %join
right:
  br i1 %b, label %join, label %both
both:
  %z = add nuw i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ], [ %z, %both ]
  ret i32 %r
}
