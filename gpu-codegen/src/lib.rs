//! Warploom's compiler: from rustc's LLVM IR to PTX and cubins.
