import struct
import zlib

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE


def picture_of(array, **description):
    png = cuvis_cuda.image(array, DEVICE, **description)._repr_png_()
    assert png.startswith(b"\x89PNG\r\n\x1a\n") and png.endswith(b"IEND\xaeB`\x82")
    width, height = struct.unpack(">II", png[16:24])
    rows = zlib.decompress(png[png.index(b"IDAT") + 4 : -16])
    return np.frombuffer(rows, np.uint8).reshape(height, -1)[:, 1:].reshape(height, width, 3)


def one_bright_column_per_band(bands):
    return np.tile(np.eye(bands, dtype=np.uint16) * 900, (2, 1, 1))


def bands_shown(picture, bands):
    return (picture[0].argmax(axis=0) * bands // picture.shape[1]).tolist()


@pytest.mark.parametrize(
    ("description", "shown"),
    [
        ({"wavelengths": [400, 465, 545, 600, 650, 800]}, [4, 2, 1]),
        ({"wavelengths": range(1000, 1006), "metadata": {"default bands": "{1, 6, 3}"}}, [0, 5, 2]),
        ({"metadata": {"default bands": "{1, 7, 3}"}}, [5, 3, 1]),
        ({}, [5, 3, 1]),
    ],
)
def test_the_picture_shows_true_colours_the_headers_bands_or_a_spread(description, shown):
    assert bands_shown(picture_of(one_bright_column_per_band(6), **description), 6) == shown


def test_every_layout_gives_the_same_picture():
    pixels = np.random.default_rng(1).random((4, 5, 6), np.float32)
    expected = picture_of(pixels)
    assert np.array_equal(picture_of(pixels.transpose(0, 2, 1), layout="bil"), expected)
    assert np.array_equal(picture_of(pixels.transpose(2, 0, 1), layout="bsq"), expected)


def test_float16_gives_the_picture_of_its_values():
    pixels = np.random.default_rng(1).random((4, 5, 6)).astype(np.float16)
    assert np.array_equal(picture_of(pixels), picture_of(pixels.astype(np.float32)))


def test_a_large_cube_gives_a_small_picture():
    assert picture_of(np.zeros((30, 1500), np.uint8)).shape == (10, 500, 3)


@pytest.mark.filterwarnings("error")
def test_values_that_are_not_numbers_are_black():
    picture = picture_of(np.float32([[np.nan, 1, 2]]))
    assert (picture[0, 0].tolist(), picture[0, -1].tolist()) == ([0] * 3, [255] * 3)
    assert not picture_of(np.full((2, 2), np.nan)).any()


@pytest.mark.parametrize(("dtype", "no_data"), [("int16", -9999), ("float32", -9999.9)])
def test_no_data_is_black_and_does_not_wash_the_picture_out(dtype, no_data):
    metadata = {"data ignore value": no_data}
    picture = picture_of(np.array([[no_data, 1, 2, 3]], dtype), metadata=metadata)
    assert np.array_equal(picture, picture_of(np.float32([[np.nan, 1, 2, 3]])))


def test_a_preview_is_rgb_also_for_one_band_and_keeps_its_size():
    preview = cuvis_cuda.image(np.uint16([[10, 20, 110]]), DEVICE).preview()
    assert preview.dtype == np.uint8 and preview.tolist() == [[[0] * 3, [26] * 3, [255] * 3]]


def test_a_preview_of_a_cube_larger_than_one_download_shows_the_right_pixels():
    levels = np.random.default_rng(1).integers(0, 2, (300, 500, 3), np.uint16)
    for layout, axes in {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}.items():
        image = cuvis_cuda.image(levels.transpose(axes), DEVICE, layout=layout)
        assert np.array_equal(image.preview(250), levels[::2, ::2, ::-1] * 255)
        assert image.strides == np.ascontiguousarray(levels.transpose(axes)).strides
