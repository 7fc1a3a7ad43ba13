; passes: assume_alignment

define void @equal(ptr %p) {
  ; check: yes:
  ; check: icmp eq i64 %low, 0
  ; check: llvm.assume
  ; check: no:
  ; count 1: llvm.assume
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  %test = icmp eq i64 %low, 0
  br i1 %test, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @unequal(ptr %p) {
  ; check: no:
  ; check: llvm.assume
  ; count 1: llvm.assume
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  %test = icmp ne i64 %low, 0
  br i1 %test, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @another_remainder(ptr %p) {
  ; not: llvm.assume
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  %test = icmp eq i64 %low, 4
  br i1 %test, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @reached_either_way(ptr %p) {
  ; not: llvm.assume
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  %test = icmp eq i64 %low, 0
  br i1 %test, label %yes, label %no
yes:
  ret void
no:
  br label %yes
}
