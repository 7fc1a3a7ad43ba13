"""Times the operator beside eager PyTorch and Triton, on the GPU and on the host."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton
import triton.language as tl
from swiglu import forward as forward_into
from swiglu.ops import swiglu
from torch import Tensor

Work = dict[str, Callable[[], object]]
TUNED = triton.autotune(
    [triton.Config({"BLOCK": block}, num_warps=warps) for block in (1024, 2048, 4096) for warps in (4, 8)], key=["n"]
)


@TUNED
@triton.jit
def forward_kernel(gate: tl.tensor, up: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x, y = tl.load(gate + i, i < n).to(tl.float32), tl.load(up + i, i < n).to(tl.float32)
    tl.store(out + i, x * tl.sigmoid(x) * y, i < n)


@TUNED
@triton.jit
def backward_kernel(
    grad: tl.tensor,
    gate: tl.tensor,
    up: tl.tensor,
    to_gate: tl.tensor,
    to_up: tl.tensor,
    n: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g, x = tl.load(grad + i, i < n).to(tl.float32), tl.load(gate + i, i < n).to(tl.float32)
    y, s = tl.load(up + i, i < n).to(tl.float32), tl.sigmoid(x)
    tl.store(to_gate + i, g * y * s * (1 + x * (1 - s)), i < n)
    tl.store(to_up + i, g * x * s, i < n)


def with_triton(kernel: Any, outputs: int, *inputs: Tensor) -> list[Tensor]:
    results, n = [torch.empty_like(inputs[0]) for _ in range(outputs)], inputs[0].numel()
    kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](*inputs, *results, n)
    return results


def eager_backward(grad: Tensor, gate: Tensor, up: Tensor, saved: Tensor) -> tuple[Tensor, Tensor]:
    return torch.ops.aten.silu_backward(grad * up, gate), grad * saved


def gpu_time(work: Callable[[], object], calls: int = 20) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    work()
    start.record()
    for _ in range(calls):
        work()
    end.record()
    end.synchronize()
    return float(1e3 * start.elapsed_time(end) / calls)


def host_time(work: Callable[[], object], calls: int = 200) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return 1e6 * (time.perf_counter() - start) / calls


def report(title: str, measure: Callable[[Callable[[], object]], float], all_work: Work) -> None:
    """Prints the median of interleaved rounds."""
    rounds = [[measure(work) for work in all_work.values()] for _ in range(31)]
    print(title)
    for name, times in zip(all_work, zip(*rounds)):
        print(f"  {name:<40}{statistics.median(times):8.1f} µs")


def main() -> None:
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__, "and Triton", triton.__version__)
    silu = torch.nn.functional.silu
    grad, gate, up = (torch.randn(8192, 14336, device="cuda", dtype=torch.bfloat16) for _ in range(3))
    torch.testing.assert_close(with_triton(forward_kernel, 1, gate, up)[0], swiglu(gate, up))
    forward: Work = {
        "Warploom": lambda: swiglu(gate, up),
        "Triton": lambda: with_triton(forward_kernel, 1, gate, up),
        "eager": lambda: silu(gate) * up,
    }
    report("Forward, 8192 x 14336 bf16", gpu_time, forward)
    backward: Work = {
        "Warploom": lambda: torch.ops.swiglu.backward(grad, gate, up),
        "Triton": lambda: with_triton(backward_kernel, 2, grad, gate, up),
        "eager": partial(eager_backward, grad, gate, up, silu(gate)),
    }
    report("Backward", gpu_time, backward)

    a, b, out = (torch.randn(1024, device="cuda", dtype=torch.bfloat16) for _ in range(3))
    host: Work = {
        "Warploom": lambda: swiglu(a, b),
        "Warploom, through the dispatcher": lambda: torch.ops.swiglu.forward.default(a, b),
        "Triton": lambda: with_triton(forward_kernel, 1, a, b),
        "eager": lambda: silu(a) * b,
        "one operator of PyTorch's (mul)": lambda: torch.mul(a, b),
        "Warploom, into an output": lambda: forward_into(a, b, out),
        "mul, into an output": lambda: torch.mul(a, b, out=out),
    }
    report("The host's time for a call", host_time, host)


if __name__ == "__main__":
    main()
