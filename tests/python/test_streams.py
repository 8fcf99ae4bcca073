import pickle
import weakref

import numpy as np
import pytest

import weft

pytestmark = pytest.mark.everywhere


@weft.kernel
def step(i, digit, x):
    x[i] = 10 * x[i] + digit


def test_devices():
    device = weft.default_device()
    assert device in weft.devices()
    assert weft.device(device.id) == pickle.loads(pickle.dumps(device)) == device != "other"
    assert len({device, weft.device()}) == 1
    assert device.id in repr(device)
    with pytest.raises(weft.Error, match="abacus"):
        weft.device("abacus")
    with pytest.raises(TypeError, match="`device`"):
        weft.device(0)


def test_a_stream_is_current_inside_its_block():
    outer, stream = weft.current_stream(), weft.Stream("cpu", priority="high")
    with stream as entered:
        assert weft.current_stream() == entered == stream
        assert weft.zeros(1).device == weft.device("cpu")
    assert weft.current_stream() == outer
    with pytest.raises(ValueError, match="`ordering`"):
        weft.Stream(ordering="none")


def test_work_on_many_streams_runs_in_the_order_issued():
    x, lanes = weft.zeros(100_000, np.int32), weft.current_stream().fork(3)
    start = lanes[0].record()
    for digit in range(1, 4):
        weft.for_each(lanes[0], x.shape, step, digit, x)
        weft.for_each(x.shape, step, digit + 3, x, stream=lanes[1])
        with lanes[2]:
            weft.for_each(x.shape, step, 0, x)
    end = lanes[2].record()
    assert end.since(start) > 0
    assert end.done()
    assert lanes[2].idle()
    assert (x.numpy() == 140_250_360).all()


def test_too_large_an_array_leaves_the_device_working():
    with pytest.raises(MemoryError, match="bytes") as caught:
        weft.empty(2**50)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), weft.OutOfMemory)
    assert weft.ones(2).tolist() == [1, 1]


@pytest.mark.parametrize("wait", [weft.synchronize, weft.fence])
def test_synchronize_and_fence_wait_for_every_stream_and_raise_its_failure(wait):
    @weft.kernel
    def slow(i, turns, x):
        for k in range(turns):
            x[i] = (x[i] * 5 + k) % 1021
        if turns == 0:
            raise ValueError("no turns")

    streams = [weft.Stream(), weft.Stream("cpu")]
    arrays = [weft.zeros(2, np.int32, device=stream.device) for stream in streams]
    for stream, x in zip(streams, arrays):
        for _ in range(20):
            weft.for_each(stream, 2, slow, 50_000, x)
    wait()
    assert all(stream.idle() for stream in streams)
    weft.for_each(streams[0], 2, slow, 0, arrays[0])
    with pytest.raises(weft.KernelError, match="no turns"):
        wait()


def test_a_graph_repeats_array_expressions_and_kernels():
    @weft.kernel
    def bump(i, x):
        x[i] += 1

    x = weft.zeros(4, "float32")

    def advance():
        weft.for_each(4, bump, x)
        x[1:] = x[:-1] * 2 + x.sum()

    step = weft.capture(advance)
    assert x.tolist() == [0, 0, 0, 0]
    step.launch()
    weft.capture(step.launch).launch()
    assert x.tolist() == [2, 27, 37, 37]
    with pytest.raises(weft.UsageError, match="cannot wait during a capture"):
        weft.capture(x.tolist)
    with pytest.raises(ZeroDivisionError):
        weft.capture(lambda: 1 / 0)
    assert (x + 1).tolist() == [3, 28, 38, 38]


def test_a_graph_keeps_numpys_memory_and_finishes_before_numpy_looks():
    host = np.zeros(100_000)
    alive = weakref.ref(host)
    step = weft.capture(lambda: weft.from_dlpack(alive()).__iadd__(1), device="cpu")
    del host
    for count in range(1, 4):
        step.launch()
        assert alive()[-1] == count
