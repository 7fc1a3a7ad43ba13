; passes: full_masks

define i32 @whole_warp(i32 %mask, i32 %x) {
  ; check: shfl.sync.bfly.i32(i32 -1,
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  ret i32 %y
}

define i32 @some_warps(i32 %mask, i32 %x) {
  ; check: shfl.sync.bfly.i32(i32 -1,
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %takes_part = icmp ult i32 %tid, 64
  br i1 %takes_part, label %shuffle, label %done
shuffle:
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  ret i32 %y
done:
  ret i32 0
}

define i32 @some_lanes(i32 %mask, i32 %x) {
  ; check: shfl.sync.bfly.i32(i32 %mask,
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %takes_part = icmp ult i32 %tid, 16
  br i1 %takes_part, label %shuffle, label %done
shuffle:
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  ret i32 %y
done:
  ret i32 0
}

define void @lanes_leave_the_loop_apart(i32 %mask, i32 %x) {
  ; check: shfl.sync.bfly.i32(i32 %mask,
entry:
  br label %loop
loop:
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  %again = icmp ult i32 %y, 9
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The mask is part of its result.
define i32 @vote(i32 %mask, i1 %c) {
  ; check: vote.ballot.sync(i32 %mask,
  %y = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %c)
  ret i32 %y
}

; One tile holds the lock, and would wait at the shuffle for another that waits for the lock.
define i32 @under_a_lock(i32 %mask, i32 %x, ptr %lock) {
  ; check: shfl.sync.bfly.i32(i32 %mask,
entry:
  br label %spin
spin:
  %was_taken = atomicrmw xchg ptr %lock, i32 1 monotonic
  %again = icmp ne i32 %was_taken, 0
  br i1 %again, label %spin, label %locked
locked:
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  store atomic i32 0, ptr %lock monotonic, align 4
  ret i32 %y
}

define void @atomic_that_nobody_waits_for(i32 %mask, i32 %x, ptr %sum, i1 %again) {
  ; check: shfl.sync.bfly.i32(i32 -1,
entry:
  br label %loop
loop:
  %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %x, i32 1, i32 31)
  %old = atomicrmw add ptr %sum, i32 %y monotonic
  br i1 %again, label %loop, label %done
done:
  ret void
}
