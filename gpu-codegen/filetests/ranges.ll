; passes: analyse

define void @extremes(i64 "warploom-range"="10 21" %a, i64 %any, i32 %signed) {
  ; check: %min ... 0..=20;
  ; check: %max ... 15..=20;
  ; check: %clamped ... 0..=9;
  ; check: %distance ... 0..=10;
  ; check: %ones ... 0..=64;
  %min = call i64 @llvm.umin.i64(i64 %a, i64 %any)
  %max = call i64 @llvm.umax.i64(i64 %a, i64 15)
  %raised = call i32 @llvm.smax.i32(i32 %signed, i32 0)
  %clamped = call i32 @llvm.smin.i32(i32 %raised, i32 9)
  %centred = add i64 %a, -20
  %distance = call i64 @llvm.abs.i64(i64 %centred, i1 false)
  %ones = call i64 @llvm.ctpop.i64(i64 %any)
  ret void
}

define void @saturating(i8 "warploom-range"="100 121" %a, i8 %any) {
  ; check: %sum ... 200..=240;
  ; check: %full ... 250..=255;
  ; check: %less ... 0..=120;
  ; check: %signed ... 110..=127;
  ; check: %wrapped ... Grid;
  %sum = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %a)
  %full = call i8 @llvm.uadd.sat.i8(i8 %sum, i8 50)
  %less = call i8 @llvm.usub.sat.i8(i8 %a, i8 %any)
  %signed = call i8 @llvm.sadd.sat.i8(i8 %a, i8 10)
  %wrapped = add i8 %sum, 50
  ret void
}

define void @checked(i32 "warploom-range"="0 65536" %a, i32 "warploom-range"="0 65537" %b) {
  ; check: %product = ... 0..=4294901760;
  ; check: %never = ... 0..=0;
  ; check: %sometimes = ... Grid;
  ; check: %no_carry = ... 0..=0;
  ; check: %may_carry = ... Grid;
  %small = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %a, i32 %b)
  %product = extractvalue { i32, i1 } %small, 0
  %never = extractvalue { i32, i1 } %small, 1
  %large = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %b, i32 %b)
  %sometimes = extractvalue { i32, i1 } %large, 1
  %sum = add i32 %a, %b
  %no_carry = icmp ult i32 %sum, %a
  %more = add i32 %product, %b
  %may_carry = icmp ult i32 %more, %b
  ret void
}

define void @large_shift(i64 %a) {
  ; check: %shifted = ... Grid;
  %shifted = shl i64 %a, 61
  ret void
}

define void @undefined_arms(i1 %some, i64 "warploom-range"="0 10" %a) {
  ; check: %maybe = ... Grid;
  ; check: %unused = ... 0..=9;
  %maybe = select i1 %some, i64 %a, i64 undef
  %unused = select i1 %some, i64 %a, i64 poison
  ret void
}

define void @flags(i64 "warploom-range"="0 100" %a, i64 "warploom-range"="0 10" %b) {
  ; check: %wraps = ... Grid;
  ; check: %cannot = ... 0..=99;
  %wraps = sub i64 %a, %b
  %cannot = sub nuw i64 %a, %b
  ret void
}

define void @branches(i64 %a, i64 "warploom-range"="0 100" %start, i64 "warploom-range"="0 100" %end) {
  ; check: %inside = ... 2..=11;
  ; check: %length = ... 1..=99;
  ; check: %outside = ... Grid;
  ; check: %either = ... Grid;
entry:
  %small = icmp ult i64 %a, 10
  %ordered = icmp ult i64 %start, %end
  %both = and i1 %small, %ordered
  br i1 %both, label %then, label %after
then:
  %inside = add i64 %a, 2
  %length = sub i64 %end, %start
  br label %after
after:
  %outside = add i64 %a, 2
  %either = sub i64 %end, %start
  ret void
}

declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.umax.i64(i64, i64)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i64 @llvm.abs.i64(i64, i1)
declare i64 @llvm.ctpop.i64(i64)
declare i8 @llvm.uadd.sat.i8(i8, i8)
declare i8 @llvm.usub.sat.i8(i8, i8)
declare i8 @llvm.sadd.sat.i8(i8, i8)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)

define void @assumed(i64 %a) {
  ; check: %before = ... Grid;
  ; check: %after = ... 1..=10;
  %before = add i64 %a, 1
  %small = icmp ult i64 %a, 10
  call void @llvm.assume(i1 %small)
  br label %next
next:
  %after = add i64 %a, 1
  ret void
}

define void @declared(ptr %p, i8 %byte) {
  ; check: %size = ... 3..=9;
  ; check: %wraps = ... Divergent;
  ; check: %frozen = ... Divergent;
  ; check: %positive = ... 0..=127;
  %size = load i64, ptr %p, !range !{i64 3, i64 10}
  %wraps = load i64, ptr %p, !range !{i64 -1, i64 10}
  %frozen = freeze i64 %size
  %positive = zext nneg i8 %byte to i64
  ret void
}

define void @rounded_down(i64 "warploom-range"="7 101" %a) {
  ; check: %fours = ... 4..=100;
  ; check: %loses_a_high_bit = ... 0..=
  ; check: %has_a_hole = ... 0..=
  %fours = and i64 %a, -4
  %loses_a_high_bit = and i64 %a, 60
  %has_a_hole = and i64 %a, -12
  ret void
}

define void @stack_length(i1 %c, i1 %again) {
  ; check: %len = ... 0..=32;
entry:
  br label %loop
loop:
  %len = phi i64 [ 0, %entry ], [ %next, %push ]
  %is_full = icmp eq i64 %len, 32
  br i1 %is_full, label %done, label %push
push:
  %grown = add i64 %len, 1
  %next = select i1 %c, i64 %grown, i64 %len
  br label %loop
done:
  ret void
}

define void @may_step_over_the_test(i1 %c) {
  ; check: %len = ... Grid;
entry:
  br label %loop
loop:
  %len = phi i64 [ 0, %entry ], [ %next, %push ]
  %is_full = icmp eq i64 %len, 32
  br i1 %is_full, label %done, label %push
push:
  %grown = add i64 %len, 3
  %next = select i1 %c, i64 %grown, i64 %len
  br label %loop
done:
  ret void
}
