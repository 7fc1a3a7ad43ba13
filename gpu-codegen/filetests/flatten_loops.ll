; passes: flatten_loops

declare i1 @test(i64)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}

define i64 @filter() {
  ; check: %i = phi i64 [ 0, %entry ], [ %next, %body ], [ %next, %search ]
  ; check: %sum = phi i64 [ 0, %entry ], [ %more, %body ], [ %sum, %search ]
  ; check: br i1 %found, label %body, label %outer
  ; count 2: phi
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %more, %body ]
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search
body:
  %more = add i64 %sum, %i
  %again = call i1 @test(i64 %more)
  br i1 %again, label %outer, label %done
done:
  ret i64 %more
}

; The test still sees where the search began.
define void @hoisted_test() {
  ; check: %i = phi i64 [ 0, %entry ], [ %next, %body ], [ %next, %search ]
  ; check: %held = phi i64 [ 0, %entry ], [ %next, %body ], [ %held, %search ]
  ; check: %small = icmp ult i64 %held, 33
  ; check: br i1 %found, label %body, label %outer
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  %small = icmp ult i64 %held, 33
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %passes = call i1 @test(i64 %i)
  %found = and i1 %passes, %small
  br i1 %found, label %body, label %search
body:
  %again = call i1 @test(i64 %i)
  br i1 %again, label %outer, label %done
done:
  ret void
}

define void @loads_before_the_search(ptr %limit) {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  %end = load i64, ptr %limit
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  store i64 %i, ptr %limit
  %found = call i1 @test(i64 %end)
  br i1 %found, label %body, label %search
body:
  %again = call i1 @test(i64 %i)
  br i1 %again, label %outer, label %done
done:
  ret void
}

define void @starts_again() {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  br label %search
search:
  %i = phi i64 [ 0, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search
body:
  %again = call i1 @test(i64 %i)
  br i1 %again, label %outer, label %done
done:
  ret void
}

define void @remembers_its_start() {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search
body:
  %again = call i1 @test(i64 %held)
  br i1 %again, label %outer, label %done
done:
  ret void
}

define void @works_before_the_search() {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  call i1 @test(i64 0)
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search
body:
  %again = call i1 @test(i64 %i)
  br i1 %again, label %outer, label %done
done:
  ret void
}

define void @has_a_hint() {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search, !llvm.loop !0
body:
  %again = call i1 @test(i64 %i)
  br i1 %again, label %outer, label %done
done:
  ret void
}

; The header's phi would need two values for one predecessor.
define void @one_latch_for_both() {
  ; check: br i1 %found, label %outer, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %skipped, %search ]
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %skipped = add i64 %i, 2
  %found = call i1 @test(i64 %i)
  br i1 %found, label %outer, label %search
}

; The threads of a warp find their items in different iterations, and must still meet at each one.
define void @warp_operation_in_the_body() {
  ; check: br i1 %found, label %body, label %search
entry:
  br label %outer
outer:
  %held = phi i64 [ 0, %entry ], [ %next, %body ]
  br label %search
search:
  %i = phi i64 [ %held, %outer ], [ %next, %search ]
  %next = add i64 %i, 1
  %found = call i1 @test(i64 %i)
  br i1 %found, label %body, label %search
body:
  call void asm sideeffect "mma.sync.aligned", ""() convergent
  br label %outer
}
