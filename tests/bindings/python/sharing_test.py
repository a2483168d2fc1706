import functools

import pytest

import cuvis_cuda
from support import DEVICE, TARGET, built, only_on, output_of, python, running, same, sample

# The C examples take a GPU if they see one.
C_SEES = {"CUDA_VISIBLE_DEVICES": ""} if TARGET == "host" else {}


def test_an_export_opens_as_the_same_memory_with_its_description(cube):
    opened = cuvis_cuda.open(cube.export())
    cube.fill(3)
    assert same(opened, sample() * 0 + 3)
    assert (opened.wavelengths.tolist(), opened.metadata) == ([460, 550, 640.5], cube.metadata)


def test_another_process_writes_to_the_exporters_memory(cube):
    output_of(python("cuvis_cuda.open(bytes.fromhex(sys.argv[1])).fill(8)", cube.export().hex()))
    assert same(cube, sample() * 0 + 8)


def test_a_payload_is_valid_while_the_cube_lives_and_an_import_for_longer():
    cube = cuvis_cuda.image(sample(), DEVICE)
    payload = cube.export()
    assert cube.export() == payload
    opened = cuvis_cuda.open(bytearray(payload))
    del cube
    assert same(opened, sample())
    with pytest.raises(cuvis_cuda.EndedError, match="ended"):
        cuvis_cuda.open(payload)


def test_an_export_object_keeps_a_buffer_alive_itself():
    with cuvis_cuda.Export(cuvis_cuda.allocate_from(b"abc", DEVICE)) as export:
        opened = cuvis_cuda.open(export.descriptor)
        assert not export.is_snapshot and export.backend == opened.backend
    assert type(opened) is cuvis_cuda.Buffer and opened.numpy().tobytes() == b"abc"


@only_on("simulated", "gpu")
def test_another_backend_exports_a_snapshot(cube):
    export = cuvis_cuda.Export(cube, "legacy")
    cube.fill(0)
    assert export.is_snapshot and same(cuvis_cuda.open(export.payload), sample())


def test_a_read_only_import_refuses_writes(cube):
    opened = cuvis_cuda.open(cube.export(), read_only=True)
    assert opened.read_only and opened.write_protected
    with pytest.raises(cuvis_cuda.AccessError):
        opened.fill(0)


@pytest.mark.parametrize(
    "damage", [lambda p: b"", lambda p: p[:100], lambda p: p + b"x", lambda p: b"\xff" * len(p)]
)
def test_a_damaged_payload_is_refused(cube, damage):
    with pytest.raises(cuvis_cuda.DamagedError):
        cuvis_cuda.open(damage(cube.export()))


def test_a_cube_exported_from_c_opens_with_equal_bytes(cube, tmp_path):
    header, descriptor = tmp_path / "scene.hdr", tmp_path / "descriptor"
    cube.save(header)
    with running(built("bin/example-producer"), header, descriptor, environment=C_SEES) as producer:
        assert "Sharing" in producer.stdout.readline()
        opened = cuvis_cuda.open(descriptor.read_bytes())
        assert opened.device == DEVICE and same(opened, sample())


def test_a_cube_exported_from_python_opens_in_c_with_equal_bytes(cube, tmp_path):
    checksum = functools.reduce(lambda sum, byte: (sum * 31 + byte) % 2**32, sample().tobytes(), 0)
    with cuvis_cuda.Export(cube) as export:
        (tmp_path / "descriptor").write_bytes(export.descriptor)
        output = output_of(running(built("bin/example-consumer"), tmp_path / "descriptor"))
    assert output == f"7 x 5 pixels, 3 channels\n460 to 640.5 nm\nchecksum {checksum}"


def test_a_loaded_cuvis_sdk_takes_none_of_the_calls():
    sdk = built("lib/libcuvis_stand_in_3_6.so")
    code = """
        import ctypes
        process = ctypes.CDLL(None)
        cube = cuvis_cuda.image(np.full((2, 2), 5, np.uint8), DEVICE)
        opened = cuvis_cuda.open(cube.export())
        again = cuvis_cuda.Measurement({"cube": opened}).sdk_image()
        print(again.numpy().sum(), cuvis_cuda.backend_available("host"))
        del cube, opened, again
        print(process.cuvis_stand_in_cuda_calls())
        process.cuvis_cuda_mem_free(ctypes.byref(ctypes.c_int(1)))
        print(process.cuvis_stand_in_cuda_calls())
    """
    assert output_of(python(code, environment={"LD_PRELOAD": str(sdk)})) == "20 True\n0\n1"
