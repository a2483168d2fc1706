"""The references of a Loader's files, and the part of them that lies under a patch."""

import contextlib
import functools
import numbers
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._devices import HOST
from ._errors import ArgumentError
from ._geometry import Geometry
from ._image import Image
from ._loader_cubes import Cube, CubeReader, Rectangle
from ._making import image
from ._operands import loaded_reference, path_of, reference_on

IMAGES = ("dark", "white", "white_dark")
FACTORS = ("white_reflectance", "exposure_ratio")
NO_DATA = "data ignore value"
_MAX_KEPT_MEANS = 1024
_BYTES_AVERAGED_AT_ONCE = 16 << 20


def _for_each_file(name: str, given: object, count: int) -> Sequence[Any]:
    """A list of numbers is a spectrum. A list of anything else has an entry for each file."""
    if not isinstance(given, list | tuple) or all(isinstance(x, numbers.Number) for x in given):
        return [given] * count
    if len(given) != count:
        raise ArgumentError(f"{name} has {len(given)} entries, and there are {count} files")
    return given


def _identity(given: object) -> Hashable:
    return path_of(given) or id(given)


class Calibration:
    """One set of references and factors, which any number of files share."""

    def __init__(self, images: Mapping[str, Cube], factors: Mapping[str, Any]) -> None:
        self.images, self.factors = images, factors

    def __str__(self) -> str:
        return ", ".join(f"{role} {cube.name}" for role, cube in self.images.items())

    def stand_ins(self) -> dict[str, Any]:
        """Options with the references' headers on single pixels, to check a scene's header."""
        pixels = {
            role: pixel_like(cube, cube.wavelengths, int(role == "white"))
            for role, cube in self.images.items()
        }
        return pixels | dict(self.factors)


def pixel_like(cube: Cube, wavelengths: NDArray[np.float64] | None, value: int = 0) -> Image:
    """One valid pixel with a cube's header."""
    keys = {key: text for key, text in cube.metadata.items() if key != NO_DATA}
    pixel = np.full((1, 1, cube.geometry.channels), value, cube.geometry.dtype)
    return image(pixel, HOST, wavelengths=wavelengths, metadata=keys, comments=cube.comments)


def _reference_cube(role: str, given: Any, scene: Geometry) -> Cube:
    name = f"given as {role}="
    if path_of(given) is not None:
        cube = Cube.in_file(given)
        if not cube.is_container and cube.geometry.channels == 1 < scene.channels:
            # An array with two axes is a line. Any other file refuses these axes.
            with contextlib.suppress(ArgumentError):
                cube = Cube.in_file(given, axes="wc")
        if not cube.is_container or cube.geometry.channels == scene.channels:
            return cube
        name, given = cube.name, loaded_reference(given, scene)  # a line, as an array of two axes
    memory = reference_on(HOST, given, scene)
    assert memory is not None
    return Cube.in_memory(name, Image(memory))


def calibrations_of(scenes: Sequence[Cube], options: Mapping[str, Any]) -> list[Calibration]:
    """Reads the references' headers. Returns the calibration of each scene."""
    names = (*IMAGES, *FACTORS)
    columns = [_for_each_file(name, options.get(name), len(scenes)) for name in names]
    cubes: dict[Hashable, Cube] = {}
    shared: dict[Hashable, Calibration] = {}

    def cube_of(role: str, given: Any, scene: Geometry) -> Cube:
        if (identity := _identity(given)) not in cubes:
            cubes[identity] = _reference_cube(role, given, scene._replace(layout=0))
        return cubes[identity]

    calibrations = []
    for scene, *row in zip(scenes, *columns, strict=True):
        if (key := tuple(map(_identity, row))) not in shared:
            own = {name: each for name, each in zip(names, row, strict=True) if each is not None}
            images = {
                name: cube_of(name, own.pop(name), scene.geometry) for name in own.keys() & IMAGES
            }
            factors = {
                name: each if path_of(each) is None else os.path.abspath(each)
                for name, each in own.items()
            }
            shared[key] = Calibration(dict(sorted(images.items())), factors)
        calibrations.append(shared[key])
        for role, cube in shared[key].images.items():
            if cube.geometry.width not in (1, scene.geometry.width):
                raise ArgumentError(
                    f"{scene.name} is {scene.geometry.width} pixels wide, and its {role} reference "
                    f"{cube.name} {cube.geometry.width}; a reference is as wide as its scene, or 1"
                )
    return calibrations


class ReferenceCutter:
    """Cuts references to a part of a scene, by the rules with which a conversion applies them."""

    def __init__(self, reader: CubeReader, always_averages: bool) -> None:
        self._reader, self._always_averages = reader, always_averages
        self._mean_of = functools.lru_cache(_MAX_KEPT_MEANS)(functools.partial(_mean_line, reader))
        # Some containers are read whole for any part, so those of one calibration are kept.
        self._all_of = functools.lru_cache(len(IMAGES))(lambda c: reader.read_array(c, c.whole))

    def varies(self, calibration: Calibration, scene: Cube) -> tuple[bool, bool]:
        """Whether the calibration differs from line to line, and from column to column."""
        cubes = calibration.images.values()
        is_by_column = any(cube.geometry.width > 1 for cube in cubes)
        return any(self._is_by_pixel(cube, scene) for cube in cubes), is_by_column

    def options_for(self, calibration: Calibration, scene: Cube, part: Rectangle) -> dict[str, Any]:
        images = {role: self._cut(cube, scene, part) for role, cube in calibration.images.items()}
        return images | dict(calibration.factors)

    def _is_by_pixel(self, reference: Cube, scene: Cube) -> bool:
        return reference.whole == scene.whole and not self._always_averages

    def _cut(self, reference: Cube, scene: Cube, part: Rectangle) -> Image:
        keys = reference.metadata
        if self._is_by_pixel(reference, scene) and reference.is_container:
            values = self._all_of(reference)[part.lines, part.columns]
        elif self._is_by_pixel(reference, scene):
            values = self._reader.read_array(reference, part)
        else:
            values = self._mean_of(reference)
            values = values[:, part.columns] if reference.geometry.width > 1 else values
            keys = keys | {NO_DATA: "nan"} if NO_DATA in keys else keys
        wavelengths, comments = reference.wavelengths, reference.comments
        return image(values, HOST, wavelengths=wavelengths, metadata=keys, comments=comments)


def _mean_line(reader: CubeReader, reference: Cube) -> NDArray[Any]:
    """The mean of the lines, without no-data and NaN. It is NaN where no value is valid."""
    width, height, channels = reference.geometry[:3]
    try:
        no_data = float(reference.metadata.get(NO_DATA, "nan").strip("{} "))
    except ValueError:  # as for the library, a value that is no number marks nothing
        no_data = np.nan
    total, count = np.zeros((2, 1, width, channels))
    step = max(_BYTES_AVERAGED_AT_ONCE // (width * reference.pixel_bytes), 1)
    for line in range(0, height, step):
        values = reader.read_array(reference, Rectangle(line, 0, min(step, height - line), width))
        with np.errstate(over="ignore"):
            is_valid = (values != no_data) & ~np.isnan(values)
        total += values.sum(axis=0, dtype=np.float64, where=is_valid)
        count += is_valid.sum(axis=0)
    with np.errstate(invalid="ignore"):
        mean: NDArray[Any] = total / count
    return mean.astype(np.result_type(reference.geometry.dtype, np.float32))
