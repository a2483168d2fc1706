import weakref

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, SHAPE, TARGET, eventually, only_on, same, sample


def test_bytes_go_up_and_down_at_an_offset():
    buffer = cuvis_cuda.allocate_from(b"abcdefgh", DEVICE)
    buffer.upload(b"XY", 3)
    part = bytearray(4)
    buffer.download(part, 2)
    assert part == b"cXYf"
    assert repr(buffer) == f"<cuvis_cuda.Buffer 8 bytes on {DEVICE}>"


def test_a_slice_shares_its_buffer_and_outlives_it():
    with cuvis_cuda.allocate(8, DEVICE) as buffer:
        buffer.fill(1)
        middle = buffer.slice(2, 4)
        middle.fill(0x0203, "uint16")
        assert buffer.numpy().tolist() == [1, 1, 3, 2, 3, 2, 1, 1]
    assert middle.copy().numpy().tolist() == [3, 2, 3, 2]


def test_a_buffer_can_be_seen_as_an_image():
    buffer = cuvis_cuda.allocate_from(sample(), DEVICE)
    image = cuvis_cuda.as_image(buffer, SHAPE, "uint16")
    assert image.address == buffer.address and same(image, sample())


@pytest.mark.parametrize(("dtype", "value"), [("int16", -3), ("float32", 0.5), ("float64", 0)])
def test_a_fill_takes_the_images_type(dtype, value):
    image = cuvis_cuda.image(sample(1, dtype), DEVICE)
    image.fill(value)
    assert same(image, np.full(SHAPE, value, dtype))


def test_transfers_run_in_the_order_of_a_stream(cube):
    pinned = cuvis_cuda.allocate_pinned(cube.nbytes, DEVICE)
    other = cuvis_cuda.empty(SHAPE, "uint16", DEVICE)
    with cuvis_cuda.Stream(DEVICE) as stream:
        other.fill(4, stream=stream)
        other.upload(sample()[0], stream=stream)
        cube.copy_from(other, stream=stream)
        cube.download(pinned, stream=stream)
        other.close(stream)
        stream.synchronize()
    expected = np.full(SHAPE, 4, np.uint16)
    expected[0] = sample()[0]
    assert pinned.numpy().tobytes() == expected.tobytes()
    assert pinned.pinned == (TARGET != "host")


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda cube: cube.upload(sample(), 2), "210"),
        (lambda cube: cube.upload(sample(), -2), "offset is -2"),
        (lambda cube: cube.upload(sample(dtype="int16")), "holds uint16, and the array int16"),
        (lambda cube: cube.upload(sample(dtype="uint8")), "holds uint16, and the array uint8"),
        (lambda cube: cube.upload(sample().transpose(2, 0, 1)), r"bip, and the array \(3, "),
        (lambda cube: cube.download(sample().reshape(SHAPE[::-1])), r"and the array \(3, "),
        (lambda cube: cube.copy_from(cuvis_cuda.convert(cube, dtype="int16")), "source .* int16"),
        (lambda cube: cube.copy_from(cuvis_cuda.convert(cube, layout="bsq")), "source .* bsq"),
        (lambda cube: cube.upload(np.array([None])), "no array of numbers"),
        (lambda cube: cube.download(sample()[:, ::2]), "without gaps"),
        (lambda cube: cube.download(bytes(4)), "writable"),
        (lambda cube: cube.fill(70000), "70000 does not fit in uint16"),
        (lambda cube: cube.fill(1.5), "1.5 does not fit in uint16"),
        (lambda cube: cube.fill(1, "uint32"), "210 bytes cannot be set"),
        (lambda cube: cube.fill(1, stream="fast"), "'fast' is no stream"),
        (lambda cube: cube.fill(1, stream=5), "5 is no stream"),
    ],
)
def test_a_bad_transfer_is_refused_and_changes_nothing(cube, use, cause):
    with pytest.raises(cuvis_cuda.ArgumentError, match=cause):
        use(cube)
    assert same(cube, sample())


def test_wrapped_memory_keeps_its_owner_for_as_long_as_it_is_used(cube):
    owner = cube.copy()
    alive = weakref.ref(owner)
    part = cuvis_cuda.wrap(owner.address, owner.nbytes, DEVICE, owner=owner).slice(0, 4)
    del owner
    assert alive() is not None and part.origin == "wrapped"
    assert part.numpy().tolist() == [0, 0, 1, 0]
    part.close()
    assert eventually(lambda: alive() is None)


def test_freed_memory_is_kept_until_a_trim():
    limit = cuvis_cuda.counters(DEVICE).cache_limit
    cuvis_cuda.set_cache_limit(limit - 1, DEVICE)
    assert cuvis_cuda.counters(DEVICE).cache_limit == limit - 1
    cuvis_cuda.allocate(8 << 20, DEVICE).close()
    assert eventually(lambda: cuvis_cuda.counters(DEVICE).cached_bytes >= 8 << 20)
    cuvis_cuda.trim(DEVICE)
    assert cuvis_cuda.counters(DEVICE).cached_bytes < 8 << 20


def test_too_much_memory_is_a_memory_error():
    total = cuvis_cuda.device_properties(DEVICE).total_memory
    assert 0 < cuvis_cuda.available_memory(DEVICE) <= total
    with pytest.raises(MemoryError, match="has no memory"):
        cuvis_cuda.allocate(2 * total, DEVICE)


@only_on("simulated", "gpu")
def test_a_gpu_describes_itself_and_its_backends():
    assert cuvis_cuda.device_properties(0).uuid.startswith("GPU-")
    assert cuvis_cuda.driver_version() >= (12, 0)
    assert cuvis_cuda.backend_available("vmm")
    cuvis_cuda.check_backend("vmm", "cuda")
    assert cuvis_cuda.allocate(1, backend="legacy").backend == "legacy"
    with pytest.raises(cuvis_cuda.Error, match="HOST"):
        cuvis_cuda.check_backend("host", 0)


@only_on("simulated")
def test_peers_can_be_linked_and_copied_between(cube):
    assert cuvis_cuda.can_access_peer(0, 1) and not cuvis_cuda.can_access_peer(0, "host")
    assert cuvis_cuda.peer_attribute(0, 1, "access") == 1
    cuvis_cuda.enable_peer(1, 0)
    there = cube.copy("cuda:1")
    cuvis_cuda.disable_peer(1, 0)
    assert there.device == "cuda:1" and same(there, sample())
