; passes: cpu_code function(instcombine<no-verify-fixpoint>)

target triple = "aarch64-unknown-linux-gnu"

define i64 @conditional_move(i64 %old, i64 %new, i8 %condition) {
  ; check: icmp eq i8 %condition, 0
  ; check: select i1 ..., i64 %old, i64 %new
  ; not: asm
  %r = call i64 asm "tst ${1:w}, 0xff\0Acsel ${0:x}, ${2:x}, ${3:x}, NE", "=r,r,r,r,0,~{cc}"(i8 %condition, i64 %new, i64 %old, i64 %old)
  ret i64 %r
}

define i32 @mask_if_equal(i32 %a, i32 %b) {
  ; check: icmp eq i32 %a, %b
  ; check: sext i1
  %r = call i32 asm "eor ${0:w}, ${1:w}, ${2:w}; cmp ${0:w}, #0; csetm ${0:w}, eq // Done.", "=&r,r,r"(i32 %a, i32 %b)
  ret i32 %r
}

define i64 @barrier(i64 %a) {
  ; check: ret i64 %a
  %r = call i64 asm "/* ${0:x} */", "=r,0"(i64 %a)
  ret i64 %r
}

; A test of bits does not set the carry as a comparison does.
define i32 @carry_after_a_test(i32 %a) {
  ; check: asm
  %r = call i32 asm "tst ${1:w}, 1; cset ${0:w}, hs", "=r,r"(i32 %a)
  ret i32 %r
}
