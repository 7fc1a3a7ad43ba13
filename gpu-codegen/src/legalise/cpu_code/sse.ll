; Each stands in for the intrinsic whose name follows "shim.".

; x86 gives the second operand when they are equal or either is NaN.
define <4 x float> @shim.x86.sse.min.ps(<4 x float> %a, <4 x float> %b) alwaysinline {
  %first = fcmp olt <4 x float> %a, %b
  %result = select <4 x i1> %first, <4 x float> %a, <4 x float> %b
  ret <4 x float> %result
}

define <4 x float> @shim.x86.sse.max.ps(<4 x float> %a, <4 x float> %b) alwaysinline {
  %first = fcmp ogt <4 x float> %a, %b
  %result = select <4 x i1> %first, <4 x float> %a, <4 x float> %b
  ret <4 x float> %result
}

; The low two bits choose equal, less, at most or unordered; the third negates.
define <4 x float> @shim.x86.sse.cmp.ps(<4 x float> %a, <4 x float> %b, i8 %code) alwaysinline {
  %equal = fcmp oeq <4 x float> %a, %b
  %less = fcmp olt <4 x float> %a, %b
  %at.most = fcmp ole <4 x float> %a, %b
  %unordered = fcmp uno <4 x float> %a, %b
  %code.1 = lshr i8 %code, 1
  %code.2 = lshr i8 %code, 2
  %bit.0 = trunc i8 %code to i1
  %bit.1 = trunc i8 %code.1 to i1
  %bit.2 = trunc i8 %code.2 to i1
  %low = select i1 %bit.0, <4 x i1> %less, <4 x i1> %equal
  %high = select i1 %bit.0, <4 x i1> %unordered, <4 x i1> %at.most
  %test = select i1 %bit.1, <4 x i1> %high, <4 x i1> %low
  %negated = xor <4 x i1> %test, splat (i1 true)
  %answer = select i1 %bit.2, <4 x i1> %negated, <4 x i1> %test
  %mask = sext <4 x i1> %answer to <4 x i32>
  %result = bitcast <4 x i32> %mask to <4 x float>
  ret <4 x float> %result
}

; NaN and whatever is out of range give `i32::MIN`.
define <4 x i32> @shim.x86.sse2.cvttps2dq(<4 x float> %a) alwaysinline {
  %size = call <4 x float> @llvm.fabs.v4f32(<4 x float> %a)
  %fits = fcmp olt <4 x float> %size, splat (float 2147483648.0)
  %whole = fptosi <4 x float> %a to <4 x i32>
  %result = select <4 x i1> %fits, <4 x i32> %whole, <4 x i32> splat (i32 -2147483648)
  ret <4 x i32> %result
}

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
