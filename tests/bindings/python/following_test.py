"""Subscribers that go on with their publisher's successor."""

import asyncio
import select

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, PATIENCE, SHAPE, Foreign, lines, python, same, sample

FORMS = [(SHAPE, "uint16"), ((2, 9, 4), "float32"), (SHAPE, "uint16")]


def is_readable(descriptor, seconds):
    return select.select([descriptor], [], [], seconds)[0] == [descriptor]


def frames_of_three_publishers(name, **options):
    """Gives each frame and what it should hold. The subscriber is there before each publisher."""
    with cuvis_cuda.Subscriber(name, "every", follow=True, **options) as subscriber:
        for restarts, (shape, dtype) in enumerate(FORMS):
            with cuvis_cuda.Publisher(name, shape, dtype, DEVICE, slots=4) as camera:
                camera.wait_for_subscribers(1, PATIENCE)
                for number in range(1, 7):
                    values = sample(10 * restarts + number, dtype, shape)
                    camera.publish(values, timeout=PATIENCE)
                    with subscriber.receive(PATIENCE) as frame:
                        assert (frame.restarts, frame.sequence) == (restarts, number)
                        yield frame, values
    assert subscriber.counters == (18, 0, 0, 2)


def test_a_successor_may_have_another_shape(name):
    for frame, values in frames_of_three_publishers(name):
        assert same(cuvis_cuda.from_dlpack(Foreign(frame)), values)


def test_a_successors_tensors_have_its_shape_and_memory(torch, name):
    for frame, values in frames_of_three_publishers(name, writable=True):
        tensor = frame.torch()
        assert tensor.data_ptr() == frame.address and np.array_equal(tensor.cpu().numpy(), values)
        del tensor


def test_a_loop_goes_on_after_a_kill_and_no_window_spans_two_publishers(name, belt_of):
    code = """
        belt = cuvis_cuda.Publisher(sys.argv[1], (None, 3, 5000), "uint16", DEVICE, layout="bil")
        belt.wait_for_subscribers(1, 60)
        belt.publish(np.zeros((6, 3, 5000), np.uint16))
        sys.stdin.read()
    """
    subscriber = cuvis_cuda.Subscriber(name, "every", window=4, step=1, follow=True)
    with python(code, name):
        for _ in range(3):
            old = next(subscriber)
    belt_of().publish(lines(1, 4))
    new = next(subscriber)
    assert (old.restarts, old.sequence, new.restarts, new.sequence) == (0, 3, 1, 1)
    assert same(new, lines(1, 4)) and not old.numpy().any()


def test_the_file_descriptor_serves_every_successor(name):
    with cuvis_cuda.Subscriber(name, "every", follow=True) as subscriber:
        descriptor = subscriber.fileno()
        for restarts in range(3):
            with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE) as camera:
                camera.wait_for_subscribers(1, PATIENCE)
                camera.publish(sample(restarts))
                assert is_readable(descriptor, PATIENCE)
                assert subscriber.receive(0).restarts == restarts
            assert not is_readable(descriptor, 0.1)
        assert subscriber.fileno() == descriptor


def test_async_for_goes_on_with_a_successor(name):
    def restart_twice():
        for number in range(3):
            with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE) as camera:
                camera.wait_for_subscribers(1, PATIENCE)
                camera.publish(sample(number))

    async def follow():
        seen, subscriber = [], cuvis_cuda.Subscriber(name, "every", follow=True)
        camera = asyncio.create_task(asyncio.to_thread(restart_twice))
        async for frame in subscriber:
            seen.append((frame.restarts, int(frame.numpy()[0, 0, 0])))
            if len(seen) == 3:
                await camera
                asyncio.get_running_loop().call_later(0.1, subscriber.close)
        return seen

    assert asyncio.run(asyncio.wait_for(follow(), PATIENCE)) == [(0, 0), (1, 1), (2, 2)]


@pytest.mark.parametrize("is_async", [False, True])
def test_wait_bounds_the_time_for_a_successor(name, publisher, is_async):
    subscriber = cuvis_cuda.Subscriber(name, "every", follow=True, wait=0.1)
    publisher.close()
    with pytest.raises(cuvis_cuda.TimedOutError, match=name):
        asyncio.run(asyncio.wait_for(anext(subscriber), PATIENCE)) if is_async else next(subscriber)


def test_a_subscriber_that_was_waiting_gets_the_first_frames(name):
    subscriber = cuvis_cuda.Subscriber(name, "every")
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE) as camera:
        for number in (1, 2, 3):
            camera.publish(sample(number))
        assert [subscriber.receive(PATIENCE).sequence for _ in range(3)] == [1, 2, 3]
