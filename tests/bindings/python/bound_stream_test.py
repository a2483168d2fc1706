"""The frames of `Subscriber(stream=...)` never wait for the whole context."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cuvis_cuda
from held_stream import calls_on_the_whole_context, driver
from support import BACKENDS, DEVICE, PATIENCE, SHAPE, eventually, lines, only_on, same, sample


def is_slot_reused(publisher, subscriber, address, idle):
    """Whether the slot at this address comes again within three rounds of the ring."""
    for _ in range(3 * publisher.info.slots):
        publisher.publish(sample(), timeout=PATIENCE)
        frame = subscriber.receive(PATIENCE)
        found = frame.address
        frame.close(idle)
        if found == address:
            return True
    return False


@only_on("simulated")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize("is_bound", [False, True])
def test_no_use_of_a_bound_window_touches_the_whole_context(
    name, belt_of, backend, writable, is_bound
):
    belt, own, other = belt_of(slots=16, backend=backend), *map(cuvis_cuda.Stream, [DEVICE] * 2)
    subscriber = cuvis_cuda.Subscriber(
        name, "every", window=3, writable=writable, stream=own if is_bound else None
    )
    gc.collect()
    before = calls_on_the_whole_context()
    for first in range(1, 2 * belt.info.slots, 3):
        belt.publish(lines(first, 3), timeout=PATIENCE)
        window = subscriber.receive(PATIENCE)
        streams = own.address, other.address, 1, 2, None, -1
        views = [window.__dlpack__(stream=each) for each in streams]
        views += [window.__cuda_array_interface__, window.slice(0, 8).__dlpack__(), window.images]
        assert same(window, lines(first, 3))
        if first % 2:
            window.close()
        del window, views
    assert (calls_on_the_whole_context() == before) == is_bound


@only_on("simulated")
@pytest.mark.parametrize(
    ("use", "must_wait"),
    [
        ("bound", True),
        ("consumer", True),
        ("consumer of a view", True),
        ("consumer through a measurement", True),
        ("download", True),
        ("close", True),
        ("unrelated", False),
    ],
)
def test_a_slot_waits_for_just_the_streams_that_use_its_frame(name, request, use, must_wait):
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE, slots=5) as publisher:
        pinned, idle = (
            cuvis_cuda.allocate_pinned(sample().nbytes, DEVICE),
            cuvis_cuda.Stream(DEVICE),
        )
        held = request.getfixturevalue("held")
        bound = held.stream if use == "bound" else idle
        subscriber = cuvis_cuda.Subscriber(name, "every", stream=bound)
        publisher.publish(sample())
        frame = subscriber.receive(PATIENCE)
        address, capsule = frame.address, frame.__dlpack__(stream=bound.address)
        if use.startswith("consumer"):
            view = {
                "consumer of a view": lambda: frame.slice(0, 8),
                "consumer through a measurement": lambda: cuvis_cuda.Measurement({"a": frame})["a"],
            }.get(use, lambda: frame)
            view().__dlpack__(stream=held.stream.address)
        elif use == "download":
            frame.download(pinned, stream=held.stream)
        frame.close(held.stream if use == "close" else None)
        del capsule
        assert is_slot_reused(publisher, subscriber, address, idle) != must_wait
        held.release()
        assert eventually(lambda: is_slot_reused(publisher, subscriber, address, idle))


@only_on("simulated", "gpu")
@pytest.mark.parametrize("backend", BACKENDS)
def test_the_stream_object_lives_as_long_as_any_tensor(name, backend):
    class ForeignStream:
        def __init__(self):
            self.own = cuvis_cuda.Stream(DEVICE)
            self.ptr = self.own.address

    stream = ForeignStream()
    alive = weakref.ref(stream)
    with (
        cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE, backend=backend) as publisher,
        cuvis_cuda.Subscriber(name, stream=stream) as subscriber,
    ):
        publisher.publish(sample())
        capsule = subscriber.receive(PATIENCE).__dlpack__(stream=stream.ptr)
    del stream
    cuvis_cuda.trim(DEVICE)
    assert alive() is not None
    del capsule
    assert eventually(lambda: alive() is None)


@only_on("simulated")
def test_closing_the_stream_leaves_it_to_the_frames(name, publisher):
    live_streams = driver().simulated_cuda_live_streams
    with cuvis_cuda.Stream(DEVICE) as stream, cuvis_cuda.Subscriber(name, stream=stream) as frames:
        publisher.publish(sample())
        frame = frames.receive(PATIENCE)
        frames.close()
        before = live_streams()
    assert live_streams() == before
    frame.close()
    assert eventually(lambda: live_streams() < before)


def test_the_same_code_runs_on_any_device(name, publisher):
    subscriber = cuvis_cuda.Subscriber(name, stream=cuvis_cuda.Stream(DEVICE))
    publisher.publish(sample())
    assert same(subscriber.receive(PATIENCE), sample())
    with pytest.raises(cuvis_cuda.ArgumentError, match="is no stream"):
        cuvis_cuda.Subscriber(name, stream="fast")


@only_on("gpu")
@pytest.mark.parametrize("backend", BACKENDS)
def test_pytorch_captures_a_graph_in_another_thread_meanwhile(torch, name, belt_of, backend):
    belt, stream = belt_of(slots=32, backend=backend), torch.cuda.Stream()
    subscriber = cuvis_cuda.Subscriber(name, "every", window=7, stream=stream)
    rounds = belt.info.slots // 7 + 2
    copies = torch.zeros(2 * rounds, *lines(1, 7).shape, dtype=torch.int16, device=DEVICE)
    counter, graph = torch.zeros(1, device=DEVICE), torch.cuda.CUDAGraph()
    counter += 1  # loads the kernel
    torch.cuda.synchronize()
    has_begun, may_end = threading.Event(), threading.Event()

    def pass_windows(numbers):
        with torch.cuda.stream(stream):
            for number in numbers:
                belt.publish(lines(1 + 7 * number, 7), timeout=PATIENCE)
                window = subscriber.receive(PATIENCE)
                copies[number].copy_(window.torch().view(torch.int16))
                if number % 2:
                    window.close()

    def capture():
        with torch.cuda.graph(graph):
            counter.add_(1)
            has_begun.set()
            assert may_end.wait(PATIENCE)
            counter.add_(1)

    pass_windows(range(rounds))
    gc.collect()  # so that no other test's buffer is freed during the capture
    with ThreadPoolExecutor() as pool:
        capturing = pool.submit(capture)
        try:
            assert has_begun.wait(PATIENCE)
            pass_windows(range(rounds, 2 * rounds))
        finally:
            may_end.set()
        capturing.result(PATIENCE)
    graph.replay()
    torch.cuda.synchronize()
    assert counter.item() == 3
    assert copies.cpu().numpy().tobytes() == lines(1, 14 * rounds).tobytes()


@only_on("gpu")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("is_bound_stream", [False, True])
def test_a_late_kernel_on_any_stream_reads_its_own_frame(torch, name, backend, is_bound_stream):
    bound = torch.cuda.Stream()
    used = bound if is_bound_stream else torch.cuda.Stream()
    copy = torch.zeros(SHAPE, dtype=torch.int16, device=DEVICE)
    torch.cuda._sleep(1)  # the first launch of a kernel may wait for the GPU
    torch.cuda.synchronize()
    with cuvis_cuda.Publisher(name, SHAPE, "int16", DEVICE, slots=5, backend=backend) as publisher:
        subscriber = cuvis_cuda.Subscriber(name, "every", stream=bound)
        publisher.publish(sample(1, "int16"))
        with torch.cuda.stream(used), subscriber.receive(PATIENCE) as frame:
            tensor = frame.torch()
            torch.cuda._sleep(200_000_000)
            copy.copy_(tensor)
            del tensor
        for number in range(2, 20):
            publisher.publish(sample(number, "int16"), timeout=PATIENCE)
            with torch.cuda.stream(bound):
                subscriber.receive(PATIENCE).torch()
    torch.cuda.synchronize()
    assert np.array_equal(copy.cpu().numpy(), sample(1, "int16"))
