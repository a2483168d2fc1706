""".npz, .mat and HDF5 files, which the Python package reads."""

import csv
import hashlib
import sys
import zipfile

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, DTYPES, same, sample
from windows import check_windows, random_cube

NANOMETRES = [460.0, 550.0, 640.5]


def h5py():
    return pytest.importorskip("h5py", reason="needs h5py")


def save_npz(path, arrays, save=np.savez):
    with open(path, "wb") as file:
        save(file, **arrays)


def save_mat(path, arrays, **options):
    pytest.importorskip("scipy.io", reason="needs SciPy").savemat(path, arrays, False, **options)


def save_hdf5(path, arrays):
    with h5py().File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression="gzip")


def save_mat_7_3(path, arrays):
    """As MATLAB does: HDF5 behind a header, with the axes reversed."""
    with h5py().File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array).T
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "npz": save_npz,
    "compressed npz": lambda path, arrays: save_npz(path, arrays, np.savez_compressed),
    "mat": save_mat,
    "compressed mat": lambda path, arrays: save_mat(path, arrays, do_compression=True),
    "mat 7.3": save_mat_7_3,
    "hdf5": save_hdf5,
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](path := tmp_path / "scene.DATA", arrays)
        return path

    return write


@pytest.mark.parametrize("seed", range(4))
def test_windows_equal_numpys_slices(seed, write):
    random = np.random.default_rng(seed)
    cube = random_cube(random, random.choice(DTYPES[:-1]))
    check_windows(random, write(cube=cube, mask=np.ones((4, 4))), cube)
    turned = cube.transpose(2, 1, 0).astype(cube.dtype.newbyteorder(">"))
    check_windows(random, write(a=sample(), b=turned), cube, key="b", axes="cwh")


@pytest.mark.parametrize("name, unit", [("wavelengths", 1), ("Wavelength", 1e-3), ("wl", 1)])
def test_the_wavelengths_beside_the_cube_follow_its_bands(name, unit, write):
    path = write(cube=sample(), **{name: np.array(NANOMETRES) * unit})
    assert cuvis_cuda.info(path).wavelengths == pytest.approx(NANOMETRES)
    part = cuvis_cuda.load(path, DEVICE, wavelengths=[640, 460])
    assert same(part, sample()[:, :, [2, 0]]) and part.wavelengths == pytest.approx([640.5, 460])


def test_the_wavelengths_show_which_axis_has_the_bands(write, caplog):
    path = write(cube=sample().transpose(2, 0, 1), wavelengths=NANOMETRES)
    assert same(cuvis_cuda.load(path, DEVICE), sample()) and not caplog.records
    assert cuvis_cuda.load(write(cube=sample(), wavelengths=[1, 2]), DEVICE).wavelengths is None
    assert "has 3 bands and no wavelengths: 'wavelengths' has 2" in caplog.text


def test_a_mask_loads_as_one_band(write):
    mask = np.arange(35).reshape(5, 7)
    assert same(cuvis_cuda.load(write(gt=mask), DEVICE), mask.astype("int32")[:, :, None])
    with pytest.raises(cuvis_cuda.UnsupportedError, match="holds the value 4294967296"):
        cuvis_cuda.load(write(gt=mask + (1 << 32)), DEVICE)


def test_a_cube_that_cannot_be_told_is_refused_with_the_arrays_names(write):
    with pytest.raises(cuvis_cuda.ArgumentError, match=r"key=: 'a' \(5, 7, 3\), 'b' \(5, 7, 3\)"):
        cuvis_cuda.load(path := write(a=sample(), b=sample()), DEVICE)
    with pytest.raises(cuvis_cuda.NotFoundError, match="no array 'c'; its arrays are 'a'"):
        cuvis_cuda.load(path, DEVICE, key="c")
    with pytest.raises(cuvis_cuda.UnsupportedError, match="no array with three axes.*'wl'"):
        cuvis_cuda.load(write(wl=NANOMETRES), DEVICE)
    with pytest.raises(cuvis_cuda.UnsupportedError, match="complex"):
        cuvis_cuda.load(write(cube=sample() * 1j), DEVICE)


def test_a_file_that_is_cut_short_is_refused_with_its_name(write):
    path = write(cube=random_cube(np.random.default_rng(0), "float64"))
    whole = path.read_bytes()
    for size in 9, 100, 140, len(whole) // 2, len(whole) - 9:
        path.write_bytes(whole[:size])
        with pytest.raises(cuvis_cuda.DamagedError, match="scene.DATA is damaged or cut short"):
            cuvis_cuda.load(path, DEVICE)


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return pytest.fail, ("a pickle was loaded",)

    save_npz(path := tmp_path / "a.npz", {"cube": sample(), "wavelengths": np.array([Trap()] * 3)})
    assert same(cuvis_cuda.load(path, DEVICE), sample())
    save_npz(path, {"cube": np.array([[[Trap()]]])})
    with pytest.raises(cuvis_cuda.UnsupportedError, match="'cube' of .*a.npz holds objects"):
        cuvis_cuda.load(path, DEVICE)


def test_an_array_that_claims_more_than_the_file_can_hold_is_refused_unread(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**4,) * 3}
    with zipfile.ZipFile(path := tmp_path / "a.npz", "w") as file, file.open("a.npy", "w") as npy:
        np.lib.format.write_array_header_1_0(npy, header)
    with pytest.raises(cuvis_cuda.DamagedError, match="too short for the 8,000,000,000,000 bytes"):
        cuvis_cuda.load(path, DEVICE)


def test_a_cube_in_a_matlab_struct_is_found(tmp_path):
    scene = {"Data": sample(), "info": {"wavelength": NANOMETRES, "name": "campus"}}
    save_mat(path := tmp_path / "a.mat", {"hsi": scene})
    for key in None, "hsi/Data":
        cube = cuvis_cuda.load(path, DEVICE, key=key)
        assert same(cube, sample()) and cube.wavelengths.tolist() == NANOMETRES


def test_hdf5_attributes_that_give_values_their_meaning_become_keys(tmp_path):
    with h5py().File(path := tmp_path / "a.h5", "w") as file:
        file["site/data"] = sample()
        file["site/data"].attrs.update({"_FillValue": [7], "scale_factor": 0.5})
        file["site/spectral/Wavelength"] = np.array(NANOMETRES) * 10
        file["site/spectral/Wavelength"].attrs["Units"] = np.bytes_("Angstroms")
        file["other/wavelength"] = [401, 402, 403]
    part = cuvis_cuda.load(path, DEVICE, key="/site/data", bands=[2, 1])
    assert part.wavelengths.tolist() == [640.5, 550]
    assert part.metadata == {"data ignore value": "7", "data gain values": "{0.5, 0.5}"}


def test_a_cube_does_not_take_the_wavelengths_of_another(tmp_path):
    arrays = {"vnir/cube": sample(), "vnir/wavelength": NANOMETRES, "swir/cube": sample()}
    save_hdf5(path := tmp_path / "a.h5", arrays)
    assert cuvis_cuda.info(path, key="vnir/cube").wavelengths.tolist() == NANOMETRES
    assert cuvis_cuda.info(path, key="swir/cube").wavelengths is None


def test_a_missing_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    (path := tmp_path / "a.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    with pytest.raises(cuvis_cuda.UnsupportedError, match="a.h5 needs h5py; run: pip install h5py"):
        cuvis_cuda.load(path, DEVICE)


def test_each_real_file_gives_its_row_of_the_table(real_files):
    folder = next(iter(real_files)).parents[1].with_name("formats")
    if not (folder / "expected.tsv").exists():
        pytest.skip("there is no folder formats beside that of CUVIS_CUDA_TEST_DATA")
    pytest.importorskip("scipy.io", reason="needs SciPy")
    with open(folder / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        cube = cuvis_cuda.load(folder / row["file"], DEVICE)
        wavelengths = [] if cube.wavelengths is None else cube.wavelengths
        assert cube.shape == (int(row["height"]), int(row["width"]), int(row["channels"]))
        assert cube.dtype == row["dtype"] and len(wavelengths) == int(row["wavelengths"])
        assert hashlib.sha256(cube.numpy()).hexdigest() == row["sha256"], row["file"]
        if len(wavelengths):
            ends = [float(row["first_nm"]), float(row["last_nm"])]
            assert wavelengths[[0, -1]] == pytest.approx(ends, abs=0.01)


def test_an_open_hdf5_file_that_is_cut_short_gives_an_error(tmp_path):
    with h5py().File(path := tmp_path / "a.h5", "w") as file:
        file["cube"] = np.ones((20, 24, 7), "uint16")
    with cuvis_cuda.open_file(path, DEVICE) as file:
        path.write_bytes(path.read_bytes()[:3000])
        with pytest.raises(cuvis_cuda.DamagedError, match="has changed"):
            file.read()


def test_each_band_may_have_its_own_scale_factor(tmp_path):
    with h5py().File(path := tmp_path / "a.h5", "w") as file:
        file["cube"] = np.ones((4, 5, 3), "uint16")
        file["cube"].attrs["scale_factor"] = [0.5, 2.0, 4.0]
    assert cuvis_cuda.load(path, DEVICE, bands=[2, 0]).metadata["data gain values"] == "{4.0, 0.5}"


def test_a_mask_is_not_taken_for_a_cube_with_four_axes(tmp_path):
    np.savez(path := tmp_path / "a.npz", cube=np.ones((1, 4, 5, 3)), mask=np.ones((4, 5)))
    with pytest.raises(cuvis_cuda.UnsupportedError, match="no array with three axes"):
        cuvis_cuda.load(path, DEVICE)
