"""`swiglu(gate, up)` as a PyTorch operator, for autograd, CUDA graphs and `torch.compile`."""

from typing import Any

import torch
from torch import Tensor

from . import _native

# `torch.library.custom_op` is shorter, but its checks cost more in each call than the launch does.
_library = torch.library.Library("swiglu", "DEF")
_library.define("forward(Tensor gate, Tensor up) -> Tensor")
_library.define("backward(Tensor grad, Tensor gate, Tensor up) -> (Tensor, Tensor)")


def _forward_fake(gate: Tensor, up: Tensor) -> Tensor:
    if gate.shape != up.shape:
        raise ValueError(f"`gate` has the shape {list(gate.shape)}, and `up` {list(up.shape)}")
    return torch.empty_like(gate.contiguous())


def _forward(gate: Tensor, up: Tensor) -> Tensor:
    gate = gate.contiguous()
    out = _forward_fake(gate, up)
    _native.forward(gate, up.contiguous(), out)
    return out


def _backward_fake(grad: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    return _forward_fake(gate, up), _forward_fake(gate, grad)


def _backward(grad: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    gate = gate.contiguous()
    to_gate, to_up = _backward_fake(grad, gate, up)
    _native.backward(grad.contiguous(), gate, up.contiguous(), to_gate, to_up)
    return to_gate, to_up


def _save(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _gradients(ctx: Any, grad: Tensor) -> Any:
    return torch.ops.swiglu.backward.default(grad, *ctx.saved_tensors)


_library.impl("forward", _forward, "CompositeExplicitAutograd")
_library.impl("backward", _backward, "CompositeExplicitAutograd")
torch.library.register_fake("swiglu::forward", _forward_fake)
torch.library.register_fake("swiglu::backward", _backward_fake)
torch.library.register_autograd("swiglu::forward", _gradients, setup_context=_save)


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """`silu(gate) * up`, in one pass over memory."""
    if torch.compiler.is_compiling() or _needs_dispatcher(gate, up):
        return torch.ops.swiglu.forward.default(gate, up)
    if not (gate.is_contiguous() and up.is_contiguous() and gate.is_same_size(up)):
        return _forward(gate, up)
    out = torch.empty_like(gate)
    _native.forward(gate, up, out)
    return out


def _needs_dispatcher(gate: Tensor, up: Tensor) -> bool:
    """Whether autograd, a subclass or a tracer must see the call. The way through the dispatcher costs microseconds."""
    return bool(
        type(gate) is not Tensor
        or type(up) is not Tensor
        or not gate.is_cuda
        or gate.is_neg()
        or up.is_neg()
        or (torch.is_grad_enabled() and (gate.requires_grad or up.requires_grad))
        or torch.overrides.has_torch_function_variadic(gate, up)
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )
