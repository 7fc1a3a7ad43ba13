; passes: prove_sure_checks
; parameters: 8 8 8

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @arguments_decide(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="4" %len, i64 %i) {
  ; check: br i1 true
  ; holds: <1> 0 8 7
  ; fails: <1> 0 7 7
  %wanted = icmp ne i64 %i, 99
  br i1 %wanted, label %access, label %done
access:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @data_decides(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="4" %len, i64 %i) {
  ; check: br i1 %ok
  %wanted = load i1, ptr addrspace(1) %p
  br i1 %wanted, label %access, label %done
access:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
}

define void @every_span_is_aligned(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="16" %len, i64 %i) {
  ; check: define ...align 16 %p
  ; holds: <1> 4096
  ; fails: <1> 4104
  %element = getelementptr [16 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}

define void @some_spans_are_not(ptr addrspace(1) align 4 %p, i64 "warploom-element-size"="4" %len, i64 %i) {
  ; check: define ...align 4 %p
  %element = getelementptr [16 x i8], ptr addrspace(1) %p, i64 %i
  %at = getelementptr i8, ptr addrspace(1) %element, i64 4
  %x = load i32, ptr addrspace(1) %element
  %y = load i32, ptr addrspace(1) %at
  ret void
}
