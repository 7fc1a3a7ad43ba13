; passes: hoist_checks

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @exact_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, float %x) {
  ; count 2: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %y = uitofp i64 %k to float
  %root = call float @llvm.sqrt.f32(float %y)
  %wanted = fcmp ogt float %root, %x
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Once the loop is unrolled, ptxas may fold its copy to other bits than the hardware gives the slow path's.
define void @approximate_condition(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, float %x) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %y = uitofp i64 %k to float
  %root = call float @llvm.nvvm.sqrt.approx.ftz.f(float %y)
  %wanted = fcmp ogt float %root, %x
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @inline_approximation(ptr addrspace(1) %p, i64 "warploom-range"="0 1099511627776" %len, i64 %n, float %x) {
  ; check: br i1 %ok1
  ; count 1: panic
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %y = uitofp i64 %k to float
  %root = call float asm "tanh.approx.f32 $0, $1;", "=f,f"(float %y) willreturn memory(none)
  %wanted = fcmp ogt float %root, %x
  br i1 %wanted, label %inside, label %latch
inside:
  %ok1 = icmp ult i64 %k, %len
  br i1 %ok1, label %pass1, label %fail1
fail1:
  call void @warploom.panic(i32 1, i64 %k)
  unreachable
pass1:
  br label %latch
latch:
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
