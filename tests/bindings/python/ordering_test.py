"""Each call follows the GPU work that it must, and waits for no other."""

import pickle
import weakref

import numpy as np
import pytest

import cuvis_cuda
from held_stream import driver
from support import (
    DEVICE,
    PATIENCE,
    SHAPE,
    Foreign,
    ForeignGpuArray,
    eventually,
    only_on,
    same,
    sample,
)

pytestmark = only_on("simulated")

WRITTEN = np.full(SHAPE, 9, np.uint16)


def saved(image, folder):
    image.save(folder / "a.hdr")
    return np.fromfile(folder / "a.raw", np.uint16).reshape(SHAPE)


def read_at_once(image):
    """Reads on a stream of its own, as another process would."""
    array = np.empty(SHAPE, np.uint16)
    with cuvis_cuda.Stream(DEVICE) as stream:
        image.download(array, stream=stream)
        stream.synchronize()
    return array


@pytest.mark.parametrize(
    "read",
    [
        lambda cube, _: cube.numpy(),
        lambda cube, _: cube.copy().numpy(),
        lambda cube, _: cuvis_cuda.image(Foreign(cube), DEVICE).numpy(),
        lambda cube, _: read_at_once(cuvis_cuda.open(cube.export())),
        lambda cube, _: read_at_once(pickle.loads(pickle.dumps(cube))),
        saved,
    ],
)
def test_a_read_waits_for_work_on_any_stream(cube, held, tmp_path, read):
    held.write(cube)
    held.release_soon()
    assert np.array_equal(read(cube, tmp_path), WRITTEN)


def test_the_stream_given_to_dlpack_follows_earlier_work(cube, held):
    held.write(cube)
    pinned = cuvis_cuda.allocate_pinned(cube.nbytes, DEVICE)
    with cuvis_cuda.Stream(DEVICE) as ordered, cuvis_cuda.Stream(DEVICE) as unordered:
        cube.__dlpack__(stream=ordered.address)
        cube.__dlpack__(stream=-1)
        cube.download(pinned, stream=unordered)
        unordered.synchronize()
        assert pinned.numpy().tobytes() == sample().tobytes()
        cube.download(pinned, stream=ordered)
        held.release()
        ordered.synchronize()
    assert pinned.numpy().tobytes() == WRITTEN.tobytes()


@pytest.mark.parametrize("names_the_stream", [False, True])
def test_a_slot_arrives_after_its_work_and_publish_does_not_wait(
    publisher, subscriber, held, names_the_stream
):
    slot = publisher.acquire()
    held.write(slot)
    publisher.publish(slot, stream=held.stream if names_the_stream else None)
    with pytest.raises(TimeoutError):
        subscriber.receive(0.05)
    held.release()
    assert np.array_equal(read_at_once(subscriber.receive(PATIENCE)), WRITTEN)


def test_a_named_stream_frees_a_slot_from_other_streams_work(publisher, subscriber, held):
    slot = publisher.acquire()
    with cuvis_cuda.Stream(DEVICE) as stream:
        slot.fill(9, stream=stream)
        publisher.publish(slot, stream=stream)
        assert same(subscriber.receive(10), WRITTEN)


@pytest.mark.parametrize("as_given", [lambda image: image, Foreign])
def test_a_published_copy_follows_the_sources_work_and_frees_the_source(
    cube, publisher, subscriber, held, as_given
):
    held.write(cube)
    held.release_soon()
    publisher.publish(as_given(cube))
    cube.fill(1, stream=cuvis_cuda.Stream(DEVICE))
    assert same(subscriber.receive(PATIENCE), WRITTEN)


def test_a_copy_on_a_named_stream_is_only_enqueued(cube, publisher, subscriber, held):
    held.write(cube)
    tensor = Foreign(cube)
    publisher.publish(tensor, stream=held.stream)
    assert tensor.streams == [held.stream.address]
    held.release()
    assert same(subscriber.receive(PATIENCE), WRITTEN)


@pytest.mark.parametrize("call", ["publish", "upload", "download"])
def test_another_librarys_array_lives_until_its_copy_has_run(cube, publisher, request, call):
    pinned = cuvis_cuda.allocate_pinned(cube.nbytes, DEVICE)
    array = ForeignGpuArray(cube) if call == "publish" else np.frombuffer(pinned.numpy(), np.uint8)
    alive, held = weakref.ref(array), request.getfixturevalue("held")
    getattr(publisher if call == "publish" else cube, call)(array, stream=held.stream)
    del array
    assert alive() is not None
    held.release()
    assert eventually(lambda: alive() is None)


def test_from_a_complete_slot_to_a_tensor_there_is_no_driver_call(publisher, subscriber):
    calls = driver().simulated_cuda_calls
    slot = publisher.acquire()
    tensor = slot.__dlpack__()
    cuvis_cuda.trim(DEVICE)  # so that nothing is being freed in the background
    before = calls(b"*")
    publisher.publish(slot, complete=True)
    frame = subscriber.receive(PATIENCE)
    capsule = frame.__dlpack__(stream=1, max_version=(1, 0))
    assert frame.__dlpack_device__() == (2, 0)
    assert calls(b"*") == before > 0
    del tensor, capsule


@pytest.mark.parametrize("as_given", [lambda image: image, Foreign])
def test_a_conversion_follows_the_sources_work_and_has_finished_on_return(cube, held, as_given):
    conversion = cuvis_cuda.Conversion(cube)
    held.write(cube)
    held.release_soon()
    assert np.array_equal(read_at_once(conversion(as_given(cube))), WRITTEN)


def test_a_conversion_follows_the_targets_work(publisher, subscriber, cube, held):
    publisher.publish(sample(4))
    frame = subscriber.receive(PATIENCE)
    conversion = cuvis_cuda.Conversion(frame)
    held.write(cube)
    held.release_soon()
    assert same(conversion(frame, out=cube), sample(4))


def test_a_reference_is_read_after_its_work(cube, held):
    held.write(cube)
    held.release_soon()
    assert same(cuvis_cuda.convert(WRITTEN * 2, white=cube), np.full(SHAPE, 2, np.float32))


def test_a_new_frame_is_converted_into_a_new_slot_while_other_work_runs(
    publisher, subscriber, cube, request
):
    conversion = cuvis_cuda.Conversion(cube)
    publisher.publish(sample(4))
    request.getfixturevalue("held")
    publisher.publish(conversion(subscriber.receive(PATIENCE), out=publisher.acquire()))
    assert np.array_equal(read_at_once(subscriber.receive(PATIENCE)), sample(4))


def test_a_conversion_on_a_named_stream_is_only_enqueued(publisher, subscriber, cube, request):
    conversion = cuvis_cuda.Conversion(cube)
    held = request.getfixturevalue("held")
    held.write(cube)
    tensor = Foreign(cube)
    publisher.publish(conversion(tensor, out=publisher.acquire(), stream=held.stream))
    assert tensor.streams == [held.stream.address]
    with pytest.raises(TimeoutError):
        subscriber.receive(0.05)
    held.release()
    assert same(subscriber.receive(PATIENCE), WRITTEN)
