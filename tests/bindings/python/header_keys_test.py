"""What a header's keys mean, with Spectral Python and GDAL as the other readers."""

import numpy as np
import pytest

import cuvis_cuda
from envi_files import spectral_envi, write_cube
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


def test_a_spectral_library_is_not_saved_with_a_wavelength_for_its_band(tmp_path):
    metadata = {"file type": "ENVI Spectral Library"}
    with pytest.raises(cuvis_cuda.ArgumentError, match="spectral library .* its samples"):
        cuvis_cuda.image(SPECTRA, DEVICE, wavelengths=[500], metadata=metadata).save(tmp_path / "a")
