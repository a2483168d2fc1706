"""NumPy's .npy files, which the library reads and writes."""

import itertools
import pickle

import numpy as np
import pytest

import cuvis_cuda
from envi_files import files_in
from support import DEVICE, DTYPES, same, sample
from windows import ORDERS, check_windows, random_cube, write_envi

AXES = ["".join(letters) for letters in itertools.permutations("hwc")]


@pytest.mark.parametrize("seed", range(48))
def test_windows_equal_numpys_slices_in_every_order(seed, tmp_path):
    random = np.random.default_rng(seed)
    cube = random_cube(random, random.choice(DTYPES))
    axes, order, byte_order = AXES[seed % 6], "CF"[seed // 6 % 2], "<>"[seed // 12 % 2]
    stored = cube.transpose(["hwc".index(axis) for axis in axes])
    np.save(path := tmp_path / "a.npy", stored.astype(cube.dtype.newbyteorder(byte_order), order))
    check_windows(random, path, cube, **{"axes": axes} if axes != "hwc" else {})


@pytest.mark.parametrize("axes", ["CHW", "bsq", "byx", ("channels", "height", "width")])
def test_axes_have_several_spellings(axes, tmp_path):
    np.save(path := tmp_path / "a.npy", sample().transpose(2, 0, 1).copy())
    assert same(cuvis_cuda.load(path, DEVICE, axes=axes), sample())
    assert cuvis_cuda.info(path, axes=axes).interleave == "bsq"


@pytest.mark.parametrize("order", "CF")
def test_two_axes_are_one_band_or_a_list_of_spectra(order, tmp_path):
    table = sample(shape=(5, 7))
    np.save(path := tmp_path / "a.npy", table.copy(order))
    assert same(cuvis_cuda.load(path, DEVICE), table[:, :, None])
    assert same(cuvis_cuda.load(path, DEVICE, axes="hc"), table[:, None, :])
    assert same(cuvis_cuda.load(path, DEVICE, axes="cw"), table.T[None])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "stored, loaded", [("?", "uint8"), ("i1", "int16"), (">i8", "int32"), ("<u8", "uint32")]
)
def test_types_that_images_lack_keep_their_values(stored, loaded, order, tmp_path):
    random = np.random.default_rng(1)
    cube = random.integers(0 if "u" in stored else -2, 3, (9, 8, 7)).astype(stored, order)
    np.save(path := tmp_path / "a.npy", cube)
    check_windows(random, path, cube.astype(loaded))


def test_a_64_bit_value_that_does_not_fit_is_named(tmp_path):
    np.save(path := tmp_path / "a.npy", np.array([[1, 1 << 31]]))
    with pytest.raises(cuvis_cuda.UnsupportedError, match="a.npy holds the value 2147483648"):
        cuvis_cuda.load(path, DEVICE)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("name", ["a.NPY", "a", "a.raw", "a.tif"])
def test_a_file_is_known_by_its_contents(version, name, tmp_path):
    with open(tmp_path / name, "wb") as file:
        np.lib.format.write_array(file, sample(), version)
    assert same(cuvis_cuda.load(tmp_path / name, DEVICE), sample())
    assert cuvis_cuda.info(tmp_path / name).format == "NPY"


@pytest.mark.parametrize("start", [b"\x93NUMPY\1\0", b"II*\0\x08\0\0\0", b"PK\3\4", b"MATLAB 5"])
def test_envi_data_may_start_with_any_signature(start, tmp_path):
    cube = np.frombuffer(start.ljust(24), "uint8").reshape(2, 3, 4)
    write_envi(tmp_path / "a.hdr", cube)
    assert same(cuvis_cuda.load(tmp_path / "a.raw", DEVICE), cube)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", ORDERS)
def test_numpy_reads_a_save_as_height_width_channels_or_in_the_given_axes(dtype, layout, tmp_path):
    cube = sample(dtype=dtype)
    image = cuvis_cuda.image(cube.transpose(ORDERS[layout]), DEVICE, layout=layout)
    for axes, order in (None, (0, 1, 2)), ("hcw", (0, 2, 1)), ("chw", (2, 0, 1)):
        image.save(tmp_path / "a.NPY", axes=axes)
        saved = np.load(tmp_path / "a.NPY")
        assert saved.dtype == dtype and np.array_equal(saved, cube.transpose(order))


def test_a_save_warns_of_what_the_file_cannot_hold(tmp_path, caplog):
    cuvis_cuda.image(sample(), DEVICE, metadata={"note": "a"}).save(tmp_path / "a.npy")
    assert not caplog.records
    keys = {"data ignore value": 7}
    cuvis_cuda.image(sample(), DEVICE, wavelengths=[1, 2, 3], metadata=keys).save(
        tmp_path / "a.npy"
    )
    assert "without its wavelengths, data ignore value" in caplog.text


def test_a_refused_save_leaves_the_folder_as_it_was(cube, tmp_path):
    cube.save(path := tmp_path / "a.npy")
    before = files_in(tmp_path)
    for save, words in [
        (lambda: cube.save(path, axes="whc"), "give hwc, hcw or chw"),
        (lambda: cube.save(path, axes="hw"), "7 x 5 x 3"),
        (lambda: cube.save(path, compression="deflate"), "only TIFF is compressed"),
        (lambda: cube.save(tmp_path / "a.hdr", axes="chw"), "leave out the axes"),
        (lambda: cuvis_cuda.Measurement({"cube": cube, "pan": cube}).save(path), '"pan"'),
    ]:
        with pytest.raises(cuvis_cuda.ArgumentError, match=words):
            save()
    with pytest.raises(cuvis_cuda.CancelledError):
        cube.save(path, progress=lambda done, total: done < total)
    assert files_in(tmp_path) == before


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def header_only(shape):
    text = f"{{'descr': '<u2', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text


@pytest.mark.parametrize(
    "contents, error, words",
    [
        (np.array([[[Trap()]]]), cuvis_cuda.UnsupportedError, "Python objects"),
        (np.zeros((2, 2, 2), "complex64"), cuvis_cuda.UnsupportedError, "complex"),
        (np.zeros((2, 2, 2), "i4,f4"), cuvis_cuda.UnsupportedError, "named fields"),
        (np.zeros((2, 2, 2), "U3"), cuvis_cuda.UnsupportedError, "<U3"),
        (np.zeros((2, 2, 2, 2)), cuvis_cuda.UnsupportedError, r"\(2, 2, 2, 2\)"),
        (np.zeros((2, 0, 2)), cuvis_cuda.UnsupportedError, "no elements"),
        (header_only((9, 9, 9)), cuvis_cuda.DamagedError, "cut short"),
        (header_only((9, 9, 9))[:30], cuvis_cuda.DamagedError, "within its .npy header"),
        (header_only((1 << 40, 1 << 40, 4)), cuvis_cuda.LimitError, "past the limit"),
        (header_only("(-1, 2)"), cuvis_cuda.DamagedError, "a size is missing"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", cuvis_cuda.LimitError, "65,536"),
        (pickle.dumps(Trap()), cuvis_cuda.DamagedError, "does not start as"),
        (b"", cuvis_cuda.DamagedError, "cut short"),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(contents, error, words, tmp_path):
    path = tmp_path / "a.npy"
    path.write_bytes(contents) if isinstance(contents, bytes) else np.save(path, contents)
    with pytest.raises(error, match=f"a.npy.*{words}"):
        cuvis_cuda.load(path, DEVICE)


def test_wrong_axes_are_refused(tmp_path):
    np.save(path := tmp_path / "a.npy", sample())
    for axes, words in ("hw", r"\(5, 7, 3\)"), ("hhc", "hhc"), ("", "axes is ''"):
        with pytest.raises(cuvis_cuda.ArgumentError, match=words):
            cuvis_cuda.load(path, DEVICE, axes=axes)
    with pytest.raises(cuvis_cuda.ArgumentError, match="states the order"):
        cuvis_cuda.load(write_envi(tmp_path / "b.hdr", sample()), DEVICE, axes="chw")
    with pytest.raises(cuvis_cuda.ArgumentError, match="no named arrays"):
        cuvis_cuda.load(path, DEVICE, key="cube")
