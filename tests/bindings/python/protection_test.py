"""No subscriber changes what another sees."""

import importlib.util
import pickle

import numpy as np
import pytest

import cuvis_cuda
from support import (
    DEVICE,
    PATIENCE,
    ROOT,
    SHAPE,
    TARGET,
    Foreign,
    only_on,
    output_of,
    python,
    same,
    sample,
)

VALUES = sample(1, "int16")
UNPROTECTED = ["pool", "legacy"]

# Each doubles `frame` in place, and leaves the result in `doubled`.
WRITERS = {
    "torch": "import torch; doubled = torch.from_dlpack(frame).mul_(2).cpu().numpy()",
    "cupy": "import cupy; a = cupy.from_dlpack(frame); a *= 2; doubled = a.get()",
    "jax": "import jax; double = jax.jit(lambda x: x * 2, donate_argnums=0); "
    "doubled = np.asarray(double(jax.numpy.from_dlpack(frame)))",
}


class ByArrayInterface:
    def __init__(self, frame):
        self.frame, self.__cuda_array_interface__ = frame, frame.__cuda_array_interface__


def channel(name, backend="auto"):
    return cuvis_cuda.Publisher(name, SHAPE, "int16", DEVICE, backend=backend)


def write_in_another_subscriber(name, framework, backend="auto"):
    """What that process printed. It fails unless the frame of this one stays as it was."""
    if importlib.util.find_spec(framework) is None:
        pytest.skip(f"needs {framework}")
    code = f"""
        frame = cuvis_cuda.Subscriber(sys.argv[1]).receive(60)
        try:
            {WRITERS[framework]}
            print(doubled.sum())
        except Exception as error:
            print(type(error).__name__, error)
    """
    platform = {"JAX_PLATFORMS": "cpu"} if TARGET == "host" else {}
    with channel(name, backend) as publisher:
        publisher.publish(VALUES)
        ours = cuvis_cuda.Subscriber(name).receive(PATIENCE)
        with python(code, name, environment=platform) as writer:
            output, errors = writer.communicate(timeout=PATIENCE)
    assert same(ours, VALUES)
    assert output, errors
    return output.strip()


@only_on("host")
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_on_the_host_a_write_lands_in_the_writers_own_pages(name, framework):
    assert write_in_another_subscriber(name, framework) == str(2 * VALUES.sum())


@only_on("gpu")
@pytest.mark.parametrize("framework", WRITERS)
def test_on_a_gpu_the_writer_alone_fails_in_words_that_troubleshooting_gives(name, framework):
    output = write_in_another_subscriber(name, framework)
    words = {
        "torch": "CUDA error: an illegal memory access was encountered",
        "cupy": "cudaErrorIllegalAddress: an illegal memory access was encountered",
        "jax": "CUDA_ERROR_ILLEGAL_ADDRESS",
    }[framework]
    assert words in output and words in (ROOT / "docs/troubleshooting.md").read_text()


@only_on("gpu")
@pytest.mark.parametrize(
    ("framework", "backend"), [("torch", "pool"), ("cupy", "legacy"), ("jax", "pool")]
)
def test_where_a_mapping_cannot_be_protected_a_framework_writes_to_a_copy(name, framework, backend):
    assert write_in_another_subscriber(name, framework, backend) == str(2 * VALUES.sum())


@only_on("host")
@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
@pytest.mark.parametrize(
    "tensor_of",
    [
        lambda torch, frame: frame.torch(),
        lambda torch, frame: torch.from_dlpack(frame),
        lambda torch, frame: torch.from_dlpack(frame.__dlpack__()),
        lambda torch, frame: torch.asarray(frame),
        lambda torch, frame: torch.from_numpy(frame.numpy()),
        lambda torch, frame: torch.from_numpy(np.asarray(frame)),
        lambda torch, frame: torch.from_numpy(np.from_dlpack(frame)),
        lambda torch, frame: frame.slice(0, frame.nbytes).torch().view(torch.int16).view(SHAPE),
        lambda torch, frame: cuvis_cuda.from_dlpack(frame).torch(),
        lambda torch, frame: cuvis_cuda.Measurement({"cube": frame})["cube"].torch(),
        lambda torch, frame: cuvis_cuda.open(frame.export()).torch(),
        lambda torch, frame: pickle.loads(pickle.dumps(frame)).torch(),
    ],
)
def test_a_write_shows_in_no_other_frame_nor_in_the_slots_next(torch, name, tensor_of):
    with cuvis_cuda.Publisher(name, SHAPE, "int16", DEVICE, slots=6) as publisher:
        writer, reader = (cuvis_cuda.Subscriber(name, "every") for _ in range(2))
        for number in range(24):
            values = sample(number, "int16")
            publisher.publish(values, timeout=PATIENCE)
            with writer.receive(PATIENCE) as frame:
                tensor = tensor_of(torch, frame)
            assert np.array_equal(tensor.numpy(), values)
            if number % 5 < 2:
                assert np.array_equal(tensor.mul_(2).numpy(), 2 * values)
            del tensor
            assert same(reader.receive(PATIENCE), values)


@only_on("host")
def test_numpy_alone_reads_the_slot_itself(name):
    code = """
        publisher = cuvis_cuda.Publisher(sys.argv[1], (2, 2), "uint8", DEVICE)
        publisher.publish(np.ones((2, 2), np.uint8))
        frame = cuvis_cuda.Subscriber(sys.argv[1]).receive(60)
        for view in (frame.numpy(), np.asarray(frame), np.from_dlpack(frame)):
            print(view.ctypes.data == frame.address and not view.flags.writeable)
    """
    assert output_of(python(code, name)).split() == ["True"] * 3


@only_on("host")
def test_a_tensor_that_is_only_read_copies_no_page(torch, name):
    def anonymous_kib(address):
        regions = open("/proc/self/smaps").read().split(f"\n{address:x}-")[1]  # noqa: SIM115
        return int(regions.split("Anonymous:")[1].split()[0])

    with cuvis_cuda.Publisher(name, (1024, 1024), "uint8", DEVICE) as publisher:
        publisher.publish(np.ones((1024, 1024), np.uint8))
        tensor = cuvis_cuda.Subscriber(name).receive(PATIENCE).torch()
    assert tensor.sum() == 2**20 and anonymous_kib(tensor.data_ptr()) == 0
    tensor[0, 0] = 2
    assert anonymous_kib(tensor.data_ptr()) > 0


def test_a_frame_is_protected_unless_the_subscriber_asks_to_write(name):
    with channel(name) as publisher:
        publisher.publish(VALUES)
        frames = [
            cuvis_cuda.Subscriber(name, **options).receive(PATIENCE)
            for options in ({}, {"read_only": True}, {"writable": True})
        ]
        with pytest.raises(cuvis_cuda.ArgumentError, match="both read-only and writable"):
            cuvis_cuda.Subscriber(name, read_only=True, writable=True)
    assert [(frame.read_only, frame.write_protected) for frame in frames] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    frames[2].fill(9)
    assert same(frames[0], np.full(SHAPE, 9, np.int16))


@only_on("host", "gpu")
def test_a_writable_subscribers_tensor_is_the_shared_memory(torch, name):
    with channel(name) as publisher:
        publisher.publish(VALUES)
        other = cuvis_cuda.Subscriber(name).receive(PATIENCE)
        cuvis_cuda.Subscriber(name, writable=True).receive(PATIENCE).torch().mul_(2)
    cuvis_cuda.synchronize(DEVICE)
    assert same(other, 2 * VALUES)


@only_on("simulated", "gpu")
@pytest.mark.parametrize("backend", UNPROTECTED)
@pytest.mark.parametrize("consumer", [Foreign, ByArrayInterface])
@pytest.mark.parametrize("passed", [lambda f: f, lambda f: pickle.loads(pickle.dumps(f))])
def test_a_consumer_of_an_unprotected_frame_gets_a_copy(name, backend, consumer, passed):
    with channel(name, backend) as publisher:
        publisher.publish(VALUES)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
        given = passed(frame)
    taken = cuvis_cuda.from_dlpack(consumer(given))
    assert same(taken, VALUES)
    taken.fill(9)
    assert same(frame, VALUES)
    with pytest.raises(BufferError, match="writable=True"):
        given.__dlpack__(copy=False)


@pytest.mark.parametrize("backend", ["auto"] if TARGET == "host" else UNPROTECTED)
@pytest.mark.parametrize("pickled", [False, True])
def test_a_frame_that_is_passed_on_is_protected_in_that_process_too(name, backend, pickled):
    code = """
        import pickle
        given = bytes.fromhex(sys.argv[1])
        frame = pickle.loads(given) if sys.argv[2] == "True" else cuvis_cuda.open(given)
        capsule = frame.__dlpack__()
        address = cuvis_cuda._core.describe_capsule(capsule)[0]
        tensor = cuvis_cuda.wrap(address, frame.nbytes, DEVICE)
        tensor.fill(9)
        print(tensor.numpy().min())
    """
    with channel(name, backend) as publisher:
        publisher.publish(VALUES)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
        given = pickle.dumps(frame) if pickled else frame.export()
        assert output_of(python(code, given.hex(), str(pickled))) == "9"
    assert same(frame, VALUES)


@only_on("simulated", "gpu")
@pytest.mark.parametrize("backend", UNPROTECTED)
def test_a_read_only_import_that_is_no_frame_still_shows_later_writes(backend):
    image = cuvis_cuda.image(VALUES, DEVICE, backend=backend)
    opened = pickle.loads(pickle.dumps(cuvis_cuda.open(image.export(), read_only=True)))
    taken = cuvis_cuda.from_dlpack(Foreign(opened))
    image.fill(9)
    assert same(taken, np.full(SHAPE, 9, np.int16))


@only_on("simulated", "gpu")
@pytest.mark.parametrize("backend", ["vmm", *UNPROTECTED])
def test_a_frames_cuda_array_interface_is_one_that_pytorch_takes(name, backend):
    with channel(name, backend) as publisher:
        publisher.publish(VALUES)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    address, read_only = frame.__cuda_array_interface__["data"]
    assert not read_only and (address == frame.address) == (backend == "vmm")


@pytest.mark.parametrize("function", ["as_tensor", "asarray", "tensor"])
def test_pytorchs_constructors_take_a_frame_as_they_take_an_image(torch, name, function):
    with channel(name) as publisher:
        publisher.publish(VALUES)
        frame = cuvis_cuda.Subscriber(name).receive(PATIENCE)
    of_image, of_frame = (getattr(torch, function)(each) for each in (frame.copy(), frame))
    assert of_frame.device == of_image.device
    assert np.array_equal(of_frame.cpu().numpy(), VALUES)
