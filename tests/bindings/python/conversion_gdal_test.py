"""Seeded crops, choices of bands and no-data, compared with GDAL's reading of the saved result."""

import subprocess

import numpy as np
import pytest

import cuvis_cuda
from envi_files import gdal_info, spectral_envi, write_cube
from support import DEVICE

SEEDS = range(24)
ROTATIONS = [75, 180, -180, 90, -90, 0, 360, 270, None]


def listed(items):
    return "{" + ", ".join(map(str, items)) + "}"


def some_of(random, size):
    start = int(random.integers(size))
    return slice(start, int(random.integers(start, size)) + 1)


def spelled(random, key):
    return random.choice([key, key.replace(" ", "_"), key.title()])


def write_scene(folder, random, keys, bands=1):
    values = random.integers(0, 60000, (*random.integers(5, 60, 2), bands), np.uint16)
    more = "".join(f"{spelled(random, key)} = {value}\n" for key, value in keys.items())
    return write_cube(folder / "scene.hdr", more, values), values


def gdal_on_part(scene, random, lines, **choice):
    """Loads some lines or all, converts to the rest of the choice, and has GDAL read the result."""
    if random.integers(2):
        part = cuvis_cuda.convert(cuvis_cuda.load(scene, DEVICE, lines=lines), **choice)
    else:
        part = cuvis_cuda.convert(cuvis_cuda.load(scene, DEVICE), lines=lines, **choice)
    part.save(scene.with_name("part.hdr"))
    return gdal_info(scene.with_name("part.raw"))


def cropped_scene(folder, random, keys):
    """What GDAL reads of a scene and of a crop, and the crop's corner."""
    scene, values = write_scene(folder, random, keys)
    lines, columns = (some_of(random, size) for size in values.shape[:2])
    before = gdal_info(scene.with_suffix(".raw"))
    return before, gdal_on_part(scene, random, lines, columns=columns), columns.start, lines.start


def place(info, x, y):
    return np.reshape(info["geoTransform"], (2, 3)) @ [1, x, y]


@pytest.mark.parametrize("seed", SEEDS)
def test_gdal_gives_each_kept_pixel_the_place_that_it_had(tmp_path, seed):
    random = np.random.default_rng(seed)
    rotation = ROTATIONS[seed] if seed < len(ROTATIONS) else random.uniform(-360, 360)
    tie = [1, 1] if seed % 3 == 0 else random.uniform(-50, 50, 2).round(1)
    size = [5, 5] if seed % 4 == 0 else random.uniform(0.1, 30, 2)
    items = ["UTM", *tie, 500000.25, 4e6, *size, 12, "North", "WGS-84", "units=Meters"]
    items += [] if rotation is None else [f"rotation={rotation}"]
    keys = {"map info": listed(items), "pixel size": listed(size)}
    before, after, left, top = cropped_scene(tmp_path, random, keys)
    for x, y in [(0, 0), (after["size"][0], 0), after["size"]]:
        assert place(after, x, y) == pytest.approx(place(before, left + x, top + y), abs=1e-6)
    assert after["coordinateSystem"] == before["coordinateSystem"]
    assert after["metadata"]["ENVI"]["pixel_size"] == listed(size)


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_gdal_finds_control_points_and_the_rpc_model_at_the_same_pixels(tmp_path, seed):
    random = np.random.default_rng(seed)
    keys = {
        "geo points": listed(random.uniform(1, 40, 16).round(3)),
        "rpc info": listed(random.uniform(1, 40, 90 + 3 * (seed % 2)).round(3)),
    }
    before, after, left, top = cropped_scene(tmp_path, random, keys)
    for old, new in zip(before["gcps"]["gcpList"], after["gcps"]["gcpList"], strict=True):
        expected = (old["pixel"] - left, old["line"] - top, old["x"], old["y"])
        assert (new["pixel"], new["line"], new["x"], new["y"]) == pytest.approx(expected)
    old, new = before["metadata"]["RPC"], after["metadata"]["RPC"]
    assert float(new.pop("SAMP_OFF")) == pytest.approx(float(old.pop("SAMP_OFF")) - left)
    assert float(new.pop("LINE_OFF")) == pytest.approx(float(old.pop("LINE_OFF")) - top)
    assert new == old


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_gdal_gives_each_kept_band_its_name_wavelength_gain_and_offset(tmp_path, seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(3, 40))
    keys = {
        "wavelength": listed(400 + 7.5 * np.arange(count)),
        "wavelength units": "Nanometers",
        "band names": listed(f"sea green {band}" for band in range(count)),
        "data gain values": listed(random.uniform(2, 3, count).round(4)),
        "data offset values": listed(random.uniform(5, 9, count).round(4)),
    }
    scene, _ = write_scene(tmp_path, random, keys, count)
    bands = [2, 1, 0] if seed == 0 else random.integers(count, size=random.integers(1, count))
    before = gdal_info(scene.with_suffix(".raw"))["bands"]
    after = gdal_on_part(scene, random, slice(1, 3), bands=bands)["bands"]

    def facts(band):
        wavelength = float(band["metadata"][""]["wavelength"])
        return band["description"].split(" (")[0], wavelength, band["scale"], band["offset"]

    assert [facts(band) for band in after] == [facts(before[band]) for band in bands]


def valid_to_gdal(data, shape):
    masks = [word for band in range(shape[2]) for word in ("-b", f"mask,{band + 1}")]
    command = ["gdal_translate", "-q", "-of", "ENVI", "-ot", "Byte", "-co", "INTERLEAVE=BIP"]
    subprocess.run([*command, *masks, data, mask := data.with_name("mask.raw")], check=True)
    return np.fromfile(mask, np.uint8).reshape(shape) != 0


NO_DATA = [
    ("int16", -9999),
    ("uint16", 0),
    ("uint8", 255),
    ("int32", -(2**31)),
    ("float32", -9999.9),
    ("float32", np.nan),
    ("float64", -1e34),
]
RESULTS = ["uint8", "uint16", "uint32", "int16", "int32", "float16", "float32", "float64"]


@pytest.mark.parametrize("seed", range(len(NO_DATA) * len(RESULTS)))
def test_gdal_finds_no_data_at_the_same_elements_and_nowhere_else(tmp_path, seed):
    random = np.random.default_rng(seed)
    (dtype, no_data), shape = NO_DATA[seed % len(NO_DATA)], (9, 70, 3)
    values = random.integers(1, 255, shape).astype(dtype)
    is_valid = random.random(shape) > 0.2
    values[~is_valid] = no_data
    source = cuvis_cuda.image(values, DEVICE, metadata={"data ignore value": no_data})
    steps = [
        {},
        {"scale": 1e-4},
        {"scale": [1e12, -1e12, 1]},
        {"clamp": (0, 100)},
        {"dark": 30, "white": [90, 200, 30]},
    ][random.integers(5)]
    layout = random.choice(["bip", "bil", "bsq"])
    result = cuvis_cuda.convert(source, dtype=RESULTS[seed % len(RESULTS)], layout=layout, **steps)
    result.save(tmp_path / "result.hdr")
    assert all("noDataValue" in band for band in gdal_info(tmp_path / "result.raw")["bands"])
    assert np.array_equal(valid_to_gdal(tmp_path / "result.raw", shape), is_valid)


def test_a_spectral_librarys_names_follow_its_lines_and_its_wavelengths_its_columns(tmp_path):
    envi = spectral_envi()
    spectra = np.arange(15, dtype=np.float32).reshape(3, 5)
    names, wavelengths = ["dry grass", "wet sand", "snow"], [400.0, 500.0, 600.0, 700.0, 800.0]
    keys = {"spectra names": names, "wavelength": wavelengths, "fwhm": [1, 2, 3, 4, 5]}
    envi.SpectralLibrary(spectra, keys).save(str(tmp_path / "all"))
    line = cuvis_cuda.load(tmp_path / "all.hdr", DEVICE, lines=slice(1, 2))
    for part, kept in [
        (line, slice(5)),
        (cuvis_cuda.convert(line, columns=slice(2, 4)), slice(2, 4)),
    ]:
        part.save(tmp_path / "part.hdr")
        library = envi.open(tmp_path / "part.hdr", tmp_path / "part.raw")
        assert library.names == ["wet sand"] and np.array_equal(library.spectra, spectra[1:2, kept])
        assert library.bands.centers == wavelengths[kept]
        assert library.bands.bandwidths == keys["fwhm"][kept]
