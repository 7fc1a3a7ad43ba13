"""Kernels for the tensors of any library with DLPack. `swiglu.ops` makes a PyTorch operator of them."""

from ._native import KernelError, backward, check, forward, pick

__all__ = ["KernelError", "backward", "check", "forward", "pick"]
