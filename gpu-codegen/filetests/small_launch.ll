; passes: small_launch small_fields
; parameters: 8 8 8 8 16 8 8

; Only what serves as a size is assumed to be small. A seed, a plain value and the hidden tag are not.
define void @warploom.entry(ptr addrspace(1) %p, i64 %len, i64 %seed, i64 %stored, ptr readonly byval([16 x i8]) %shape, ptr addrspace(1) %mailbox, i64 %tag) {
  ; check: define ... range(i64 0, 2147483648) ...%len, i64 %seed, i64 %stored, ...%mailbox, i64 %tag
  ; check: blocks 8388607 flat [false, false] words [8, 40]
  ; check: %width = load ...!range
  ; count 1: !range
  %field = getelementptr i8, ptr %shape, i64 8
  %width = load i64, ptr %field
  %plain = load i64, ptr %shape
  %mixed = xor i64 %seed, %tag
  %i = add i64 %width, %mixed
  %fits = icmp ult i64 %i, %len
  %lucky = icmp ult i64 %seed, %tag
  store i64 %stored, ptr addrspace(1) %p
  store i64 %plain, ptr addrspace(1) %p
  ret void
}
