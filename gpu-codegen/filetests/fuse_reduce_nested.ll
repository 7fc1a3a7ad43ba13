; passes: fuse_reduce

; `core::chain::Chain`.
define i32 @_RINvYNtNtC4core5chain5ChainNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtNtC4core5chain5ChainNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtNtC4core5chain5ChainNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; `core::flatten::FlatMap`.
define i32 @_RINvYNtNtC4core7flatten7FlatMapNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtNtC4core7flatten7FlatMapNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtNtC4core7flatten7FlatMapNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; `core::filter::Filter`, which differs only in its name.
define i32 @_RINvYNtNtC4core6filter6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addE(ptr %iter) {
  ; not: 4fold
  %item = call { i1, i32 } @_RNvYNtNtC4core6filter6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtNtC4core6filter6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 0
}

; The rest is what those call.
define i32 @_RNvC4test3add(ptr noalias %closure, i32 %a, i32 %b) {
  ; check: ret
  %sum = add i32 %a, %b
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtNtC4core5chain5ChainNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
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

define i32 @_RNvYNtNtC4core5chain5ChainNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtNtC4core7flatten7FlatMapNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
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

define i32 @_RNvYNtNtC4core7flatten7FlatMapNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}

define { i1, i32 } @_RNvYNtNtC4core6filter6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter) {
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

define i32 @_RNvYNtNtC4core6filter6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first) {
  ; check: ret
  %sum = call i32 @_RNvC4test3add(ptr %iter, i32 %first, i32 1)
  ret i32 %sum
}
