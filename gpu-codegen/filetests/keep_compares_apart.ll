; passes: keep_compares_apart

define i1 @one_limit(i64 %a, i64 %b, i64 %m, i64 %n) {
  ; check: setp.lt.u64 ...(i64 %b, i64 %n)
  ; count 1: setp
  %x = icmp ult i64 %a, %n
  %y = icmp ult i64 %b, %n
  %both = and i1 %x, %y
  ret i1 %both
}

define i1 @signed(i64 %a, i64 %b, i64 %m, i64 %n) {
  ; check: setp.ge.s64
  %x = icmp sge i64 %a, %n
  %y = icmp sge i64 %b, %n
  %both = and i1 %x, %y
  ret i1 %both
}

define i1 @two_limits(i64 %a, i64 %b, i64 %m, i64 %n) {
  ; not: setp
  %x = icmp ult i64 %a, %n
  %y = icmp ult i64 %b, %m
  %both = and i1 %x, %y
  ret i1 %both
}

define i1 @words(i32 %a, i32 %b, i32 %m, i32 %n) {
  ; check: setp.lt.u32 ..."=b,r,r"(i32 %b, i32 %n)
  ; count 1: setp
  %x = icmp ult i32 %a, %n
  %y = icmp ult i32 %b, %n
  %both = and i1 %x, %y
  ret i1 %both
}

define i1 @equality(i64 %a, i64 %b, i64 %m, i64 %n) {
  ; not: setp
  %x = icmp eq i64 %a, %n
  %y = icmp eq i64 %b, %n
  %both = and i1 %x, %y
  ret i1 %both
}

define i1 @halves(i16 %a, i16 %b, i16 %n) {
  ; not: setp
  %x = icmp ult i16 %a, %n
  %y = icmp ult i16 %b, %n
  %both = and i1 %x, %y
  ret i1 %both
}
