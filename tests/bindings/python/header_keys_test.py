"""What a header's keys mean, with Spectral Python and GDAL as the other readers."""

import numpy as np
import pytest

import cuvis_cuda
from envi_files import gdal_info, spectral_envi, write_cube
from support import DEVICE, same, sample

LIBRARY = {"wavelength": [0.4, 0.5, 0.6, 0.7, 0.8], "fwhm": [0.01] * 5, "bbl": [1, 1, 0, 1, 1]}
LIBRARY |= {"wavelength units": "Micrometers", "spectra names": ["oak leaf", "dry sand", "snow"]}
SPECTRA = sample(1, "float32", (3, 5))


def test_envis_keys_have_one_spelling_and_a_users_key_keeps_its_own(tmp_path):
    given = {"Band_Names": "{a, b, c}", "x_start": "3", "Exposure_Time": "5", "my key": "1"}
    expected = {"band names": "{a, b, c}", "x start": "3", "exposure_time": "5", "my key": "1"}
    header = write_cube(tmp_path / "a.hdr", "".join(f"{k} = {v}\n" for k, v in given.items()))
    assert cuvis_cuda.load(header, DEVICE).metadata == expected
    assert cuvis_cuda.image(sample(), DEVICE, metadata=given).metadata == expected


def test_of_two_spellings_of_a_key_the_last_counts(tmp_path, caplog):
    header = write_cube(tmp_path / "a.hdr", "x start = 1\nx_start = 2\n")
    assert cuvis_cuda.load(header, DEVICE).metadata == {"x start": "2"}
    assert '"x start" is given again, and its former value "1"' in caplog.text
    image = cuvis_cuda.image(sample(), DEVICE, metadata={"x start": 1, "x_start": 2})
    assert image.metadata == {"x start": "2"}


@pytest.fixture
def library(tmp_path):
    spectral_envi().SpectralLibrary(SPECTRA, LIBRARY).save(str(tmp_path / "library"))
    return tmp_path / "library.hdr"


@pytest.mark.parametrize("name", ["copy.hdr", "copy.sli"])
def test_a_spectral_library_keeps_the_wavelengths_of_its_samples(library, name, tmp_path, caplog):
    loaded = cuvis_cuda.load(library, DEVICE)
    assert loaded.wavelengths is None and same(loaded, SPECTRA[..., None]) and caplog.text == ""
    loaded.save(tmp_path / name)
    again = spectral_envi().open(str(tmp_path / "copy.hdr"))
    assert again.bands.centers == LIBRARY["wavelength"] and again.bands.band_unit == "Micrometers"
    assert again.bands.bandwidths == LIBRARY["fwhm"] and again.names == LIBRARY["spectra names"]
    assert np.array_equal(again.spectra, SPECTRA)


def test_some_spectra_of_a_library_are_saved_with_their_names(library, tmp_path):
    loaded = cuvis_cuda.load(library, DEVICE, lines=slice(1, 2))
    converted = cuvis_cuda.convert(cuvis_cuda.load(library, DEVICE), lines=slice(1, 2))
    for part in (loaded, converted):
        part.save(tmp_path / "part.sli")
        again = spectral_envi().open(str(tmp_path / "part.hdr"))
        assert again.names == ["dry sand"] and again.bands.centers == LIBRARY["wavelength"]
        assert np.array_equal(again.spectra, SPECTRA[1:2])


def test_a_spectral_library_is_not_saved_with_a_wavelength_for_its_band(tmp_path):
    metadata = {"file type": "ENVI Spectral Library"}
    with pytest.raises(cuvis_cuda.ArgumentError, match="spectral library .* its samples"):
        cuvis_cuda.image(SPECTRA, DEVICE, wavelengths=[500], metadata=metadata).save(tmp_path / "a")


@pytest.mark.parametrize(
    "lines",
    [
        "wavelength units = um\nwavelength = {0, 450, 550, 650}\n",
        "wavelength = {0, 450.0, 5.5e2, 650}\nWavelength_Units = Micrometers\n",
        "band names = {0 Micrometers, 450 Micrometers, 550 Micrometers, 650 Micrometers}\n",
    ],
)
def test_nanometres_that_are_called_micrometres_load_as_nanometres(lines, tmp_path, caplog):
    values = sample(shape=(2, 2, 4))
    header = write_cube(tmp_path / "a.hdr", lines + "fwhm = {0, 8, 8, 8}\n", values)
    assert cuvis_cuda.load(header, DEVICE).wavelengths.tolist() == [0, 450, 550, 650]
    assert "0 to 650 are said to be micrometres, and are read as nanometres" in caplog.text
    colours = cuvis_cuda.load(header, DEVICE, wavelengths=[650, 550, 450])
    assert same(colours, values[..., :0:-1])
    colours.save(tmp_path / "b.hdr")
    bands = spectral_envi().open(str(tmp_path / "b.hdr")).bands
    assert (bands.centers, bands.band_unit) == ([650, 550, 450], "Nanometers")
    assert bands.bandwidths == [8, 8, 8]


@pytest.mark.parametrize("micrometres", [[0, 8, 12], [70, 100, 160], [100, 160, 250]])
def test_true_micrometres_survive_a_save(micrometres, tmp_path, caplog):
    nanometres, unit = [1000 * each for each in micrometres], {"wavelength units": "um"}
    cuvis_cuda.image(sample(), DEVICE, wavelengths=nanometres, metadata=unit).save(tmp_path / "a")
    assert cuvis_cuda.load(tmp_path / "a", DEVICE).wavelengths.tolist() == nanometres
    assert caplog.text == ""


@pytest.mark.parametrize("ending", ["", " of the first flight", " of the second flight line"])
def test_a_long_list_of_names_is_broken_at_its_commas(ending, tmp_path):
    names = [f"Resized (Band {band}{ending})" for band in range(600)]
    listed = {"band names": "{ " + " , ".join(names) + " }"}
    cuvis_cuda.image(sample(shape=(1, 2, 600)), DEVICE, metadata=listed).save(tmp_path / "a.hdr")
    assert spectral_envi().open(str(tmp_path / "a.hdr")).metadata["band names"] == names
    assert [band["description"] for band in gdal_info(tmp_path / "a.raw")["bands"]] == names


def test_a_long_text_without_commas_is_broken_at_its_spaces(tmp_path):
    metadata = {"description": "{" + "word " * 5000 + "end}", "after": "1"}
    cuvis_cuda.image(sample(), DEVICE, metadata=metadata).save(tmp_path / "a.hdr")
    assert metadata.items() <= gdal_info(tmp_path / "a.raw")["metadata"]["ENVI"].items()


@pytest.mark.parametrize("word", ["Other", "HySpex Raw", "Spotless 2", "ENVI FFT Result"])
def test_a_file_type_that_names_no_other_format_loads_and_is_saved(word, tmp_path, caplog):
    loaded = cuvis_cuda.load(write_cube(tmp_path / "a.hdr", f"file type = {word}\n"), DEVICE)
    assert same(loaded, sample()) and caplog.text == ""
    loaded.save(tmp_path / "b.hdr")
    assert cuvis_cuda.load(tmp_path / "b.hdr", DEVICE).metadata == {"file type": word}
    assert gdal_info(tmp_path / "b.raw")["size"] == [7, 5]


@pytest.mark.parametrize(
    "name", ["GeoTIFF", "JPEG2000", "HDF5", "HDF Scientific Data", "ER Mapper"]
)
def test_a_file_type_that_names_another_format_is_refused(name, tmp_path):
    with pytest.raises(cuvis_cuda.UnsupportedError, match=f'"{name}".* another format'):
        cuvis_cuda.load(write_cube(tmp_path / "a.hdr", f"file type = {name}\n"), DEVICE)


def test_an_unknown_file_type_beside_longer_data_gives_a_warning(tmp_path, caplog):
    header = write_cube(tmp_path / "a.hdr", "file type = Boxed\n")
    (tmp_path / "a.raw").write_bytes(b"BOX!" + sample().tobytes())
    cuvis_cuda.load(header, DEVICE)
    assert 'its file type is "Boxed" and it holds 214 bytes, not 210' in caplog.text


def test_metadata_that_describes_the_data_is_passed_over(tmp_path):
    theirs = spectral_envi().open(str(write_cube(tmp_path / "a.hdr", "sensor type = X20\n")))
    assert {"samples", "lines", "bands", "data type", "interleave"} <= theirs.metadata.keys()
    values = sample(shape=(2, 4, 6), dtype="float32")
    cuvis_cuda.image(values, DEVICE, metadata=theirs.metadata).save(tmp_path / "b.hdr")
    loaded = cuvis_cuda.load(tmp_path / "b.hdr", DEVICE)
    assert same(loaded, values) and loaded.metadata == {"sensor type": "X20"}


SCENE = """header offset = 0
file type = ENVI Standard
description = {
  Resized scene, x factor = 2
  bands = 9}
wavelength units = Micrometers
wavelength = {0.3765, 0.55, 1.001}
fwhm = {0.01, 0.01, 0.02}
bbl = {1, 0, 1}
band names = {near UV, green, near IR}
history = {step {a, b}, step {c}}
data ignore value = 0
map info = {UTM, 1, 1, 500000, 4000000, 5, 5, 12, North, WGS-84, rotation=30}
coordinate system string = {GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",\
6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]}
"""


def test_spectral_pythons_metadata_is_saved_with_the_images_own_sizes(tmp_path, caplog):
    theirs = spectral_envi().open(str(write_cube(tmp_path / "a.hdr", SCENE)))
    values = sample(shape=(2, 4, 3), dtype="float32")
    image = cuvis_cuda.image(values, DEVICE, metadata=theirs.metadata)
    assert image.wavelengths.tolist() == [376.5, 550, 1001] and "samples" not in image.metadata
    image.save(tmp_path / "b.hdr")

    loaded = cuvis_cuda.load(tmp_path / "b.hdr", DEVICE)
    assert same(loaded, values) and loaded.wavelengths.tolist() == [376.5, 550, 1001]
    sizes = {"samples": "4", "lines": "2", "data type": "4"}
    assert spectral_envi().open(str(tmp_path / "b.hdr")).metadata == theirs.metadata | sizes
    before, after = gdal_info(tmp_path / "a.raw"), gdal_info(tmp_path / "b.raw")
    assert after["size"] == [4, 2] and len(after["bands"]) == 3 and caplog.text == ""
    assert all(after[key] == before[key] for key in ("geoTransform", "coordinateSystem"))


def test_wavelengths_that_are_given_win_over_the_metadatas(tmp_path, caplog):
    metadata = {"wavelength": ["400", "500", "600"], "Byte_Order": 1, "header offset": 64}
    image = cuvis_cuda.image(sample(), DEVICE, wavelengths=[400, 510, 600], metadata=metadata)
    assert "band 1 is given 510 nm, so the 500 nm" in caplog.text
    image.save(tmp_path / "a.hdr")
    loaded = cuvis_cuda.load(tmp_path / "a.hdr", DEVICE)
    assert same(loaded, sample()) and loaded.wavelengths.tolist() == [400, 510, 600]
    assert loaded.metadata == image.metadata == {}


def test_real_headers_pass_through_spectral_python(real_files, tmp_path):
    for header in real_files:
        expected = cuvis_cuda.info(header)
        metadata = spectral_envi().read_envi_header(str(header))
        values = sample(shape=(1, 2, expected.channels))
        cuvis_cuda.image(values, DEVICE, metadata=metadata).save(tmp_path / "a.hdr")
        loaded = cuvis_cuda.load(tmp_path / "a.hdr", DEVICE)
        assert same(loaded, values) and np.array_equal(loaded.wavelengths, expected.wavelengths)
        assert loaded.metadata.keys() == expected.metadata.keys()
