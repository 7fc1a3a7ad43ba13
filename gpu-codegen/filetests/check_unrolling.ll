; passes: unroll note_constant_counts keep_nests_rolled function(loop-unroll<O3>) check_unrolling

declare void @_RNvNtC10gpu_device6marker6unroll(i32)

define void @with_a_remainder(ptr %p, i32 %n) {
  ; not: warning
  ; count 5: store
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @_RNvNtC10gpu_device6marker6unroll(i32 4)
  store volatile i32 %i, ptr %p
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @fully(ptr %p, i32 %n) {
  ; not: warning
  ; count 3: store
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @_RNvNtC10gpu_device6marker6unroll(i32 0)
  store volatile i32 %i, ptr %p
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @asked_to_stay_rolled(ptr %p, i32 %n) {
  ; not: warning
  ; count 1: store
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @_RNvNtC10gpu_device6marker6unroll(i32 1)
  store volatile i32 %i, ptr %p
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
