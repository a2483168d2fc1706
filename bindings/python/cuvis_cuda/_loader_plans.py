"""The conversions that turn a Loader's raw patches into samples.

Files with the same references and kind of header share one conversion, which keeps the whole
references on the device and converts a patch at any place.

Planning on a GPU waits for the default stream, so all of that happens before the first batch. The
patches of files for whose references the device has no room are planned and converted on the host.
"""

import contextlib
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._chain import native_chain, steps_in
from ._conversion import Conversion
from ._devices import HOST, device_properties
from ._errors import ArgumentError, Error
from ._image import Image
from ._loader_cubes import Cube, CubeReader, Rectangle, by_pixel
from ._loader_references import (
    FACTORS,
    IMAGES,
    NO_DATA,
    Calibration,
    ReferenceCutter,
    calibrations_of,
    pixel_like,
)

MAX_PLANS = 1024
_PLAN_BYTES = 6 << 20  # three tables, each of which takes at least a GPU's page
_SHARE_OF_DEVICE = 16
_SCALE = "reflectance scale factor"
# The keys that say what a value means. A batch has no keys that could tell its samples apart.
_UNITS = (_SCALE, "data gain values", "data offset values")


class _Plan(NamedTuple):
    """A conversion. Along an axis where its references do not vary, it is only a patch long."""

    conversion: Conversion
    varies: tuple[bool, bool]


@contextlib.contextmanager
def _naming(scene: Cube, calibration: Calibration) -> Iterator[None]:
    try:
        yield
    except Error as error:
        references = f" ({calibration})" if calibration.images else ""
        raise type(error)(f"{scene.name}{references}: {error}") from None


class Plans:
    """Checks every file's header against the options, and plans the conversions of all patches."""

    def __init__(
        self,
        reader: CubeReader,
        scenes: Sequence[Cube],
        patch: tuple[int, int],
        device: int,
        options: Mapping[str, Any],
    ) -> None:
        self._scenes, self._patch, self._device = scenes, patch, device
        self._calibrations = calibrations_of(scenes, options)
        self._cutter = ReferenceCutter(reader, bool(options.get("average_references")))
        own = (*IMAGES, *FACTORS, "average_references", "layout")
        self._options = {name: each for name, each in options.items() if name not in own}
        self._options["layout"] = options.get("layout") or "bip"
        # Many conversions are planned, and an iterator would give its steps only to the first.
        self._options["steps"] = steps_in(native_chain(options.get("steps")))
        known = (scene.wavelengths for scene in scenes if scene.wavelengths is not None)
        self._wavelengths = next(known, None)

        first = self._check_headers()
        self.wavelengths = first.wavelengths
        self.sample = first._result._replace(height=patch[0], width=patch[1])
        self.sample_bytes = math.prod(self.sample.shape) * self.sample.dtype.itemsize

        self.max_raw_bytes = math.prod(patch) * max(scene.pixel_bytes for scene in scenes)
        self._plans = list(self._plan_all())

    def run_of(self, index: int, patch: Rectangle) -> tuple[_core.Conversion, _core.Crop] | None:
        """A patch's conversion and its place in that, or None if the host has to convert it."""
        if (plan := self._plans[index]) is None:
            return None
        line, column = patch.line * plan.varies[0], patch.column * plan.varies[1]
        return plan.conversion._plan, _core.Crop(column, line, patch.width, patch.height)

    def convert_on_host(self, index: int, patch: Rectangle, raw: NDArray[np.uint8]) -> Image:
        """Converts a patch that is given as bytes in its file's layout."""
        scene, calibration = self._scenes[index], self._calibrations[index]
        geometry = scene.geometry_of(patch)
        with _naming(scene, calibration):
            try:
                plan = self._plan(scene, calibration, patch, HOST)
            except ArgumentError:
                # In a masked border the white is no brighter than the dark, which is refused unless
                # the conversion sees the rest of the references too.
                plan, around = self._plan_in_scene(scene, calibration, patch)
                values, geometry = by_pixel(raw, geometry), scene.geometry_of(around)
                raw = np.zeros(scene.bytes_of(around), np.uint8)
                lines = slice(patch.line - around.line, patch.line - around.line + patch.height)
                by_pixel(raw, geometry)[lines, patch.columns] = values
            return plan(np.ndarray(geometry.shape, geometry.dtype, raw.data))

    def _check_headers(self) -> Conversion:
        """Converts one pixel with each file's header. Returns the conversion of the first."""
        first = self._scenes[0]
        checks: dict[Hashable, Conversion] = {}
        units: dict[Cube | None, dict[str, tuple[Cube, list[float]]]] = {}
        for scene, calibration in zip(self._scenes, self._calibrations, strict=True):
            if scene.geometry.channels != first.geometry.channels:
                raise ArgumentError(
                    f"{scene.name} has {scene.geometry.channels} bands, and the first file, "
                    f"{first.name}, has {first.geometry.channels}"
                )
            key = calibration, scene.geometry.format, scene.metadata.get(_SCALE)
            with _naming(scene, calibration):
                if key not in checks:
                    like = pixel_like(scene, self._wavelengths)
                    checks[key] = Conversion(like, **calibration.stand_ins(), **self._options)
                checks[key](pixel_like(scene, scene.wavelengths))
            # Dividing by a white of its own takes a file's unit away.
            _require_same_units(scene, units.setdefault(calibration.images.get("white"), {}))
            if checks[key].dtype != (expected := next(iter(checks.values())).dtype):
                raise ArgumentError(
                    f"{scene.name} gives {checks[key].dtype}, and the first file, {first.name}, "
                    f"gives {expected}; choose one with dtype="
                )
        return next(iter(checks.values()))

    def _plan_all(self) -> Iterator[_Plan | None]:
        """Gives each file's plan. The files that come first get the room on the device."""
        room = device_properties(self._device).total_memory // _SHARE_OF_DEVICE
        plans: dict[Hashable, _Plan] = {}
        for scene, calibration in zip(self._scenes, self._calibrations, strict=True):
            varies = self._cutter.varies(calibration, scene)
            size = [scene.whole[2 + i] if varies[i] else self._patch[i] for i in (0, 1)]
            keys = (scene.metadata.get(name) for name in (NO_DATA, _SCALE, "fwhm"))
            key = calibration, scene.geometry[3:], *varies, *size, *keys
            # An upper estimate, with every reference in float32.
            values = (size[0] if varies[0] else 1) * size[1] * scene.geometry.channels
            needed = _PLAN_BYTES + 4 * values * len(calibration.images)
            if key not in plans and len(plans) < MAX_PLANS and needed <= room:
                room -= needed
                with _naming(scene, calibration):
                    whole = self._plan(scene, calibration, Rectangle(0, 0, *size), self._device)
                plans[key] = _Plan(whole, varies)
            yield plans.get(key)

    def _plan(
        self, scene: Cube, calibration: Calibration, part: Rectangle, device: int, **crop: Any
    ) -> Conversion:
        like = scene.geometry_of(part).described(self._wavelengths, scene.metadata, scene.comments)
        references = self._cutter.options_for(calibration, scene, part)
        return Conversion(like, device, **references, **self._options, **crop)

    def _plan_in_scene(
        self, scene: Cube, calibration: Calibration, part: Rectangle
    ) -> tuple[Conversion, Rectangle]:
        """Plans on the host to crop a part from a source that has all of the references."""
        around = scene.whole
        if not self._cutter.varies(calibration, scene)[0]:
            around = around._replace(line=part.line, height=part.height)
        lines = part._replace(line=part.line - around.line).lines
        return self._plan(
            scene, calibration, around, HOST, lines=lines, columns=part.columns
        ), around


def _require_same_units(scene: Cube, first: dict[str, tuple[Cube, list[float]]]) -> None:
    """Compares a file's keys with those of the `first` file that had each."""
    keys = scene.metadata
    for name in sorted(keys.keys() & _UNITS):
        try:
            own = [float(number) for number in keys[name].strip("{} \n").split(",")]
        except ValueError:  # as for the library, text that is no number is no unit
            continue
        other, expected = first.setdefault(name, (scene, own))
        for theirs, ours in zip(expected, own, strict=False):
            if theirs != ours:
                raise ArgumentError(
                    f"the {name.removesuffix('s')}s differ: {other.name} {theirs:g} and "
                    f"{scene.name} {ours:g}; convert the files to one unit"
                )
