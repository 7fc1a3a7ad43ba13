; passes: split_overlaps function(sroa)

define i32 @a_tag_and_a_payload_read_as_a_word(i8 %tag, i56 %rest) {
  ; not: alloca
  ; check: trunc i56 ...to i24
  ; check: shl i32 ..., 8
  %v = alloca i64, align 8
  store i8 %tag, ptr %v, align 8
  %payload = getelementptr i8, ptr %v, i64 1
  store i56 %rest, ptr %payload, align 1
  %word = load i32, ptr %v, align 8
  ret i32 %word
}

define float @a_float_across_two_words(i32 %low, i32 %high) {
  ; not: alloca
  ; check: lshr i32 %low, 16
  ; check: bitcast i32 ...to float
  %v = alloca [12 x i8], align 4
  store i32 %low, ptr %v, align 4
  %second = getelementptr i8, ptr %v, i64 4
  store i32 %high, ptr %second, align 4
  %middle = getelementptr i8, ptr %v, i64 2
  %x = load float, ptr %middle, align 2
  ret float %x
}

define i8 @an_index_keeps_it_whole(i64 %bytes, i64 %i) {
  ; count 1: store i64
  %v = alloca [8 x i8], align 8
  store i64 %bytes, ptr %v, align 8
  %first = load i8, ptr %v, align 8
  %at = getelementptr i8, ptr %v, i64 %i
  %any = load i8, ptr %at, align 1
  %sum = add i8 %first, %any
  ret i8 %sum
}
