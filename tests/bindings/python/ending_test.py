"""How a subscriber learns that its publisher has closed, has died, or never came."""

import asyncio
import logging
import multiprocessing

import pytest

import cuvis_cuda
from support import DEVICE, PATIENCE, SHAPE, eventually, only_on, python, sample

CAMERA = """
    import ctypes, os
    publisher = cuvis_cuda.Publisher(sys.argv[1], (2, 2), "uint8", DEVICE)
    publisher.wait_for_subscribers(1, 60)
    for number in range(3):
        publisher.publish(np.full((2, 2), number, np.uint8))
"""


def loop(subscriber, sequences):
    for frame in subscriber:
        sequences.append(frame.sequence)


def async_loop(subscriber, sequences):
    async def receive():
        async for frame in subscriber:
            sequences.append(frame.sequence)

    asyncio.run(receive())


@pytest.mark.parametrize("iterate", [loop, async_loop])
def test_a_loop_raises_after_the_last_frame_of_a_killed_publisher(name, iterate):
    subscriber, sequences = cuvis_cuda.Subscriber(name, "every"), []
    with (
        python(CAMERA + "    os.kill(os.getpid(), 9)", name),
        pytest.raises(cuvis_cuda.ClosedError, match="killed or crashed") as raised,
    ):
        iterate(subscriber, sequences)
    assert sequences == [1, 2, 3] and raised.type is cuvis_cuda.PublisherDiedError


@pytest.mark.parametrize("ending", ["publisher.close()", "pass", "ctypes.CDLL(None).exit(3)"])
def test_a_publisher_that_exits_has_not_died(name, ending):
    subscriber = cuvis_cuda.Subscriber(name, "every")
    with python(CAMERA + f"    {ending}", name):
        assert [frame.sequence for frame in subscriber] == [1, 2, 3]
    with pytest.raises(cuvis_cuda.ClosedError) as raised:
        subscriber.receive()
    assert raised.type is cuvis_cuda.ClosedError


@only_on("gpu")
def test_a_frame_that_the_gpu_is_still_making_outlasts_its_publishers_exit(torch, name):
    code = """
    import torch
    slot = publisher.acquire()
    tensor = slot.torch().fill_(1)
    torch.cuda._sleep(1_000_000_000)
    tensor.fill_(7)
    publisher.publish(slot)
    ctypes.CDLL(None).exit(0)
    """
    subscriber = cuvis_cuda.Subscriber(name, "every")
    with python(CAMERA + code, name):
        assert [int(frame.numpy().max()) for frame in subscriber] == [0, 1, 2, 7]


kept = []


def publish_and_keep(name):
    kept.append(cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE))
    kept[0].wait_for_subscribers(1, PATIENCE)
    kept[0].publish(sample())


@only_on("host")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_that_returns_has_not_died(name):
    worker = multiprocessing.get_context("fork").Process(target=publish_and_keep, args=[name])
    worker.start()
    assert [frame.sequence for frame in cuvis_cuda.Subscriber(name, "every")] == [1]
    worker.join(PATIENCE)


@pytest.mark.parametrize("iterate", [loop, async_loop])
@pytest.mark.parametrize("wait", [0, 0.2])
def test_wait_bounds_the_wait_for_a_first_publisher(name, iterate, wait):
    with pytest.raises(cuvis_cuda.TimedOutError, match=f'no publisher of channel "{name}" came'):
        iterate(cuvis_cuda.Subscriber(name, wait=wait), [])


def test_wait_does_not_bound_the_wait_for_a_frame(name, publisher):
    subscriber = cuvis_cuda.Subscriber(name, wait=0)
    with pytest.raises(cuvis_cuda.TimedOutError, match="has sent none"):
        subscriber.receive(0.2)
    publisher.publish(sample())
    assert subscriber.receive(PATIENCE).sequence == 1


@only_on("host")
def test_a_long_wait_is_logged_once_and_goes_on_past_the_timeout(name, caplog):
    subscriber = cuvis_cuda.Subscriber(name, timeout=1)
    assert eventually(lambda: caplog.records)
    with cuvis_cuda.Publisher(name, SHAPE, "uint16", DEVICE) as publisher:
        publisher.publish(sample())
        assert subscriber.receive(PATIENCE).sequence == 1
    (record,) = caplog.records
    assert record.levelno == logging.WARNING
    assert f'waiting for a publisher of channel "{name}"' in record.message
