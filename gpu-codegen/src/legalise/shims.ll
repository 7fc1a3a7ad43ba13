; Each stands in for the function or intrinsic whose name follows "shim.".

define i32 @shim.memcmp(ptr %a, ptr %b, i64 %length) alwaysinline {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %compare ]
  %done = icmp eq i64 %i, %length
  br i1 %done, label %equal, label %compare
compare:
  %at.a = getelementptr inbounds i8, ptr %a, i64 %i
  %at.b = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %at.a
  %y = load i8, ptr %at.b
  %next = add nuw i64 %i, 1
  %same = icmp eq i8 %x, %y
  br i1 %same, label %test, label %differ
differ:
  %less = icmp ult i8 %x, %y
  %order = select i1 %less, i32 -1, i32 1
  ret i32 %order
equal:
  ret i32 0
}

define i64 @shim.strlen(ptr %text) alwaysinline {
entry:
  br label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = getelementptr inbounds i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %next = add nuw i64 %i, 1
  %done = icmp eq i8 %byte, 0
  br i1 %done, label %end, label %scan
end:
  ret i64 %i
}

; Square and multiply, in the order that the host uses, so that the bits agree.
define float @shim.powi.f32.i32(float %x, i32 %n) alwaysinline {
entry:
  %count = call i32 @llvm.abs.i32(i32 %n, i1 false)
  br label %step
step:
  %bits = phi i32 [ %count, %entry ], [ %rest, %step ]
  %power = phi float [ %x, %entry ], [ %squared, %step ]
  %before = phi float [ 1.0, %entry ], [ %after, %step ]
  %odd = trunc i32 %bits to i1
  %times = fmul float %before, %power
  %after = select i1 %odd, float %times, float %before
  %squared = fmul float %power, %power
  %rest = lshr i32 %bits, 1
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %end, label %step
end:
  %negative = icmp slt i32 %n, 0
  br i1 %negative, label %invert, label %return, !prof !0
invert:
  %inverse = fdiv float 1.0, %after
  br label %return
return:
  %result = phi float [ %after, %end ], [ %inverse, %invert ]
  ret float %result
}

define double @shim.powi.f64.i32(double %x, i32 %n) alwaysinline {
entry:
  %count = call i32 @llvm.abs.i32(i32 %n, i1 false)
  br label %step
step:
  %bits = phi i32 [ %count, %entry ], [ %rest, %step ]
  %power = phi double [ %x, %entry ], [ %squared, %step ]
  %before = phi double [ 1.0, %entry ], [ %after, %step ]
  %odd = trunc i32 %bits to i1
  %times = fmul double %before, %power
  %after = select i1 %odd, double %times, double %before
  %squared = fmul double %power, %power
  %rest = lshr i32 %bits, 1
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %end, label %step
end:
  %negative = icmp slt i32 %n, 0
  br i1 %negative, label %invert, label %return, !prof !0
invert:
  %inverse = fdiv double 1.0, %after
  br label %return
return:
  %result = phi double [ %after, %end ], [ %inverse, %invert ]
  ret double %result
}

; Marks a branch as unlikely, or LLVM would do the division behind it every time.
!0 = !{!"branch_weights", i32 1, i32 2000}
