; passes: jump_threading

declare void @llvm.nvvm.barrier.cta.sync.all(i32)
declare void @work(i32)

define void @matched(i1 %c) {
  ; not: phi
  ; count 1: br i1
entry:
  br i1 %c, label %some, label %none
some:
  call void @work(i32 1)
  br label %match
none:
  call void @work(i32 2)
  br label %match
match:
  %tag = phi i1 [ true, %some ], [ false, %none ]
  br i1 %tag, label %body, label %done
body:
  call void @work(i32 3)
  br label %done
done:
  ret void
}

define void @barrier(i1 %c) {
  ; count 1: call void @llvm.nvvm.barrier
  ; check: phi
entry:
  br i1 %c, label %some, label %none
some:
  call void @work(i32 1)
  br label %match
none:
  call void @work(i32 2)
  br label %match
match:
  %tag = phi i1 [ true, %some ], [ false, %none ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br i1 %tag, label %body, label %done
body:
  call void @work(i32 3)
  br label %done
done:
  ret void
}

define void @__nv_library(i1 %c) {
  ; check: phi
entry:
  br i1 %c, label %some, label %none
some:
  call void @work(i32 1)
  br label %match
none:
  call void @work(i32 2)
  br label %match
match:
  %tag = phi i1 [ true, %some ], [ false, %none ]
  br i1 %tag, label %body, label %done
body:
  call void @work(i32 3)
  br label %done
done:
  ret void
}

define void @body_begins_with_a_loop(i1 %c, i1 %again) {
  ; not: phi
entry:
  br i1 %c, label %some, label %none
some:
  call void @work(i32 1)
  br label %match
none:
  call void @work(i32 2)
  br label %match
match:
  %tag = phi i1 [ true, %some ], [ false, %none ]
  br i1 %tag, label %inner, label %done
inner:
  call void @work(i32 3)
  br i1 %again, label %inner, label %done
done:
  ret void
}
