; passes: split_locals function(instsimplify,dce)

define i64 @items_and_length(i64 %i) {
  ; check: alloca [16 x i8], align 8
  ; check: alloca [8 x i8], align 8
  ; count 2: @llvm.lifetime.start
  ; check: store i64 1, ptr %stack.part1
  ; count 2: alloca
  %stack = alloca [24 x i8], align 8
  call void @llvm.lifetime.start.p0(i64 24, ptr %stack)
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @copy_is_split(i64 %i, ptr %from) {
  ; check: memcpy...%stack.part, ptr align 8 %from, i64 16,
  ; check: getelementptr inbounds i8, ptr %from, i64 16
  ; check: memcpy...%stack.part1, ...i64 8,
  %stack = alloca [24 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %stack, ptr align 8 %from, i64 24, i1 false)
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @part_is_less_aligned(i64 %i) {
  ; check: alloca [12 x i8], align 8
  ; check: alloca [12 x i8], align 4
  ; check: store i64 1, ...align 4
  %stack = alloca [24 x i8], align 8
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  %ok = icmp ult i64 %i, 3
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @index_reaches_the_length(i64 %i) {
  ; count 1: alloca
  ; check: %stack = alloca
  %stack = alloca [24 x i8], align 8
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  %ok = icmp ult i64 %i, 5
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @access_crosses(i64 %i) {
  ; count 1: alloca
  ; check: %stack = alloca
  %stack = alloca [24 x i8], align 8
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  store i192 0, ptr %stack
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @address_escapes(i64 %i, ptr %out) {
  ; count 1: alloca
  ; check: %stack = alloca
  %stack = alloca [24 x i8], align 8
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  store ptr %len, ptr %out
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

define i64 @copy_within(i64 %i) {
  ; count 1: alloca
  ; check: %stack = alloca
  %stack = alloca [24 x i8], align 8
  %len = getelementptr i8, ptr %stack, i64 16
  store i64 1, ptr %len, align 8
  call void @llvm.memmove.p0.p0.i64(ptr %stack, ptr %len, i64 8, i1 false)
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %push, label %done
push:
  %item = getelementptr i32, ptr %stack, i64 %i
  store i32 7, ptr %item, align 4
  br label %done
done:
  %result = load i64, ptr %len, align 8
  ret i64 %result
}

; An `i24` covers three bytes, so the last element ends where the next field begins.
define i8 @elements_of_three_bytes(i64 %i) {
  ; check: alloca [12 x i8]
  ; check: alloca [1 x i8]
  %pixels = alloca [13 x i8]
  %flag = getelementptr i8, ptr %pixels, i64 12
  store i8 1, ptr %flag
  %ok = icmp ult i64 %i, 4
  br i1 %ok, label %write, label %done
write:
  %pixel = getelementptr [3 x i8], ptr %pixels, i64 %i
  store i24 7, ptr %pixel, align 1
  br label %done
done:
  %result = load i8, ptr %flag
  ret i8 %result
}

define void @last_element_of_three_bytes(i64 "warploom-range"="0 3" %i) {
  ; check: alloca [11 x i8]
  %pixels = alloca [12 x i8]
  %colours = getelementptr i8, ptr %pixels, i64 1
  %pixel = getelementptr [4 x i8], ptr %colours, i64 %i
  store i24 7, ptr %pixel, align 1
  ret void
}
