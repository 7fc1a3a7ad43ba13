; passes: addresses

declare void @llvm.nvvm.barrier.cta.sync.all(i32)

define void @next_row(ptr addrspace(1) %p, i64 %i, i64 %width) {
  ; check: mul i64 %width, 4
  ; check: getelementptr i8, ptr addrspace(1) %at1
  ; not: store i32 2, ptr addrspace(1) %at2
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  %j = add i64 %i, %width
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @barrier(ptr addrspace(1) %p, i64 %i, i64 %width) {
  ; check: store i32 2, ptr addrspace(1) %at2
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %j = add i64 %i, %width
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @no_simple_step(ptr addrspace(1) %p, i64 %i, i64 %width) {
  ; check: store i32 2, ptr addrspace(1) %at2
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  %j = mul i64 %i, %width
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @may_wrap_in_32_bits(ptr addrspace(1) %p, i32 %x) {
  ; check: store i32 2, ptr addrspace(1) %at2
  %i = zext i32 %x to i64
  %y = add i32 %x, 1
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 1, ptr addrspace(1) %at1
  %j = zext i32 %y to i64
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 2, ptr addrspace(1) %at2
  ret void
}

; Only the first access, which may be skipped, shows that `%half` is not poison.
define void @step_may_be_poison(ptr addrspace(1) %p, i64 %i, i64 %width, i1 %c) {
  ; check: store i32 2, ptr addrspace(1) %at2
  %gap = sub nuw i64 %width, 8
  %half = lshr i64 %gap, 1
  %j = add i64 %i, %half
  br i1 %c, label %first, label %second
first:
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %j
  store i32 1, ptr addrspace(1) %at1
  br label %second
second:
  %at2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store i32 2, ptr addrspace(1) %at2
  ret void
}

define void @two_steps(ptr addrspace(1) %p, i64 %i, i64 %width) {
  ; check: add i64 %i, %width
  ; check: %at1 = getelementptr i32, ptr addrspace(1) %p
  %row = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %at1 = getelementptr inbounds i32, ptr addrspace(1) %row, i64 %width
  store i32 1, ptr addrspace(1) %at1
  ret void
}

define void @signed_extensions(ptr %out, i32 "warploom-range"="0 2147483648" %small, i32 %any) {
  ; check: zext i32 %small
  ; check: sext i32 %any
  %a = sext i32 %small to i64
  %b = sext i32 %any to i64
  store i64 %a, ptr %out
  store i64 %b, ptr %out
  ret void
}

define void @equal_steps_from_row_to_row(ptr addrspace(1) %p, i64 %i, i64 %pitch) {
  ; count 2: mul i64 %pitch, 4
  ; not: mul i64 %pitch, 8
  %j = add i64 %i, %pitch
  %k = add i64 %j, %pitch
  %first = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %second = getelementptr i32, ptr addrspace(1) %p, i64 %j
  %third = getelementptr i32, ptr addrspace(1) %p, i64 %k
  store i32 1, ptr addrspace(1) %first
  store i32 2, ptr addrspace(1) %second
  store i32 3, ptr addrspace(1) %third
  ret void
}
