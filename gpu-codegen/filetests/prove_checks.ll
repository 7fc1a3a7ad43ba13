; passes: prove_checks
; parameters: 8 8 8 8

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @one_for_each_thread(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <4> 1024
  ; fails: <4> 1023
  ; fails: <5> 1024
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %block = zext i32 %ctaid to i64
  %first = shl i64 %block, 8
  %i = or disjoint i64 %first, %t
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The test of the column is all that keeps the last row within the slice.
define void @row_and_column(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1, 3> 300 100
  ; fails: <1, 3> 299 100
  ; fails: <1, 4> 300 100
  ; holds: <1, 3> 0 0
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %y = zext i32 %ctaid to i64
  %inside = icmp ult i64 %t, %a
  br i1 %inside, label %access, label %done
access:
  %row = mul i64 %y, %a
  %i = add i64 %row, %t
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @test_on_one_path_only(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 256 100
  ; fails: <1> 255 100
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %inside = icmp ult i64 %t, %a
  br i1 %inside, label %side, label %access
side:
  store i32 1, ptr addrspace(1) %p
  br label %access
access:
  %i = add i64 %t, 0
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; A negative number is less than any size, and is a very large index.
define void @signed_test(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 100 100 0
  ; fails: <1> 100 100 -1
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %i = add i64 %t, %b
  %inside = icmp slt i64 %i, %a
  br i1 %inside, label %access, label %done
access:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @wraps_in_32_bits(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 256 4294967296
  ; fails: <1> 256 4294967295
  ; holds: <1> 4294967296 4294967295
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %low = trunc i64 %a to i32
  %sum = add i32 %tid, %low
  %i = zext i32 %sum to i64
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @extends_the_sign(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 2147483648 2147483392
  ; fails: <1> 4294967296 2147483393
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %low = trunc i64 %a to i32
  %sum = add i32 %tid, %low
  %i = sext i32 %sum to i64
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The sum of bytes can wrap, so its test says nothing of the 64-bit one.
define void @test_of_a_wrapped_sum(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 256 0
  ; fails: <1> 256 200
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %byte = trunc i32 %tid to i8
  %low = trunc i64 %a to i8
  %sum = add i8 %byte, %low
  %wrapped = zext i8 %sum to i64
  %inside = icmp ult i64 %wrapped, 100
  br i1 %inside, label %access, label %done
access:
  %t = zext i8 %byte to i64
  %wide = zext i8 %low to i64
  %i = add i64 %t, %wide
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @chosen(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 100 100 99
  ; fails: <1> 100 101 99
  ; fails: <1> 100 100 100
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %inside = icmp ult i64 %t, %a
  %i = select i1 %inside, i64 %t, i64 %b
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @loaded(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %ok
  %i = load i64, ptr addrspace(1) %p
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @loaded_and_masked(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 true
  ; holds: <1> 256
  ; fails: <1> 255
  %word = load i64, ptr addrspace(1) %p
  %i = and i64 %word, 255
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; Once frozen, a sum that violated its no-wrap flag is an arbitrary value.
define void @frozen(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %ok
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %sum = add nuw i64 %t, %a
  %i = freeze i64 %sum
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @one_clause_of_two(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %other
  ; holds: <1> 256
  ; fails: <1> 255
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %loaded = load i64, ptr addrspace(1) %p
  %own = icmp ult i64 %t, %len
  %other = icmp ult i64 %loaded, %len
  %ok = and i1 %own, %other
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; Neither check may depend on the other.
define void @same_check_twice(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; count 2: br i1 true
  ; holds: <1> 256
  ; fails: <1> 255
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %first = icmp ult i64 %t, %len
  br i1 %first, label %again, label %fail
again:
  %ok = icmp ult i64 %t, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @assumed(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; holds: <1> 256
  ; fails: <1> 255
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %ok = icmp ult i64 %t, %len
  br i1 %ok, label %pass, label %fail
pass:
  call void @llvm.assume(i1 %ok)
  br label %done
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; The path to the panic has a side effect, so this is no check.
define void @seen_before_the_panic(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: br i1 %..., label %done
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext i32 %tid to i64
  %ok = icmp ult i64 %t, %len
  br i1 %ok, label %done, label %count
count:
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  br label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @proved_check_is_assumed(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; check: call void @llvm.assume(i1 %ok)
  ; holds: <1> 8 7
  %ok = icmp ult i64 %a, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

; `%ok` may be poison where `%first` is false.
define void @half_a_check_is_not_assumed(i64 "warploom-element-size"="4" %len, i64 %a, i64 %b, ptr addrspace(1) %p) {
  ; not: llvm.assume
  ; check: br i1 %first
  %first = load i1, ptr addrspace(1) %p
  %ok = icmp ult i64 %a, %len
  %both = select i1 %first, i1 %ok, i1 false
  br i1 %both, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}
