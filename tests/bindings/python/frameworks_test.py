"""PyTorch, CuPy and JAX, each in a process of its own."""

import importlib.util

import pytest

import cuvis_cuda
from support import DEVICE, TARGET, only_on, output_of, python

pytestmark = only_on("host", "gpu")

# Each defines the framework's array of an image, its address, and its values on the host.
FRAMEWORKS = {
    "torch": """
        import torch
        take, address, to_host = torch.from_dlpack, torch.Tensor.data_ptr, lambda t: t.cpu().numpy()
    """,
    "cupy": """
        import cupy
        take, address, to_host = cupy.from_dlpack, lambda a: a.data.ptr, cupy.asnumpy
    """,
    "jax": """
        import jax.numpy
        take, address, to_host = jax.numpy.from_dlpack, None, np.asarray
    """,
}


def run_with(framework, code, *arguments):
    if framework == "cupy" and TARGET != "gpu":
        pytest.skip("needs the gpu target")
    if importlib.util.find_spec(framework) is None:
        pytest.skip(f"needs {framework}")
    platform = {"JAX_PLATFORMS": "cpu"} if TARGET == "host" else {}
    started = python(FRAMEWORKS[framework] + code, *arguments, environment=platform)
    return output_of(started, quiet=False)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_reads_shared_real_cubes_and_a_loaders_batches(real_files, framework):
    # JAX would narrow float64.
    files = {header: row for header, row in real_files.items() if row["dtype"] != "float64"}
    cubes = [cuvis_cuda.load(header, DEVICE) for header in files]
    code = """
        import hashlib
        whole = cuvis_cuda.load(sys.argv[1], "host").numpy()
        for batch in cuvis_cuda.Loader(sys.argv[1], 3, DEVICE, patch=(8, 9), labels=[7]):
            array = take(batch.data)
            assert address is None or address(array) == batch.data.address
            assert to_host(take(batch.labels)).tolist() == [7] * len(batch)
            assert np.array_equal(to_host(array), [whole[y:, x:][:8, :9] for y, x in batch.origins])
        for payload in sys.argv[2:]:
            with cuvis_cuda.open(bytes.fromhex(payload)) as cube:
                array = take(cube)
                assert address is None or address(array) == cube.address
                assert array.__dlpack_device__() == cube.__dlpack_device__()
                assert array.shape == cube.shape
            print(hashlib.sha256(to_host(array).tobytes()).hexdigest())
    """
    (corn,) = (header for header in files if header.stem == "corn-kernel-hyperspectral")
    output = run_with(framework, code, corn, *[cube.export().hex() for cube in cubes])
    assert output.split() == [row["sha256"] for row in files.values()]


@pytest.mark.parametrize("framework", ["cupy", "jax"])
def test_a_framework_computes_on_a_frame_and_publishes_the_result(name, framework):
    code = """
        publisher = cuvis_cuda.Publisher(sys.argv[1], (3, 3, 1), "uint16", DEVICE)
        subscriber = cuvis_cuda.Subscriber(sys.argv[1], "every")
        publisher.publish(np.arange(9, dtype=np.uint16).reshape(3, 3, 1))
        for _ in range(2):
            publisher.publish((take(subscriber.receive(60)) * 2).transpose(1, 0, 2)[::-1])
            result = subscriber.receive(60).numpy()
            publisher.publish(result)
        print(*result.ravel())
    """
    assert run_with(framework, code, name) == "32 28 24 20 16 12 8 4 0"


def test_a_loop_may_run_ahead_of_the_work_that_jax_does_on_its_frames(name):
    code = """
        import threading
        publisher = cuvis_cuda.Publisher(sys.argv[1], (512, 512), "float32", DEVICE)
        subscriber = cuvis_cuda.Subscriber(sys.argv[1], "every")

        def publish():
            with publisher:
                for number in range(20):
                    publisher.publish(np.full((512, 512), number, np.float32))

        slow_maximum = jax.jit(lambda cube: jax.numpy.sort(cube, axis=0)[-1, 0, 0])
        threading.Thread(target=publish, daemon=True).start()
        print(*map(int, [slow_maximum(take(frame)) for frame in subscriber]))
    """
    assert run_with("jax", code, name).split() == [str(number) for number in range(20)]


@only_on("gpu")
def test_cupy_takes_the_cuda_array_interface(cube):
    code = """
        with cuvis_cuda.open(bytes.fromhex(sys.argv[1])) as cube:
            array = cupy.asarray(cube)
            assert address(array) == cube.address
        print(to_host(array).sum())
    """
    assert run_with("cupy", code, cube.export().hex()) == str(sum(range(105)))


@pytest.mark.parametrize("framework", ["cupy", "jax"])
def test_a_frameworks_array_is_converted_and_only_a_writable_one_is_a_target(framework):
    code = """
        values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        raw = take(cuvis_cuda.image(values, DEVICE)) + 1
        result = take(cuvis_cuda.convert(raw, DEVICE, white=raw[0, 0], layout="bsq"))
        assert np.allclose(to_host(result), ((values + 1) / [1, 2, 3, 4]).transpose(2, 0, 1))
        try:
            print(to_host(cuvis_cuda.convert(raw, out=raw * 0, scale=2)).max())
        except cuvis_cuda.ArgumentError as error:
            print(error)
    """
    assert ("writable tensor" if framework == "jax" else "48.0") in run_with(framework, code)
