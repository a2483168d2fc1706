"""The conversions that turn a Loader's raw patches into samples.

A conversion's references lie at one place in the scene, and patches lie anywhere. So the scene is
covered with tiles, each with a conversion for its own part of the references. A patch is converted
with the tile that holds it, and then cropped from that. On a grid a tile is usually just a patch.

Planning on a GPU waits for the default stream, so all tiles are planned before the first batch.
Patches for whose tiles the device has no room are planned and converted on the host.
"""

import contextlib
import itertools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._conversion import Conversion
from ._devices import HOST, device_properties
from ._errors import ArgumentError, Error
from ._geometry import AXES_OF, Geometry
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

MAX_PLANS = 256
_PLAN_BYTES = 6 << 20  # three tables, each of which takes at least a GPU's page
_SHARE_OF_DEVICE = 16
# A tile within either of these costs about as much as its patch, so smaller ones are not worth
# their plans. An area counts patches.
_SMALL_TILE_AREA, SMALL_TILE_BYTES = 1.25, 128 << 10
# For a tile beyond both of these, the host is faster.
_LARGE_TILE_AREA, _LARGE_TILE_BYTES = 8, 1 << 20
_SCALE = "reflectance scale factor"


class _Axis(NamedTuple):
    """The lines or columns of a region, in which a tile serves `places` of a patch in a row."""

    first: int
    size: int
    patch: int
    stride: int
    places: int
    varies: bool  # if not, one conversion serves a patch wherever it is

    @property
    def extent(self) -> int:
        slack = (self.places - 1) * self.stride if self.varies else 0
        return min(self.patch + slack, self.size)

    @property
    def origins(self) -> range:
        """The first origin in each tile."""
        end = self.first + (self.size - self.patch if self.varies else 0) + 1
        return range(self.first, end, self.places * self.stride)

    def tile_at(self, origin: int) -> tuple[int, int]:
        """Returns the number of the tile for a patch, and where that tile starts."""
        if not self.varies:
            return 0, origin
        number, into = divmod(origin - self.first, self.places * self.stride)
        return number, min(origin - into, self.first + self.size - self.extent)


class Route(NamedTuple):
    """What to read for a patch, and how to convert that. Without a `plan` the host does it."""

    tile: Rectangle
    plan: Conversion | None = None
    crop: Conversion | None = None  # for the tile's result from byte `offset` on
    offset: int = 0
    result_bytes: int = 0  # of the tile


class _Group:
    """Files that can share their conversions, and the tiles of one of them."""

    def __init__(self, scene: Cube, calibration: Calibration, axes: tuple[_Axis, _Axis]) -> None:
        self.scene, self.calibration, self.axes = scene, calibration, axes
        self.plans: dict[tuple[int, int], Conversion] = {}
        self.crop: Conversion | None = None
        self.strides = 0, 0  # bytes from line to line and pixel to pixel of a tile's result
        self.result_bytes = 0

    def cover(self, places: int) -> None:
        self.axes = self.axes[0]._replace(places=places), self.axes[1]._replace(places=places)

    @property
    def tiles(self) -> int:
        return math.prod(len(axis.origins) for axis in self.axes)

    @property
    def tile_pixels(self) -> int:
        return math.prod(axis.extent for axis in self.axes)

    @property
    def device_bytes(self) -> int:
        """An upper estimate, with every reference in float32."""
        pixels = math.prod(axis.extent for axis in self.axes if axis.varies)
        values = pixels * self.scene.geometry.channels * len(self.calibration.images)
        return self.tiles * (_PLAN_BYTES + 4 * values)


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
        regions: Sequence[Rectangle],
        patch: tuple[int, int],
        stride: tuple[int, int],
        device: int,
        options: Mapping[str, Any],
    ) -> None:
        self._scenes, self._patch, self._device = scenes, patch, device
        self._calibrations = calibrations_of(scenes, options)
        self._cutter = ReferenceCutter(reader, bool(options.get("average_references")))
        own = (*IMAGES, *FACTORS, "average_references", "layout")
        self._options = {name: each for name, each in options.items() if name not in own}
        self._options["layout"] = options.get("layout") or "bip"
        known = (scene.wavelengths for scene in scenes if scene.wavelengths is not None)
        self._wavelengths = next(known, None)

        first = self._check_headers()
        self.wavelengths = first.wavelengths
        self.sample = first._result._replace(height=patch[0], width=patch[1])
        self.sample_bytes = math.prod(self.sample.shape) * self.sample.dtype.itemsize

        groups: dict[Hashable, _Group] = {}
        self._groups = [
            self._group_of(groups, *each, stride)
            for each in zip(scenes, self._calibrations, regions, strict=True)
        ]
        if self._choose_tiles(list(groups.values())):
            for group in groups.values():
                self._plan_tiles(group)
        self.max_tile_bytes = max(
            (group.tile_pixels if group.plans else math.prod(patch)) * group.scene.pixel_bytes
            for group in groups.values()
        )
        # A crop's source starts inside the tile's result, and is as long as that result.
        self.crop_bytes = 2 * max(group.result_bytes for group in groups.values())

    def route(self, index: int, line: int, column: int) -> Route:
        group = self._groups[index]
        down, across = group.axes
        (row, top), (number, left) = down.tile_at(line), across.tile_at(column)
        if (plan := group.plans.get((row, number))) is None:
            return Route(Rectangle(line, column, *self._patch))
        offset = (line - top) * group.strides[0] + (column - left) * group.strides[1]
        tile = Rectangle(top, left, down.extent, across.extent)
        return Route(tile, plan, group.crop, offset, group.result_bytes)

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
        scales: dict[float, Cube] = {}  # a batch has no keys that could tell them apart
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
                pixel = checks[key](pixel_like(scene, scene.wavelengths))
            with contextlib.suppress(KeyError, ValueError):
                scales.setdefault(float(pixel.metadata[_SCALE]), scene)
            if len(scales) > 1:
                found = " and ".join(f"{cube.name} {scale:g}" for scale, cube in scales.items())
                raise ArgumentError(f"the {_SCALE}s differ: {found}; convert the files to one")
            if checks[key].dtype != (expected := next(iter(checks.values())).dtype):
                raise ArgumentError(
                    f"{scene.name} gives {checks[key].dtype}, and the first file, {first.name}, "
                    f"gives {expected}; choose one with dtype="
                )
        return next(iter(checks.values()))

    def _group_of(
        self,
        groups: dict[Hashable, _Group],
        scene: Cube,
        calibration: Calibration,
        region: Rectangle,
        stride: tuple[int, int],
    ) -> _Group:
        varies = self._cutter.varies(calibration, scene)
        down, across = (
            _Axis(region[i], region[2 + i], self._patch[i], stride[i], 1, varies[i]) for i in (0, 1)
        )
        key = (
            calibration,
            scene.geometry[3:],
            *(scene.metadata.get(name) for name in (NO_DATA, _SCALE, "fwhm")),
            *(
                (scene.whole[2 + i], region[i], region[2 + i]) if varies[i] else None
                for i in (0, 1)
            ),
        )
        return groups.setdefault(key, _Group(scene, calibration, (down, across)))

    def _choose_tiles(self, groups: Sequence[_Group]) -> bool:
        """Gives the groups the smallest tiles that are worth their plans, or returns False."""
        room = device_properties(self._device).total_memory // _SHARE_OF_DEVICE
        patch_pixels, chosen = math.prod(self._patch), None
        longest = max(axis.size for group in groups for axis in group.axes)
        for places in (1 << power for power in range(longest.bit_length() + 1)):
            for group in groups:
                group.cover(places)
            largest = max(groups, key=lambda group: group.tile_pixels)
            area = largest.tile_pixels / patch_pixels
            size = largest.tile_pixels * largest.scene.pixel_bytes
            is_small = area <= _SMALL_TILE_AREA or size <= SMALL_TILE_BYTES
            if (chosen and not is_small) or (area > _LARGE_TILE_AREA and size > _LARGE_TILE_BYTES):
                break
            tiles = sum(group.tiles for group in groups)
            if tiles <= MAX_PLANS and sum(group.device_bytes for group in groups) <= room:
                chosen = places
        for group in groups:
            group.cover(chosen or 1)
        return chosen is not None

    def _plan_tiles(self, group: _Group) -> None:
        scene, calibration, (down, across) = group.scene, group.calibration, group.axes
        is_known_good = False
        for line, column in itertools.product(down.origins, across.origins):
            (row, top), (number, left) = down.tile_at(line), across.tile_at(column)
            tile = Rectangle(top, left, down.extent, across.extent)
            with _naming(scene, calibration):
                try:
                    group.plans[row, number] = self._plan(scene, calibration, tile, self._device)
                except ArgumentError:
                    # A masked border is left to the host. Any other cause is raised by this plan.
                    if not is_known_good:
                        self._plan_in_scene(scene, calibration, tile)
                    is_known_good = True
        if (down.extent, across.extent) == self._patch:
            return
        result = self.sample._replace(height=down.extent, width=across.extent)
        lines, columns = slice(self._patch[0]), slice(self._patch[1])
        like = result.described(None, None)
        group.crop = Conversion(like, self._device, lines=lines, columns=columns)
        group.strides = _stride_of(result, "h"), _stride_of(result, "w")
        group.result_bytes = math.prod(result.shape) * result.dtype.itemsize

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


def _stride_of(geometry: Geometry, axis: str) -> int:
    inner = geometry.shape[AXES_OF[geometry.layout_name].index(axis) + 1 :]
    return math.prod(inner) * geometry.dtype.itemsize
