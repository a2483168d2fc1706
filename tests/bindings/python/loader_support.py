"""Small data sets, and the NumPy slices that a Loader's batches must equal."""

import numpy as np

from windows import ORDERS, write_envi

BANDS = 6
WAVELENGTHS = "wavelength = {400, 450, 500, 550, 600, 650}\n"


def write_scenes(folder, sizes, layouts=("bip", "bil", "bsq")):
    """Returns the paths and the cubes, whose counts lie between every dark and white."""
    random = np.random.default_rng(len(sizes))
    cubes = [random.integers(200, 3000, (*size, BANDS), np.uint16) for size in sizes]
    paths = [
        write_envi(folder / f"scene{n}.hdr", cube, layouts[n % len(layouts)], more=WAVELENGTHS)
        for n, cube in enumerate(cubes)
    ]
    return paths, cubes


def references(random, *size):
    dark, white = random.integers(0, 150, (2, *size, BANDS), np.uint16)
    return dark, white + 3000


def slices(arrays, batch, size, layout=None):
    """What the batch must hold of the arrays, of which each file has one."""
    height, width = size
    parts = [
        arrays[index][y : y + height, x : x + width]
        for index, (y, x) in zip(batch.indices, batch.origins, strict=True)
    ]
    return np.stack([part.transpose(ORDERS[layout]) if layout else part for part in parts])


def places(batches):
    return [
        (index, *origin)
        for batch in batches
        for index, origin in zip(batch.indices.tolist(), batch.origins.tolist(), strict=True)
    ]


def grid(cubes, patch, stride=None):
    down, across = stride or patch
    return [
        (index, y, x)
        for index, cube in enumerate(cubes)
        for y in range(0, cube.shape[0] - patch[0] + 1, down)
        for x in range(0, cube.shape[1] - patch[1] + 1, across)
    ]
