; passes: prove_checks
; parameters: 8 8 8

; An unrolled binary search has 2²⁸ paths through it, and must not be followed along each.
define void @search(i64 "warploom-element-size"="4" %len, i64 %x0, ptr %p) {
  ; check: br i1 true
  ; holds: <1> 268435456 0
  ; fails: <1> 268435456 1
  %c0 = load volatile i1, ptr %p
  %y0 = add i64 %x0, 134217728
  %x1 = select i1 %c0, i64 %y0, i64 %x0
  %c1 = load volatile i1, ptr %p
  %y1 = add i64 %x1, 67108864
  %x2 = select i1 %c1, i64 %y1, i64 %x1
  %c2 = load volatile i1, ptr %p
  %y2 = add i64 %x2, 33554432
  %x3 = select i1 %c2, i64 %y2, i64 %x2
  %c3 = load volatile i1, ptr %p
  %y3 = add i64 %x3, 16777216
  %x4 = select i1 %c3, i64 %y3, i64 %x3
  %c4 = load volatile i1, ptr %p
  %y4 = add i64 %x4, 8388608
  %x5 = select i1 %c4, i64 %y4, i64 %x4
  %c5 = load volatile i1, ptr %p
  %y5 = add i64 %x5, 4194304
  %x6 = select i1 %c5, i64 %y5, i64 %x5
  %c6 = load volatile i1, ptr %p
  %y6 = add i64 %x6, 2097152
  %x7 = select i1 %c6, i64 %y6, i64 %x6
  %c7 = load volatile i1, ptr %p
  %y7 = add i64 %x7, 1048576
  %x8 = select i1 %c7, i64 %y7, i64 %x7
  %c8 = load volatile i1, ptr %p
  %y8 = add i64 %x8, 524288
  %x9 = select i1 %c8, i64 %y8, i64 %x8
  %c9 = load volatile i1, ptr %p
  %y9 = add i64 %x9, 262144
  %x10 = select i1 %c9, i64 %y9, i64 %x9
  %c10 = load volatile i1, ptr %p
  %y10 = add i64 %x10, 131072
  %x11 = select i1 %c10, i64 %y10, i64 %x10
  %c11 = load volatile i1, ptr %p
  %y11 = add i64 %x11, 65536
  %x12 = select i1 %c11, i64 %y11, i64 %x11
  %c12 = load volatile i1, ptr %p
  %y12 = add i64 %x12, 32768
  %x13 = select i1 %c12, i64 %y12, i64 %x12
  %c13 = load volatile i1, ptr %p
  %y13 = add i64 %x13, 16384
  %x14 = select i1 %c13, i64 %y13, i64 %x13
  %c14 = load volatile i1, ptr %p
  %y14 = add i64 %x14, 8192
  %x15 = select i1 %c14, i64 %y14, i64 %x14
  %c15 = load volatile i1, ptr %p
  %y15 = add i64 %x15, 4096
  %x16 = select i1 %c15, i64 %y15, i64 %x15
  %c16 = load volatile i1, ptr %p
  %y16 = add i64 %x16, 2048
  %x17 = select i1 %c16, i64 %y16, i64 %x16
  %c17 = load volatile i1, ptr %p
  %y17 = add i64 %x17, 1024
  %x18 = select i1 %c17, i64 %y17, i64 %x17
  %c18 = load volatile i1, ptr %p
  %y18 = add i64 %x18, 512
  %x19 = select i1 %c18, i64 %y18, i64 %x18
  %c19 = load volatile i1, ptr %p
  %y19 = add i64 %x19, 256
  %x20 = select i1 %c19, i64 %y19, i64 %x19
  %c20 = load volatile i1, ptr %p
  %y20 = add i64 %x20, 128
  %x21 = select i1 %c20, i64 %y20, i64 %x20
  %c21 = load volatile i1, ptr %p
  %y21 = add i64 %x21, 64
  %x22 = select i1 %c21, i64 %y21, i64 %x21
  %c22 = load volatile i1, ptr %p
  %y22 = add i64 %x22, 32
  %x23 = select i1 %c22, i64 %y22, i64 %x22
  %c23 = load volatile i1, ptr %p
  %y23 = add i64 %x23, 16
  %x24 = select i1 %c23, i64 %y23, i64 %x23
  %c24 = load volatile i1, ptr %p
  %y24 = add i64 %x24, 8
  %x25 = select i1 %c24, i64 %y24, i64 %x24
  %c25 = load volatile i1, ptr %p
  %y25 = add i64 %x25, 4
  %x26 = select i1 %c25, i64 %y25, i64 %x25
  %c26 = load volatile i1, ptr %p
  %y26 = add i64 %x26, 2
  %x27 = select i1 %c26, i64 %y26, i64 %x26
  %c27 = load volatile i1, ptr %p
  %y27 = add i64 %x27, 1
  %x28 = select i1 %c27, i64 %y27, i64 %x27
  %ok = icmp ult i64 %x28, %len
  br i1 %ok, label %done, label %fail
done:
  ret void
fail:
  unreachable
}
