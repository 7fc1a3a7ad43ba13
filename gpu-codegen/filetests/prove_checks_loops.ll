; passes: prove_checks
; parameters: 8 8 8 8

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @counts_up(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 100 100
  ; fails: <1> 99 100
  ; fails: <1> 0 0
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %a
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @tests_before_the_step(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 101 100
  ; fails: <1> 100 100
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %a
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; From zero it wraps.
define void @counts_down(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 101 100
  ; fails: <1> 100 100
  ; fails: <1> 101 0
entry:
  br label %loop
loop:
  %i = phi i64 [ %a, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, -1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @strides(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 1000 1000 256
  ; fails: <1> 999 1000 256
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  br label %loop
loop:
  %i = phi i64 [ %t, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, %b
  %more = icmp ult i64 %next, %a
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @may_step_over_its_limit(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 97 100
  ; fails: <1> 96 100
  ; fails: <1> 1000 101
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, 4
  %more = icmp ne i64 %next, %a
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @own_limit(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 255
  ; fails: <1> 254
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %any = icmp ne i64 %t, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %t
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The first thread wraps through every value.
define void @own_limit_may_be_zero(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %ok
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %t
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The limit can fall behind the counter.
define void @limit_moves(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %ok
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %word = load volatile i64, ptr addrspace(1) %p
  %byte = and i64 %word, 255
  %limit = call i64 @llvm.umax.i64(i64 %byte, i64 1)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The condition of the backedge does not hold at the exit.
define void @after_the_loop(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 101 100
  ; fails: <1> 100 100
entry:
  br label %loop
loop:
  %previous = phi i64 [ 0, %entry ], [ %i, %loop ]
  %i = add i64 %previous, 1
  %more = icmp ult i64 %i, %a
  br i1 %more, label %loop, label %after
after:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; With no counter, all that is known is that the check passed in the previous iteration.
define void @two_entries(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 100 100
  ; fails: <1> 99 100
  ; fails: <1> 100 0
entry:
  %odd = trunc i64 %b to i1
  br i1 %odd, label %loop, label %latch
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %last = phi i64 [ 0, %entry ], [ %i, %loop ]
  %next = add i64 %last, 1
  %more = icmp ne i64 %next, %a
  br i1 %more, label %loop, label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}
