; passes: resolve_choices

define void @demanded_after_the_branch(ptr %row, i64 %at, i1 %none) {
  ; check: getelementptr i32, ptr %row, i64 %at
  %x = select i1 %none, i64 undef, i64 %at
  %p = getelementptr i32, ptr %row, i64 %x
  br i1 %none, label %done, label %some
some:
  store i32 1, ptr %p
  br label %done
done:
  ret void
}

define void @demanded_in_both_arms(ptr %row, i64 %at, i1 %none) {
  ; check: getelementptr i32, ptr %row, i64 %x
  %x = select i1 %none, i64 0, i64 %at
  %p = getelementptr i32, ptr %row, i64 %x
  br i1 %none, label %other, label %some
some:
  store i32 1, ptr %p
  ret void
other:
  store i32 2, ptr %p
  ret void
}

define i64 @divisor_is_demanded_where_it_stands(i64 %n, i64 %d, i1 %none) {
  ; check: udiv i64 %n, %x
  %x = select i1 %none, i64 1, i64 %d
  %q = udiv i64 %n, %x
  br i1 %none, label %other, label %some
some:
  ret i64 %q
other:
  ret i64 0
}

define i64 @both_edges_lead_there(i64 %at, i1 %none) {
  ; check: ret i64 %x
  %x = select i1 %none, i64 0, i64 %at
  br i1 %none, label %done, label %done
done:
  ret i64 %x
}

define i64 @extremes(i64 %a, i64 %b) {
  ; check: %sum = add i64 %a, %b
  ; check: add i64 %sum, %signed
  %min = call i64 @llvm.umin.i64(i64 %a, i64 %b)
  %max = call i64 @llvm.umax.i64(i64 %a, i64 %b)
  %signed = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  %sum = add i64 %min, %max
  %all = add i64 %sum, %signed
  %less = icmp ult i64 %a, %b
  br i1 %less, label %yes, label %no
yes:
  ret i64 %all
no:
  ret i64 0
}

; The minimum runs before the branch, and gets poison where `%a < %b`.
define i64 @call_may_now_get_poison(i64 %a, i64 %b) {
  ; check: @llvm.umin.i64(i64 %difference, i64 9)
  ; not: noundef
  %is_less = icmp ult i64 %a, %b
  %difference = sub nuw i64 %a, %b
  %x = select i1 %is_less, i64 0, i64 %difference
  %min = call noundef i64 @llvm.umin.i64(i64 %x, i64 9)
  br i1 %is_less, label %none, label %some
some:
  ret i64 %min
none:
  ret i64 0
}
