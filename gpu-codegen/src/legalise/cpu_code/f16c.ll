; Each stands in for the intrinsic whose name follows "shim.".

define <8 x i16> @shim.x86.vcvtps2ph.128(<4 x float> %a, i32 %rounding) alwaysinline {
  %halves = fptrunc <4 x float> %a to <4 x half>
  %bits = bitcast <4 x half> %halves to <4 x i16>
  %result = shufflevector <4 x i16> %bits, <4 x i16> zeroinitializer, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 4, i32 4, i32 4>
  ret <8 x i16> %result
}

define <8 x i16> @shim.x86.vcvtps2ph.256(<8 x float> %a, i32 %rounding) alwaysinline {
  %halves = fptrunc <8 x float> %a to <8 x half>
  %result = bitcast <8 x half> %halves to <8 x i16>
  ret <8 x i16> %result
}
