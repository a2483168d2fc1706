import hashlib
import os
import signal

import numpy as np
import pytest

import cuvis_cuda
from envi_files import write_cube
from support import DEVICE, only_on, same, sample


def test_a_saved_cube_loads_with_its_description(cube, tmp_path):
    path = tmp_path / os.fsdecode(b"sc\xe8ne.hdr")
    cube.save(path)
    for named in (path, str(path), bytes(path)):
        loaded = cuvis_cuda.load(named, DEVICE)
        assert loaded.device == DEVICE and same(loaded, sample())
        assert loaded.wavelengths.tolist() == [460, 550, 640.5]
        assert loaded.metadata["sensor type"] == "Ünal"


@only_on("host", "gpu")
def test_real_files_load_with_the_right_values(real_files):
    for header, expected in real_files.items():
        cube = cuvis_cuda.load(header, DEVICE)
        assert cube.shape == tuple(int(expected[axis]) for axis in ("height", "width", "channels"))
        assert hashlib.sha256(cube.numpy()).hexdigest() == expected["sha256"]


def test_a_missing_file_is_pythons_own_error_too(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.hdr"):
        cuvis_cuda.load(tmp_path / "absent.hdr", DEVICE)


def test_progress_is_reported_and_can_cancel(cube, tmp_path):
    steps = []
    cube.save(tmp_path / "a.hdr", progress=lambda done, total: steps.append((done, total)))
    assert (steps[0], steps[-1]) == ((0, 210), (210, 210))
    with pytest.raises(cuvis_cuda.CancelledError):
        cuvis_cuda.load(tmp_path / "a.hdr", DEVICE, progress=lambda done, total: False)


def test_ctrl_c_during_a_save_leaves_the_folder_as_it_was(cube, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        cube.save(tmp_path / "a.hdr", progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert list(tmp_path.iterdir()) == []


def test_the_librarys_warnings_reach_pythons_log(cube, tmp_path, caplog):
    header = tmp_path / "a.hdr"
    cube.save(header)
    header.write_text(header.read_text().replace("550", "550, 600"))
    assert cuvis_cuda.load(header, DEVICE).wavelengths is None
    warnings = [record for record in caplog.records if record.levelname == "WARNING"]
    assert warnings[0].name == "cuvis_cuda" and "wavelength" in warnings[0].message


def test_a_measurement_is_a_mapping_whose_images_outlive_it(cube, tmp_path):
    with cuvis_cuda.Measurement({"cube": cube}) as measurement:
        measurement["dark"] = cuvis_cuda.image(sample(5), DEVICE)
        assert list(measurement) == ["cube", "dark"] and "white" not in measurement
        measurement.save(tmp_path / "dark.hdr", "dark")
        dark = measurement["dark"]
    assert same(dark, sample(5)) and same(cuvis_cuda.load(tmp_path / "dark.hdr", DEVICE), sample(5))
    with pytest.raises(cuvis_cuda.HandleError, match="the measurement is closed"):
        len(measurement)


@only_on("host", "gpu")
def test_the_sdks_form_of_a_signed_image_is_float32():
    measurement = cuvis_cuda.Measurement({"cube": cuvis_cuda.image(sample(-9, "int16"), DEVICE)})
    assert same(measurement.sdk_image(), sample(-9, "float32"))


def test_float16_is_saved_as_float32(tmp_path):
    values = sample(-9, "float16") / 8
    cuvis_cuda.image(values, DEVICE).save(tmp_path / "a.hdr")
    assert same(cuvis_cuda.load(tmp_path / "a.hdr", DEVICE), values.astype("float32"))


def check_described_as_loaded(path):
    described, loaded = cuvis_cuda.info(path), cuvis_cuda.load(path, DEVICE)
    for name in ("shape", "dtype", "width", "height", "channels", "nbytes", "metadata", "comments"):
        assert getattr(described, name) == getattr(loaded, name), name
    assert np.array_equal(described.wavelengths, loaded.wavelengths)
    return described


def test_info_describes_a_file_as_a_load_gives_it(cube, tmp_path):
    planes = cuvis_cuda.image(sample(), DEVICE, layout="bsq", wavelengths=range(5), comments="a")
    cuvis_cuda.Measurement({"cube": planes, "pan": cube}).save(tmp_path / "a.dat")
    described = check_described_as_loaded(tmp_path / "a.dat")
    assert (described.shape, described.interleave) == ((7, 3, 5), "bsq")
    assert (described.header_path, described.data_path) == (tmp_path / "a.hdr", tmp_path / "a.dat")
    assert (described.companions, described.big_endian) == (("pan",), False)
    assert check_described_as_loaded(write_cube(tmp_path / "b.hdr")).wavelengths is None


@only_on("host", "gpu")
def test_info_describes_real_files_as_a_load_gives_them(real_files):
    for header in real_files:
        check_described_as_loaded(header)


def test_info_warns_and_fails_as_a_load_does(tmp_path, caplog):
    header = write_cube(tmp_path / "a.hdr", "wavelength = {1, 2}\n")
    cuvis_cuda.info(header)
    assert "2 wavelengths for 3 bands" in caplog.text
    os.truncate(tmp_path / "a.raw", 10)
    with pytest.raises(cuvis_cuda.DamagedError, match="cut short"):
        cuvis_cuda.info(header)


def test_would_replace_knows_a_cubes_files_by_identity(tmp_path):
    header = write_cube(tmp_path / "a.hdr")
    (tmp_path / "linked.raw").hardlink_to(tmp_path / "a.raw")
    names = ["a.raw", "linked.raw", "b.hdr"]
    assert [cuvis_cuda.would_replace(tmp_path / n, header) for n in names] == [True, True, False]
