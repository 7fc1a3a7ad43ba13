//! Warploom's devices, buffers, streams and launches.
