; passes: trim_stacks

define void @stack() {
  ; check: memset...i64 4,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @starts_with_three() {
  ; check: memset...i64 12,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ 3, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @later_stores_are_dropped() {
  ; check: memset...i64 4,
  ; not: store i32 9
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  %second = getelementptr i8, ptr %stack, i64 4
  store i32 9, ptr %second
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @leaves_a_gap() {
  ; check: memset...i64 128,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 2
  br label %loop
done:
  ret void
}

define void @grows_without_writing() {
  ; check: memset...i64 128,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %top
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @unknown_length(i64 %n) {
  ; check: memset...i64 128,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ %n, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @reads_anywhere(i64 %i) {
  ; check: memset...i64 128,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %i
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define void @address_escapes(ptr %out) {
  ; check: memset...i64 128,
entry:
  %stack = alloca [32 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 0, i64 128, i1 false)
  store ptr %stack, ptr %out
  br label %loop
loop:
  %len = phi i64 [ 1, %entry ], [ %top, %loop ], [ %grown, %push ]
  %top = add i64 %len, -1
  %from = getelementptr i32, ptr %stack, i64 %top
  %node = load i32, ptr %from
  switch i32 %node, label %push [ i32 0, label %loop  i32 1, label %done ]
push:
  %to = getelementptr i32, ptr %stack, i64 %len
  store i32 %node, ptr %to
  %grown = add i64 %len, 1
  br label %loop
done:
  ret void
}

define i32 @store_of_three_bytes() {
  ; check: memset...i64 4,
entry:
  %word = alloca i32
  call void @llvm.memset.p0.i64(ptr %word, i8 0, i64 4, i1 false)
  br label %next
next:
  store i24 7, ptr %word
  %result = load i32, ptr %word
  ret i32 %result
}
