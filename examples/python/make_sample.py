"""Writes the tutorial's synthetic ENVI cubes into a folder: scene.hdr, dark.hdr and white.hdr.

The scene is bare soil with three round fields, a river and a road, as a line scanner records it:
under uneven light, and with a gain and a dark current that differ from column to column.
"""

import sys
from pathlib import Path

import numpy as np

import cuvis_cuda

HEIGHT, WIDTH = 160, 320
WAVELENGTHS = np.arange(400, 1001, 10)

# Reflectance at a few wavelengths in nanometres. Plants are dark in red and bright in infrared.
SOIL = {400: 0.06, 550: 0.16, 700: 0.30, 1000: 0.36}
CROP = {400: 0.03, 500: 0.05, 550: 0.14, 620: 0.06, 670: 0.05, 690: 0.05, 750: 0.50, 1000: 0.50}
WATER = {400: 0.12, 470: 0.14, 600: 0.03, 750: 0.01, 1000: 0.01}
ROAD = {400: 0.45, 1000: 0.45}


def spectrum(material: dict[int, float]) -> list[float]:
    return list(np.interp(WAVELENGTHS, list(material), list(material.values())))


y, x = np.mgrid[:HEIGHT, :WIDTH]
reflectance = np.empty((HEIGHT, WIDTH, len(WAVELENGTHS)))
reflectance[:] = spectrum(SOIL)
for centre_x, centre_y, radius in (60, 55, 42), (132, 102, 32), (275, 60, 34):
    reflectance[np.hypot(x - centre_x, y - centre_y) < radius] = spectrum(CROP)
reflectance[abs(x - 200 - 18 * np.sin(y / 24)) < 11] = spectrum(WATER)
reflectance *= 1 + 0.08 * np.sin((x + y - 115) / 2)[..., None]
reflectance[abs(y - 165 + x / 8) < 4] = spectrum(ROAD)

columns = np.arange(WIDTH)[:, None]
lamp = 3000 * np.exp(-(((WAVELENGTHS - 720) / 300) ** 2))
light = lamp * (1 - 0.5 * (2 * columns / WIDTH - 1) ** 2) * (1 + 0.03 * (columns * 7 % 5))
dark_current = 100 + columns * 11 % 17

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
for name, target in {
    "scene": reflectance,
    "dark": np.zeros_like(reflectance[:8]),
    "white": np.ones_like(reflectance[:8]),
}.items():
    counts = np.rint(dark_current + light * target).astype("uint16")
    cuvis_cuda.image(counts, "host", wavelengths=WAVELENGTHS).save(folder / f"{name}.hdr")
