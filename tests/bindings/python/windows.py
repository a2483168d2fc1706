"""Random cubes, and random windows of them that are compared with NumPy's slices."""

import numpy as np

import cuvis_cuda
from support import DEVICE, same

ORDERS = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
ENVI_CODES = {"uint8": 1, "int16": 2, "int32": 3, "float32": 4, "float64": 5, "uint16": 12}


def random_cube(random, dtype, most=40):
    shape = [random.choice([1, 2, random.integers(3, most)], p=[0.1, 0.1, 0.8]) for _ in range(3)]
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def random_window(random, shape):
    """The arguments of a load."""
    window = {"layout": str(random.choice(list(ORDERS)))}
    for name, size in zip(("lines", "columns", "bands"), shape, strict=True):
        if random.random() < 0.75:
            start = int(random.integers(size))
            window[name] = slice(start, int(random.integers(start, size)) + 1)
    if random.random() < 0.3:
        window["bands"] = random.integers(shape[2], size=random.integers(1, 20)).tolist()
    return window


def sliced(cube, window):
    whole = slice(None)
    part = cube[window.get("lines", whole), window.get("columns", whole)]
    return part[:, :, window.get("bands", whole)].transpose(ORDERS[window.get("layout", "bip")])


def check_windows(random, path, cube, count=6, **naming):
    """Reads the whole cube, and windows in each of the three ways."""
    assert same(cuvis_cuda.load(path, DEVICE, **naming), cube)
    with cuvis_cuda.open_file(path, DEVICE, **naming) as file:
        assert (file.shape, file.dtype) == (cube.shape, cube.dtype)
        for _ in range(count):
            window = random_window(random, cube.shape)
            expected = sliced(cube, window)
            assert same(cuvis_cuda.load(path, DEVICE, **window, **naming), expected), window
            assert same(file.read(**window), expected), window
            out = cuvis_cuda.empty(expected.shape, cube.dtype, DEVICE, layout=window.pop("layout"))
            assert file.read(out=out, **window) is out and same(out, expected), window


def write_envi(header, cube, layout="bip", order="<", offset=0, more=""):
    lines, samples, bands = cube.shape
    header.write_text(
        f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ninterleave = {layout}\n"
        f"data type = {ENVI_CODES[cube.dtype.name]}\nbyte order = {int(order == '>')}\n"
        f"header offset = {offset}\n{more}"
    )
    stored = cube.transpose(ORDERS[layout]).astype(cube.dtype.newbyteorder(order))
    header.with_suffix(".raw").write_bytes(bytes(offset) + stored.tobytes())
    return header
