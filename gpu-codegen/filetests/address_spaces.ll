; passes: address_spaces function(instsimplify,adce)

@tile = addrspace(3) global [8 x i32] undef

define i32 @option(i1 %c, i64 %i) {
  ; not: addrspacecast (ptr null
  ; not: icmp eq ptr
  ; check: load i32, ptr addrspace(3)
  %element = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %found = select i1 %c, ptr %element, ptr null
  %none = icmp eq ptr %found, null
  br i1 %none, label %absent, label %present
present:
  %value = load i32, ptr %found
  ret i32 %value
absent:
  ret i32 0
}

define ptr @escaping(i1 %c, i64 %i) {
  ; check: select i1 %c, ptr %..., ptr inttoptr (i64 4 to ptr)
  %element = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %start = select i1 %c, ptr %element, ptr inttoptr (i64 4 to ptr)
  ret ptr %start
}

define i1 @wrapped(i64 %i) {
  ; check: icmp eq ptr %..., null
  %moved = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %test = icmp eq ptr %moved, null
  ret i1 %test
}

define i1 @may_be_null_otherwise(i1 %c, ptr %other) {
  ; check: icmp eq ptr %either, null
  %either = select i1 %c, ptr %other, ptr null
  %test = icmp eq ptr %either, null
  ret i1 %test
}

define i32 @absolute_address(i1 %c) {
  ; check: load i32, ptr %either
  %either = select i1 %c, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr inttoptr (i64 4294967296 to ptr)
  %value = load i32, ptr %either
  ret i32 %value
}

@table = constant [8 x i32] zeroinitializer

define i32 @static_or_shared(i1 %c, i1 %again) {
  ; check: load i32, ptr %either
entry:
  br label %loop
loop:
  %pointer = phi ptr [ @table, %entry ], [ %next, %loop ]
  %unset = phi ptr [ poison, %entry ], [ %still_unset, %loop ]
  %next = getelementptr inbounds i32, ptr %pointer, i64 1
  %still_unset = getelementptr inbounds i32, ptr %unset, i64 1
  br i1 %again, label %loop, label %done
done:
  %shared = select i1 %again, ptr %still_unset, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %either = select i1 %c, ptr %next, ptr %shared
  %value = load i32, ptr %either
  ret i32 %value
}
