; passes: cold_extensions

declare void @warploom.panic(i32, i64) noreturn nounwind cold

define void @unsigned(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; check: fail:
  ; check: cvt.u64.u32 ...(i32 %i)
  ; not: panic(i32 1, i64 %index)
  ; check: ptr %p, i64 %index
entry:
  %index = zext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %index)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}

define void @signed(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; check: cvt.s64.s32 ...(i32 %i)
entry:
  %index = sext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %index)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}

define void @two_cold_edges(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; count 1: asm
  ; not: [ %index
entry:
  %index = zext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  switch i32 %i, label %stop [ i32 1, label %stop ]
stop:
  %shown = phi i64 [ %index, %fail ], [ %index, %fail ]
  call void @warploom.panic(i32 1, i64 %shown)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}

define void @warm_edge(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; not: asm
entry:
  %index = zext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  %shown = phi i64 [ %index, %entry ]
  call void @warploom.panic(i32 1, i64 %shown)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}

define void @from_16_bits(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; not: asm
entry:
  %index = zext i16 %short to i64
  br i1 %ok, label %pass, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %index)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}

define void @not_an_index(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; not: asm
entry:
  %index = zext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  call void @warploom.panic(i32 1, i64 %index)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %at
  ret void
}

define void @no_cold_use(ptr %p, i32 %i, i16 %short, i1 %ok) {
  ; not: asm
entry:
  %index = zext i32 %i to i64
  br i1 %ok, label %pass, label %fail
fail:
  call void @warploom.panic(i32 1, i64 0)
  unreachable
pass:
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %at
  ret void
}
