"""Verifies Warploom's attention against `float64`, and times it beside cuDNN's."""

import statistics
from collections.abc import Callable
from functools import partial

import attention
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

TOKENS, HEADS, KEY_HEADS = 16384, 32, 8
ROUNDS = 21


def with_cudnn(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(queries, keys, values, is_causal=causal, enable_gqa=True)


def with_warploom(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    out = torch.empty_like(queries)
    attention.forward(queries, keys, values, out, causal=causal)
    return out


def error(out: Tensor, queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> float:
    """The relative error of the last head of the last batch."""
    head = [each[-1:, -1:].double() for each in (queries, keys, values)]
    exact = scaled_dot_product_attention(*head, is_causal=causal)
    return float((out[-1:, -1:] - exact).norm() / exact.norm())


def medians(all_work: list[Callable[[], object]]) -> list[float]:
    """In seconds, of interleaved launches that are queued ahead of the GPU. The order reverses each round."""
    forwards = list(range(len(all_work)))
    order = [which for number in range(ROUNDS + 2) for which in forwards[:: -1 if number % 2 else 1]]
    events = [torch.cuda.Event(enable_timing=True) for _ in range(len(order) + 1)]
    events[0].record()
    for which, event in zip(order, events[1:]):
        all_work[which]()
        event.record()
    torch.cuda.synchronize()
    times = [(which, start.elapsed_time(end) / 1e3) for which, start, end in zip(order, events, events[1:])]
    return [statistics.median([time for each, time in times if each == which][2:]) for which in forwards]


def race(size: int, length: int, causal: bool) -> float:
    """Prints a row of the table, and returns cuDNN's time over ours."""
    shapes = [(TOKENS // length, heads, length, size) for heads in (HEADS, KEY_HEADS, KEY_HEADS)]
    queries, keys, values = (torch.randn(shape, device="cuda", dtype=torch.bfloat16) for shape in shapes)
    entrants = [partial(each, queries, keys, values, causal) for each in (with_warploom, with_cudnn)]
    outputs = [entrant() for entrant in entrants]
    torch.testing.assert_close(outputs[0], outputs[1], rtol=0.02, atol=0.02)
    errors = [error(out, queries, keys, values, causal) for out in outputs]
    assert errors[0] < 1.25 * errors[1], errors
    ours, theirs = medians([*entrants])
    work = (2 if causal else 4) * TOKENS * HEADS * length * size / 1e12
    mask = "causal" if causal else "none"
    print(f"| {size} | {length} | {mask} | {work / ours:.0f} | {work / theirs:.0f} | {theirs / ours:.3f} |")
    return theirs / ours


def main() -> None:
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__, "and cuDNN", torch.backends.cudnn.version())
    for size in (128, 64):
        print("\n| Head | Length | Mask | TFLOP/s | cuDNN | Ratio |\n| --- | --- | --- | --- | --- | --- |")
        ratios = [race(size, length, causal) for causal in (False, True) for length in (1024, 4096, 16384)]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.3f}")
    attention.check()


if __name__ == "__main__":
    main()
