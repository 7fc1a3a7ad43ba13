"""The kernels and the binding, on the simulator. These need neither a GPU nor PyTorch."""

import pickle

import numpy as np
import pytest
import swiglu

random = np.random.default_rng(1)


def silu(x):
    return x / (1 + np.exp(-x))


@pytest.mark.parametrize("dtype, tolerance", [(np.float16, 2e-3), (np.float32, 1e-5), (np.float64, 1e-12)])
@pytest.mark.parametrize("start, count", [(0, 1024), (0, 1001), (1, 1024), (0, 0)])
def test_results_agree_with_numpy(dtype, tolerance, start, count):
    grad, gate, up = (random.normal(size=start + count).astype(dtype)[start:] for _ in range(3))
    out, to_gate, to_up = (np.empty_like(gate) for _ in range(3))
    swiglu.forward(gate, up, out)
    swiglu.backward(grad, gate, up, to_gate, to_up)

    grad, gate, up = (each.astype(np.float64) for each in (grad, gate, up))
    slope = silu(gate + 1e-20j).imag * 1e20
    for found, expected in [(out, silu(gate) * up), (to_gate, grad * up * slope), (to_up, grad * silu(gate))]:
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x.T, lambda x: x[::-2, 3:], lambda x: np.broadcast_to(x[2], (5, 20))]
)
def test_strided_tensors_come_in_and_a_result_goes_out(view):
    table = view(random.normal(size=(30, 20)).astype(np.float32))
    columns = random.integers(table.shape[1], size=len(table))
    exported = swiglu.pick(table, columns)
    np.testing.assert_array_equal(np.from_dlpack(exported), table[np.arange(len(table)), columns])
    with pytest.raises(BufferError, match="taken already"):
        np.from_dlpack(exported)


def test_a_bad_argument_is_named():
    x, y, out = (np.ones(8, np.float32) for _ in range(3))
    frozen = np.broadcast_to(out, 8)
    misaligned = np.frombuffer(bytearray(33), np.float32, offset=1)
    for arguments, told in [
        ((x, y.astype(np.float64), out), "`up` holds float64, and must hold float32"),
        ((x.astype(np.int32), y, out), "`gate` holds int32"),
        ((x, np.ones(16, np.float32)[::2], out), "`up` must be contiguous"),
        ((x, y, frozen), "`out` is an output, and is read-only"),
        ((x[:4], y[:4], x[3:7]), "`out` is an output, and overlaps `gate`"),
        ((x, misaligned, out), "`up` is not aligned to 4 bytes"),
    ]:
        with pytest.raises(ValueError, match=told):
            swiglu.forward(*arguments)
    with pytest.raises(ValueError, match=r"`table` has the shape \[8\], and must have 2 axes"):
        swiglu.pick(x, np.zeros(8, np.int64))
    with pytest.raises(TypeError):
        swiglu.forward(x, [1.0], out)
    assert (out == 1).all()


def test_a_panic_is_raised_with_its_line_and_writes_nothing():
    gate, out = np.ones(1000, np.float32), np.zeros(1000, np.float32)
    with pytest.raises(swiglu.KernelError, match=r"kernels\.rs:\d+") as raised:
        swiglu.forward(gate, gate[:500], out)
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args
    assert not out.any()
    swiglu.forward(gate, gate, out)
    swiglu.check()
    np.testing.assert_allclose(out, silu(1.0), rtol=1e-5)


def test_a_producer_from_before_dlpack_1():
    class Old:
        def __dlpack__(self, stream=None):
            return np.ones(4, np.float32).__dlpack__()

        def __dlpack_device__(self):
            return (1, 0)

    out = np.zeros(4, np.float32)
    swiglu.forward(Old(), Old(), out)
    np.testing.assert_allclose(out, silu(1.0), rtol=1e-5)
