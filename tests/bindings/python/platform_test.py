"""Reports, and machines that lack something."""

import platform

import pytest

import cuvis_cuda
from support import BACKENDS, DEVICE, TARGET, only_on, output_of, python

ALL_FEATURES = (
    "host_registration,registered_host_pointers,stream_writes,context_events,"
    "read_only_mappings,immediate_submission,large_shared_memory,dedicated_memory"
)


def test_the_reports_describe_this_machine():
    report = cuvis_cuda.system_report()
    assert report["version"] == cuvis_cuda.__version__
    assert report["system"]["kernel"] == platform.release()
    assert report["system"]["libc"] == " ".join(platform.libc_ver())
    assert (report["no_gpu_reason"] is None) == (cuvis_cuda.device_count() > 0)
    device = cuvis_cuda.device_report(DEVICE)
    assert device["name"] == cuvis_cuda.device_properties(DEVICE).name
    assert device["kernels"]["correct"]
    assert [
        name for name, backend in device["backends"].items() if backend["available"]
    ] == BACKENDS
    assert ",".join(device.get("features", {})) == ("" if TARGET == "host" else ALL_FEATURES)


@only_on("simulated", "gpu")
@pytest.mark.parametrize(
    "machine",
    [{"CUVIS_CUDA_DISABLE_FEATURES": ALL_FEATURES}]
    + [{"SIMULATED_CUDA_PROFILE": name} for name in ("orin", "wsl2") if TARGET == "simulated"],
    ids=lambda machine: next(iter(machine.values()))[:4],
)
def test_lines_and_the_loader_work_with_the_fallbacks(machine, name, tmp_path):
    code = """
        values = np.arange(8 * 5 * 3, dtype="uint16").reshape(8, 5, 3)
        publisher = cuvis_cuda.Publisher(sys.argv[1], (None, 5, 3), "uint16", DEVICE, slots=32)
        subscriber = cuvis_cuda.Subscriber(sys.argv[1], "every", window=8)
        with cuvis_cuda.Stream(DEVICE) as stream:
            publisher.publish(cuvis_cuda.image(values, DEVICE), stream=stream)
            frame = subscriber.receive(timeout=30)
        assert np.array_equal(frame.numpy(), values)
        # An array gets the frame itself only if no write can reach it.
        lent = frame.__cuda_array_interface__["data"][0]
        assert (lent == frame.address) == frame.write_protected

        np.save(sys.argv[2], values)
        with cuvis_cuda.Loader([sys.argv[2]] * 4, 2, DEVICE, layout="bip") as loader:
            for batch in loader:
                assert np.array_equal(batch.data.numpy(), [values, values])
        print(frame.write_protected)
        """
    protected = output_of(python(code, name, tmp_path / "cube.npy", environment=machine))
    assert protected == str(machine.get("SIMULATED_CUDA_PROFILE") == "wsl2")


@only_on("simulated")
@pytest.mark.parametrize(
    ("machine", "words"),
    [
        ({"SIMULATED_CUDA_VERSION": "11040"}, "is for CUDA 11.4"),
        ({"SIMULATED_CUDA_FAIL": "cuModuleLoadDataEx=209"}, "CUVIS_CUDA_ARCHITECTURE=sm_90"),
        (
            {"SIMULATED_CUDA_PROFILE": "wsl2", "SIMULATED_CUDA_FAIL": "cuMemCreate=801"},
            "no backend can share",
        ),
    ],
)
def test_a_gpu_that_cannot_do_the_work_raises_and_is_not_replaced_by_the_host(machine, words):
    code = """
        try:
            cube = cuvis_cuda.image(np.zeros((2, 3, 4), "uint16"), "cuda")
            cuvis_cuda.convert(cube, layout="bsq").export()
        except cuvis_cuda.Error as error:
            print(error)
        """
    message = output_of(python(code, environment=machine))
    assert words in message and "Simulated" in message


@only_on("simulated")
def test_a_gpus_backend_asks_for_a_gpu_and_gets_the_drivers_reason(tmp_path):
    code = """
        cube, path, on_gpu = np.zeros((2, 3, 4), "uint16"), sys.argv[1], {"backend": "vmm"}
        np.save(path, cube)
        for call in [
            lambda: cuvis_cuda.allocate(8, **on_gpu),
            lambda: cuvis_cuda.empty(cube.shape, cube.dtype, **on_gpu),
            lambda: cuvis_cuda.image(cube, **on_gpu),
            lambda: cuvis_cuda.load(path, **on_gpu),
            lambda: cuvis_cuda.open_file(path).read(**on_gpu),
            lambda: cuvis_cuda.convert(path, **on_gpu),
            lambda: cuvis_cuda.Publisher("camera", cube.shape, cube.dtype, **on_gpu),
            lambda: cuvis_cuda.Player("camera", path, **on_gpu),
            lambda: cuvis_cuda.check_backend("vmm"),
        ]:
            try:
                call()
            except cuvis_cuda.Error as error:
                print(error)
        """
    old = {"SIMULATED_CUDA_VERSION": "11040"}
    messages = output_of(python(code, tmp_path / "cube.npy", environment=old)).splitlines()
    assert ["is for CUDA 11.4" in message for message in messages] == [True] * 9


def test_the_hosts_backend_asks_for_the_host():
    assert cuvis_cuda.allocate(8, backend="host").device == "host"
