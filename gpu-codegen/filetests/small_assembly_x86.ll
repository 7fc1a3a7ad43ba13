; passes: cpu_code

; The language tests compare what is translated with the CPU. These must stay, to be refused.

define i64 @other_syntax(i64 %a, i64 %b) {
  ; check: asm
  %r = call i64 asm "mov ${1:q}, ${0:q}", "=r,r,0"(i64 %a, i64 %b)
  ret i64 %r
}

define i64 @jump(i64 %a) {
  ; check: asm
  %r = call i64 asm inteldialect "2: dec ${0:q}; jnz 2b", "=r,0"(i64 %a)
  ret i64 %r
}

define i64 @stack() {
  ; check: asm
  %r = call i64 asm inteldialect "mov ${0:q}, qword ptr [rsp + 8]", "=r"()
  ret i64 %r
}

define i32 @maybe_volatile(ptr %at) {
  ; check: asm
  %r = call i32 asm sideeffect inteldialect "mov ${0:k}, dword ptr [${1:q}]", "=r,r"(ptr %at)
  ret i32 %r
}

define i64 @segment() {
  ; check: asm
  %r = call i64 asm inteldialect "mov ${0:q}, qword ptr fs:[0]", "=r"()
  ret i64 %r
}

define i32 @high_byte(i32 %a) {
  ; check: asm
  %r = call i32 asm inteldialect "mov ${0:h}, 1", "=Q,0"(i32 %a)
  ret i32 %r
}

define i8 @parity(i8 %a) {
  ; check: asm
  %r = call i8 asm inteldialect "test ${0}, ${0}; setp ${0}", "=q,0"(i8 %a)
  ret i8 %r
}

define void @locked(ptr %at) {
  ; check: asm
  call void asm sideeffect inteldialect "lock add dword ptr [${0:q}], 1", "r,~{memory}"(ptr %at)
  ret void
}
