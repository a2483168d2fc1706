"""What steps give for undefined values, how results are described and saved, and bad input."""

import json

import numpy as np
import pytest

import cuvis_cuda
from cuvis_cuda import ArgumentError, steps
from envi_files import gdal_info
from support import DEVICE

NAN = np.nan
WAVELENGTHS = [500, 600, 700, 800]
EVERY_KIND = [
    steps.absorbance(),
    steps.savitzky_golay(3, 1, derivative=1),
    steps.bin(1),
    steps.resample([450.1, 550, 650], fwhm=1 / 3, names=["Ünal", 'a "b"', "c"]),
    steps.true_colour(),
    steps.snv(),
    steps.l2(),
    steps.min_max(),
    steps.matrix([[0.1, 1e-300, 3], [4, 5, np.pi]], [1, 2], wavelengths=[1, 2]),
    steps.normalized_difference(1, 2),
    steps.spectral_angle([[1], [-1]], names=["up", "down"]),
    steps.argmin(0.0),
]


def line_of(spectra, wavelengths=WAVELENGTHS, **keys):
    metadata = {key.replace("_", " "): value for key, value in keys.items()}
    array = np.array([spectra], "float32")
    return cuvis_cuda.image(array, DEVICE, wavelengths=wavelengths, metadata=metadata)


def results(spectra, chain, **keys):
    return cuvis_cuda.convert(line_of(spectra, **keys), steps=chain).numpy()[0]


@pytest.mark.parametrize(
    ("step", "spectrum", "expected"),
    [
        (steps.absorbance(), [0.1, 0, -1, NAN], [1, NAN, NAN, NAN]),
        (steps.snv(), [0.1] * 4, [NAN] * 4),
        (steps.min_max(), [3] * 4, [NAN] * 4),
        (steps.l2(), [0] * 4, [NAN] * 4),
        (steps.snv(), [1, 2, NAN, 4], [NAN] * 4),
        (steps.min_max(), [1, 2, NAN, 4], [NAN] * 4),
        (steps.bin(2), [1, 2, NAN, 4], [1.5, NAN]),
        (steps.normalized_difference(500, 600), [1, -1, 0, 0], [NAN]),
        (steps.spectral_angle([1, 2, 3, 4]), [0] * 4, [NAN]),
        ([steps.savitzky_golay(3, 1), steps.snv()], [0.1] * 4, [NAN] * 4),
    ],
)
def test_an_undefined_result_is_nan_and_never_a_class(step, spectrum, expected):
    np.testing.assert_allclose(results([spectrum], step)[0], expected, rtol=1e-6)
    scores = steps.matrix(np.ones((2, len(expected))) * [[1], [2]])
    for last in steps.argmax(), steps.argmin(), steps.argmax(0.5):
        assert results([spectrum], [step, last]) == steps.NO_DATA
        assert results([spectrum], [step, scores, last]) == steps.NO_DATA


def test_no_data_and_a_bad_white_never_become_a_class():
    chain = [steps.absorbance(), steps.argmin()]
    raw = line_of([[1, 2, 3, 4], [1, 9, 3, 4], [1, 2, 3, 4]], data_ignore_value=9)
    white = np.array([[8] * 4, [8] * 4, [8, 0, 8, 8]])
    classes = cuvis_cuda.convert(raw, white=white, steps=chain)
    assert classes.numpy().ravel().tolist() == [3, steps.NO_DATA, steps.NO_DATA]


def test_a_score_past_the_threshold_is_no_class():
    spectra = [[0, 5, 1, 1], [0, 4, 1, 1], [1, 1, 1, 1]]
    assert results(spectra, steps.argmax(5)).ravel().tolist() == [1, *[steps.NO_CLASS] * 2]
    assert results(spectra, steps.argmin(0)).ravel().tolist() == [0, 0, steps.NO_CLASS]


def test_true_colour_shows_white_grey_and_red():
    wavelengths = np.arange(400, 1000, 5)
    spectra = [np.ones(120), np.full(120, 0.18), wavelengths > 600]
    white, grey, red = results(spectra, steps.true_colour(), wavelengths=wavelengths)
    np.testing.assert_allclose([white, grey], [[1] * 3, [0.46136] * 3], atol=1e-4)
    assert red[0] > 0.8 and max(red[1:]) < 0.15


def test_a_result_is_float32_without_a_reflectance_factor_and_integers_need_a_scale():
    raw = cuvis_cuda.image(np.full((1, 1, 4), 50, "uint16"), DEVICE, wavelengths=WAVELENGTHS)
    options = {"white": 100, "steps": [steps.bin(2)]}
    result = cuvis_cuda.convert(raw, **options)
    assert result.dtype == "float32" and result.wavelengths.tolist() == [550, 750]
    assert "reflectance scale factor" not in result.metadata
    with pytest.raises(ArgumentError, match="scale"):
        cuvis_cuda.convert(raw, dtype="uint16", **options)
    scaled = cuvis_cuda.convert(raw, dtype="uint16", scale=[10, 100], offset=1, **options)
    assert scaled.numpy().ravel().tolist() == [6, 51]


@pytest.mark.parametrize(
    "option", [{"scale": 2}, {"offset": 1}, {"clamp": (0, 1)}, {"dtype": "float32"}]
)
def test_a_class_map_refuses_what_would_change_its_indices(option):
    with pytest.raises(ArgumentError, match="class map"):
        cuvis_cuda.convert(line_of([[1, 2, 3, 4]]), steps=steps.argmax(), **option)


@pytest.fixture
def class_map():
    spectra = [*np.eye(4), [0] * 4, [NAN] * 4]
    names = ["PET, clear", "Öl", "{x}", "d = 1"]
    return cuvis_cuda.convert(line_of(spectra), steps=steps.argmax(0.5, names=names))


def test_a_class_map_is_drawn_in_its_colours_and_loads_as_it_was_saved(class_map, tmp_path):
    picture = class_map.preview()[0]
    lookup = json.loads(class_map.metadata["class lookup"].replace("{", "[").replace("}", "]"))
    assert picture.ravel().tolist() == [*lookup, 64, 64, 64, 0, 0, 0]
    assert len({*map(tuple, picture)}) == 6

    class_map.save(tmp_path / "classes.hdr")
    assert "file type = ENVI Classification\n" in (tmp_path / "classes.hdr").read_text()
    loaded = cuvis_cuda.load(tmp_path / "classes.hdr", DEVICE)
    assert loaded.numpy().ravel().tolist() == [0, 1, 2, 3, steps.NO_CLASS, steps.NO_DATA]
    assert loaded.metadata == class_map.metadata
    assert np.array_equal(loaded.preview()[0], picture)


def test_gdal_reads_a_class_maps_names_colours_and_no_data(class_map, tmp_path):
    class_map.save(tmp_path / "classes.hdr")
    (band,) = gdal_info(cuvis_cuda.info(tmp_path / "classes.hdr").data_path)["bands"]
    assert band["categories"] == ["PET; clear", "Öl", "(x)", "d = 1"]
    colours = [entry[:3] for entry in band["colorTable"]["entries"]]
    assert colours == class_map.preview()[0, :4].tolist()
    assert (band["type"], band["noDataValue"]) == ("Byte", 255)


def test_a_scaled_class_map_is_no_longer_one(class_map):
    scaled = cuvis_cuda.convert(class_map, scale=2, dtype="uint16")
    assert not {"file type", "classes", "class names", "class lookup"} & {*scaled.metadata}


def test_a_saved_chain_loads_with_exactly_its_numbers_and_runs_by_its_path(tmp_path):
    path = tmp_path / "chain.json"
    steps.save(EVERY_KIND, path)
    assert steps.load(path) == EVERY_KIND
    assert json.loads(path.read_text())["version"] == 1
    steps.save([steps.bin(2), [steps.l2()]], path)
    np.testing.assert_allclose(results([[3, 3, 4, 4]], path), [[0.6, 0.8]], rtol=1e-6)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (steps.matrix(np.ones((2, 5))), r"step 2 \(matrix\).* 5 .* 4"),
        (steps.matrix(np.ones((2, 4)), [1, 2, 3]), r"step 2 \(matrix\).* 2 rows, and 3 "),
        (steps.matrix([1, 2, NAN, 4]), r"step 2 \(matrix\).*nan"),
        (steps.spectral_angle(np.ones(3)), r"step 2 \(spectral_angle\).* 3 .* 4"),
        (steps.savitzky_golay(4, 2), r"step 2 \(savitzky_golay\).* 4.* odd"),
        (steps.savitzky_golay(5, 2), r"step 2 \(savitzky_golay\).* 5.* 4"),
        (steps.savitzky_golay(3, 3), r"step 2 \(savitzky_golay\).*order"),
        (steps.bin(0), r"step 2 \(bin\)"),
        (steps.resample([550, 1500]), r"step 2 \(resample\).*1500.*500.*800"),
        (steps.normalized_difference(1500, 600), r"step 2 \(normalized_difference\).*1500.*800"),
        (steps.true_colour(), r"step 2 \(true_colour\).*500"),
        (steps.argmax(names="ab"), r"step 2 \(argmax\).* 1 .* 4"),
        ([steps.argmax(), steps.snv()], r"step 3 \(snv\).*argmax"),
        (steps.snv, "the function snv is no step"),
        ("snv", "a str is no step"),
    ],
)
def test_a_step_that_does_not_fit_is_refused_with_its_name_and_both_sides(step, words):
    with pytest.raises(ArgumentError, match=words):
        results([[1, 2, 3, 4]], [steps.absorbance(), step])


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda text: text[: len(text) // 2], cuvis_cuda.DamagedError, "chain.json"),
        (lambda text: "", cuvis_cuda.DamagedError, "chain.json"),
        (lambda text: text.replace('"snv"', '"msc"'), cuvis_cuda.Error, "chain.json.*step 6.*msc"),
        (lambda text: text.replace("derivative", "deriv"), cuvis_cuda.Error, "step 2.*deriv"),
        (
            lambda text: json.dumps(json.loads(text) | {"version": 2}),
            cuvis_cuda.UnsupportedError,
            "version is 2.* 1",
        ),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(change, error, words, tmp_path):
    path = tmp_path / "chain.json"
    steps.save(EVERY_KIND, path)
    path.write_text(change(path.read_text()))
    with pytest.raises(error, match=words):
        steps.load(path)


def test_a_refused_chain_leaves_the_file_that_was_there(tmp_path):
    steps.save(steps.snv(), tmp_path / "chain.json")
    with pytest.raises(ArgumentError):
        steps.save(steps.savitzky_golay(4, 2), tmp_path / "chain.json")
    assert steps.load(tmp_path / "chain.json") == [steps.snv()]
