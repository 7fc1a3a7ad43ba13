; passes: keep_roots_conditional function(instsimplify) keep_roots_conditional function(instsimplify,simplifycfg)

define float @guarded(float %d) {
  ; check: br i1 %positive
  ; check: sqrt.rn.f32
  ; not: llvm.sqrt
entry:
  %positive = fcmp ogt float %d, 0.0
  br i1 %positive, label %root, label %done
root:
  %r = call float @llvm.sqrt.f32(float %d)
  br label %done
done:
  %x = phi float [ 0.0, %entry ], [ %r, %root ]
  ret float %x
}

define double @wide(double %d) {
  ; check: sqrt.rn.f64 ..."=d,d"
  %r = call double @llvm.sqrt.f64(double %d)
  ret double %r
}

define float @becomes_a_constant() {
  ; check: ret float 2.0
  %d = fadd float 1.0, 3.0
  %r = call float @llvm.sqrt.f32(float %d)
  ret float %r
}
