; passes: fuse_reduce

declare void @drop(ptr)

; `<core::Filter as Iterator>::reduce::<test::add>`.
define i32 @_RINvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; not: 4fold
  ; count 1: call ...4next(
  ; check: call i32 @_RNvC4test3add(ptr ..., i32 %first)
  %item = call { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; `fold` does not reach `test::sub`.
define i32 @_RINvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3subE(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; A range does not search.
define i32 @_RINvYNtC4core5RangeNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtC4core5RangeNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtC4core5RangeNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; It has a destructor.
define i32 @_RINvYNtC4core5OwnedNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtC4core5OwnedNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtC4core5OwnedNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  call void @drop(ptr %iter)
  ret i32 0
}

; The rest is what those call.
define i32 @_RNvC4test3add(ptr noalias %closure, i32 %a, i32 %b) {
  ; check: ret
  %sum = add i32 %a, %b
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
  ; check: ret
entry:
  br label %search
search:
  %item = load { i1, i32 }, ptr %iter
  %found = extractvalue { i1, i32 } %item, 0
  br i1 %found, label %done, label %search
done:
  ret { i1, i32 } %item
}

define i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtC4core5RangeNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
  ; check: ret
  %item = load { i1, i32 }, ptr %iter
  ret { i1, i32 } %item
}

define i32 @_RNvYNtC4core5RangeNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtC4core5OwnedNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
  ; check: ret
entry:
  br label %search
search:
  %item = load { i1, i32 }, ptr %iter
  %found = extractvalue { i1, i32 } %item, 0
  br i1 %found, label %done, label %search
done:
  ret { i1, i32 } %item
}

define i32 @_RNvYNtC4core5OwnedNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}
