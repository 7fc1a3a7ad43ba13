; passes: fuse_reduce

; The first item is used after `fold`, which the loop would reach without computing it.
define i32 @_RINvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addEC1a(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  br i1 %is_some, label %some, label %none
some:
  %first = extractvalue { i1, i32 } %item, 1
  %sum = call i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  %both = add i32 %sum, %first
  ret i32 %both
none:
  ret i32 0
}

; Here it would be the payload of the final `None`.
define i32 @_RINvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addEC1b(ptr %iter) {
  ; check: call ...4fold(
  %item = call { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  %first = extractvalue { i1, i32 } %item, 1
  br i1 %is_some, label %some, label %none
some:
  %sum = call i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  br label %after
after:
  %both = add i32 %sum, %first
  ret i32 %both
none:
  ret i32 0
}

; An empty iterator leaves in the first iteration.
define i32 @_RINvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator6reduceNvC4test3addEC1c(ptr %iter) {
  ; not: 4fold
  %item = call { i1, i32 } @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4next(ptr %iter)
  %is_some = extractvalue { i1, i32 } %item, 0
  %first = extractvalue { i1, i32 } %item, 1
  br i1 %is_some, label %some, label %none
some:
  %sum = call i32 @_RNvYNtC4core6FilterNtNtNtNtC4core4iter6traits8iterator8Iterator4fold(ptr %iter, i32 %first)
  ret i32 %sum
none:
  ret i32 %first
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
