//! What Warploom kernels call: indices, memory, warps and maths.
