; passes: prove_checks
; parameters: 8 8 8 8 8

; The payload of a `None` is `undef`, and `false & undef` is false: the last check is reached, and must stay.
define void @none(i64 noundef %a, i64 noundef %b, i64 noundef %k, i64 noundef %len, ptr %p) {
  ; holds: <1> 1 2 9 10
  ; fails: <1> 1 2 1000 10
entry:
  %some = icmp uge i64 %a, %b
  br i1 %some, label %make, label %join
make:
  %d = sub i64 %a, %b
  store i64 1, ptr %p
  br label %join
join:
  %v = phi i64 [%d, %make], [undef, %entry]
  %small = icmp ult i64 %v, 8
  %both = and i1 %some, %small
  br i1 %both, label %done, label %else
else:
  %c = icmp ult i64 %k, %len
  br i1 %c, label %ok, label %bad
ok:
  %q = getelementptr i8, ptr %p, i64 %k
  store i8 0, ptr %q
  br label %done
done:
  ret void
bad:
  call void asm sideeffect "trap;", ""()
  unreachable
}
