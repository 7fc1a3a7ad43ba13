; passes: small_launch small_fields function(mem2reg) small_fields
; parameters: 40 8 8 8

; The argument has three sizes after a seed, and one more word. The sizes pass through a variable, which hides them at first.
define void @warploom.entry(ptr readonly byval([40 x i8]) align 8 %layout, i64 %axis, ptr addrspace(1) %mailbox, i64 %tag) {
  ; check: words [8, 16, 24, 40]
  ; check: %size = load ...!range
  ; count 1: !range
entry:
  %variable = alloca i64
  %inside = icmp ult i64 %axis, 3
  br i1 %inside, label %read, label %done
read:
  %sizes = getelementptr i8, ptr %layout, i64 8
  %at = getelementptr i64, ptr %sizes, i64 %axis
  %size = load i64, ptr %at
  store i64 %size, ptr %variable
  %copy = load i64, ptr %variable
  %fits = icmp ult i64 %copy, %tag
  br label %done
done:
  ret void
}
