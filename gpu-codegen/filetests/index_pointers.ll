; passes: index_pointers function(instsimplify,adce)

define void @forwards(ptr %a, i64 %n) {
  ; check: phi i64 [ 0, %entry ]
  ; check: getelementptr inbounds [4 x i8], ptr %a
  ; check: add nuw nsw i64 ..., 1
  ; check: icmp ult i64 ..., %n
  ; not: phi ptr
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr inbounds nuw i8, ptr %p, i64 4
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @backwards(ptr %a, i64 %n) {
  ; check: add nsw i64 ..., -1
  ; check: icmp sgt i64 ..., %n
  ; not: nuw
entry:
  %end = getelementptr inbounds i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 -4
  %again = icmp ugt ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @common_unit(ptr %a, i64 %n) {
  ; check: mul nsw i64 %n, 2
  ; check: [2 x i8]
  ; check: add nuw nsw i64 ..., 3
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr inbounds nuw i8, ptr %p, i64 6
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @wrapping_step(ptr %a, i64 %n) {
  ; check: icmp ult ptr
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @two_roots(ptr %a, ptr %b, i64 %n) {
  ; check: icmp ult ptr
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %b, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr inbounds nuw i8, ptr %p, i64 4
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @distance_to_the_end(ptr %a, i64 %n, i64 "warploom-range"="0 100" %skip) {
  ; check: add nuw i64 ..., %skip
  ; check: icmp ult i64 ..., %n
  ; not: ptrtoint
  ; not: sub
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %body ]
  %to = ptrtoint ptr %end to i64
  %from = ptrtoint ptr %p to i64
  %bytes = sub nuw i64 %to, %from
  %left = lshr exact i64 %bytes, 2
  %has_more = icmp ult i64 %skip, %left
  br i1 %has_more, label %body, label %done
body:
  %next = getelementptr inbounds nuw i8, ptr %p, i64 32
  br label %loop
done:
  ret void
}

define void @skip_may_wrap(ptr %a, i64 %n, i64 %skip) {
  ; check: sub nuw nsw i64 %n,
  ; check: icmp ult i64 %skip,
  ; not: ptrtoint
entry:
  %end = getelementptr inbounds nuw i32, ptr %a, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %body ]
  %to = ptrtoint ptr %end to i64
  %from = ptrtoint ptr %p to i64
  %bytes = sub nuw i64 %to, %from
  %left = lshr exact i64 %bytes, 2
  %has_more = icmp ult i64 %skip, %left
  br i1 %has_more, label %body, label %done
body:
  %next = getelementptr inbounds nuw i8, ptr %p, i64 32
  br label %loop
done:
  ret void
}
