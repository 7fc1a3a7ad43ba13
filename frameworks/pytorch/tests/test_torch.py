"""The operator in PyTorch, on a GPU and on the simulator. They are skipped where PyTorch is not installed."""

import subprocess
import sys

import pytest
import swiglu

torch = pytest.importorskip("torch")
ops = pytest.importorskip("swiglu.ops")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
devices = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def eager(gate, up):
    return torch.nn.functional.silu(gate) * up


def pair(shape=(5, 24), device="cuda", **options):
    torch.manual_seed(1)
    return [torch.randn(shape, device=device, **options) for _ in range(2)]


def delay():
    torch.cuda._sleep(200_000_000)


@devices
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_it_agrees_with_eager_and_passes_opcheck(device, dtype):
    gate, up = pair(device=device, dtype=dtype, requires_grad=True)
    for arguments in [(gate, up), (gate.T, up.T), (gate[:, 1:], up[:, 1:])]:
        torch.testing.assert_close(ops.swiglu(*arguments), eager(*(each.double() for each in arguments)).to(dtype))
    torch.library.opcheck(torch.ops.swiglu.forward.default, (gate, up))
    torch.library.opcheck(torch.ops.swiglu.backward.default, (gate.detach(), gate.detach(), up.detach()))


@devices
def test_gradcheck(device):
    assert torch.autograd.gradcheck(ops.swiglu, pair((3, 5), device, dtype=torch.float64, requires_grad=True))


@needs_gpu
def test_it_runs_on_the_current_stream_and_does_not_wait():
    gate, up = pair()
    ops.swiglu(gate * 2, up)
    with torch.cuda.stream(torch.cuda.Stream()) as _:
        torch.cuda.synchronize()
        ops.swiglu(gate * 2, up)
        delay()
        out = ops.swiglu(gate * 2, up)
        assert not torch.cuda.current_stream().query()
        torch.testing.assert_close(out, eager(gate * 2, up))


@needs_gpu
def test_a_graph_replays_it_with_its_gradient():
    gate, up = pair(dtype=torch.float64, requires_grad=True)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = ops.swiglu(gate, up)
        gradients = torch.autograd.grad(out.sum(), (gate, up))
    with torch.no_grad():
        gate += 1
    graph.replay()
    gate, up = (each.detach().requires_grad_() for each in (gate, up))
    torch.testing.assert_close(out, eager(gate, up))
    torch.testing.assert_close(gradients, torch.autograd.grad(eager(gate, up).sum(), (gate, up)))


@needs_gpu
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_it_compiles_into_one_graph(mode):
    gate, up = pair(requires_grad=True)
    compiled = torch.compile(lambda gate, up: ops.swiglu(gate + 1, up).sum(), fullgraph=True, mode=mode)
    for _ in range(4):
        found = torch.autograd.grad(compiled(gate, up), (gate, up))
        torch.testing.assert_close(found, torch.autograd.grad(eager(gate + 1, up).sum(), (gate, up)))


@needs_gpu
def test_a_panic_comes_back_from_a_later_call_or_from_check():
    gate, up = pair(4096)
    out = torch.empty_like(gate)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        swiglu.forward(gate, up[:8], out)
    for fail in [lambda: swiglu.forward(gate, up[:8], out), graph.replay] * 2:
        fail()
        with pytest.raises(swiglu.KernelError, match=r"kernels\.rs:\d+"):
            swiglu.check()
        fail()
        torch.cuda.synchronize()
        with pytest.raises(swiglu.KernelError, match="index out of bounds"):
            ops.swiglu(gate, up)
        torch.testing.assert_close(ops.swiglu(gate, up), eager(gate, up))
        swiglu.check()


@needs_gpu
def test_a_panic_in_the_last_call_is_told_at_exit():
    program = "import swiglu, torch; x = torch.ones(64).cuda(); swiglu.forward(x, x[:8], x.clone())"
    assert (
        "kernels.rs"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, check=False, text=True).stderr
    )


@needs_gpu
def test_the_first_call_of_a_process_may_be_in_a_capture():
    program = """if True:
        import swiglu, torch
        x, out, graph = torch.ones(64).cuda(), torch.zeros(64).cuda(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            swiglu.forward(x, x, out)
        graph.replay()
        torch.testing.assert_close(out, torch.nn.functional.silu(x))
    """
    subprocess.run([sys.executable, "-c", program], check=True)


@needs_gpu
def test_a_result_outlives_its_use_on_another_stream():
    table, columns = pair()[0], torch.zeros(5, dtype=torch.int64, device="cuda")
    exported, side = swiglu.pick(table, columns), torch.cuda.Stream()
    with torch.cuda.stream(side):
        picked = torch.from_dlpack(exported)
        delay()
        copy = picked.clone()
    del picked
    swiglu.pick(table, columns + 1)
    side.synchronize()
    torch.testing.assert_close(copy, table[:, 0])


@needs_gpu
def test_a_result_goes_to_pytorch_and_a_wrong_device_is_named():
    table, columns = pair()[0].T, torch.arange(24, device="cuda") % 5
    delay()
    picked = torch.from_dlpack(swiglu.pick(table, columns))
    torch.testing.assert_close(picked, table[torch.arange(24), columns])
    with pytest.raises(ValueError, match="`columns` is on the CPU, and the call is on GPU"):
        swiglu.pick(table, columns.cpu())


@needs_gpu
def test_a_library_that_names_no_stream():
    class Plain:
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    gate, up = pair()
    out = torch.zeros_like(gate)
    delay()
    swiglu.forward(Plain(gate), Plain(up), Plain(out))
    assert torch.cuda.current_stream().query()
    torch.testing.assert_close(out, eager(gate, up))
