"""From a raw cube to a model's input in one kernel."""

import contextlib
import enum
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import Backend, Closing, backend_number, choice, each_message_once, unsigned
from ._chain import Chain, native_chain
from ._devices import HOST, Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError
from ._file_info import FileInfo, describe, file_info_of, open_container
from ._file_options import PathLike
from ._frames import Frame
from ._geometry import (
    LAYOUTS,
    ElementType,
    Geometry,
    Layout,
    description_of,
    format_of,
    wavelengths_of,
)
from ._image import Image
from ._operands import loaded_if_container, path_of, references_on, source_on, target_of
from ._selection import Indices, Interval, Numbers, bands_of, ends_of, numbers_in, span_of
from ._sources import foreign_array_of

_Out = TypeVar("_Out")


class PixelFlag(enum.IntFlag):
    """Why a pixel cannot be trusted: the bits of `Conversion.flags`, as in the cuvis SDK."""

    SATURATED = 1
    WHITE_SATURATED = 4
    BELOW_DARK = 8
    WHITE_NOT_ABOVE_DARK = 16
    OVERFLOW = 32
    NO_DATA = 64


def _description_and_device(like: object) -> tuple[_core.Description, int | None]:
    """Returns the description of `like`, and its device unless it is a file or a host array."""
    if isinstance(like, _core.Description):
        return like, None
    if isinstance(like, FileInfo):
        geometry = Geometry.of(like.shape, like.dtype, like.layout)
        return geometry.described(like.wavelengths, like.metadata, like.comments), None
    if (path := path_of(like)) is not None:
        return describe(path)[0], None
    if isinstance(like, _core.Memory):
        return like._description(), like._device()
    if isinstance(like, Mapping):
        return description_of(**like), None
    source = foreign_array_of(like)
    description = Geometry.of(source.shape, source.dtype, "bip").described(None, None)
    return description, None if source.device == HOST else source.device


def band_indices(
    cube: object,
    bands: Indices | None = None,
    *,
    wavelengths: Numbers | None = None,
    wavelength_range: Interval | None = None,
) -> list[int]:
    """The bands of an image, file, array or tensor that `load` and `convert` would pick."""
    description, _ = _description_and_device(cube)
    count = Geometry(*description.geometry).channels
    return _core.band_indices(
        description, bands_of(bands, wavelengths, wavelength_range, lambda: count)
    )


class Conversion(Closing):
    """Plans how to convert cubes that are `like` an image, file, array or tensor. Call it on each.

    In this order, and in one kernel, it
    - crops to the slices `lines` and `columns`;
    - picks `bands` by index, slice or mask, or the nearest to each of `wavelengths`, or all in
      `wavelength_range`, a pair of nanometres;
    - calibrates as (raw - dark) / (white - white_dark) * white_reflectance * exposure_ratio, which
      is 0 where white does not exceed its dark;
    - runs the `steps`: a list of those in `cuvis_cuda.steps`, or the file that they were saved to;
    - multiplies by `scale` and adds `offset`, each one number or one for each band of the result;
    - clamps to the pair `clamp`;
    - rounds and saturates to `dtype`, and writes in `layout`: "bsq" is channels-first.

    Both default to the source's, but with a reference, steps, a scale or an offset `dtype` is
    float32, or uint8 for a class map. With `white`, an integer `dtype` and no `scale`, 100% is
    10000, or 100 in uint8; after steps an integer `dtype` needs a `scale`.

    Where the source or a reference has a `data ignore value`, no-data becomes NaN, or in an integer
    `dtype` a value that no valid element takes. The result's key says which.

    `dark` and `white` are images, files, arrays or tensors with all the source's bands: a
    cube, a line, a spectrum or one number. A cube of the source's size is applied pixel by pixel,
    unless `average_references` is set or either is a line channel's window; the lines of any other
    are averaged. They are copied. A reference with other wavelengths is refused, and so is a white
    that hardly ever exceeds dark.

    `white_dark` is the dark at the white's exposure, and by default `dark`. `white_reflectance` is
    a fraction, one for each band, or the path of the target's certificate. `exposure_ratio` is the
    white's exposure over the scene's; it is required if their headers give different ones.
    `saturation` is the count at which `flags` calls the sensor saturated.

    It runs on `device`: by default that of an image or a GPU tensor, and else the first GPU. An
    array or tensor is planned for as (height, width, channels) without wavelengths; to say more,
    plan for `cuvis_cuda.from_dlpack(tensor, layout=..., wavelengths=...)`.

    For a line publisher's `conversion`, `like` is a dict of that publisher's own arguments:
    `dict(shape=(None, ...), dtype=..., layout=..., wavelengths=...)`.
    """

    def __init__(
        self,
        like: object,
        device: Device = None,
        *,
        lines: slice | None = None,
        columns: slice | None = None,
        bands: Indices | None = None,
        wavelengths: Numbers | None = None,
        wavelength_range: Interval | None = None,
        dark: object = None,
        white: object = None,
        white_dark: object = None,
        white_reflectance: Numbers | PathLike | None = None,
        exposure_ratio: Numbers | None = None,
        average_references: bool = False,
        saturation: float | None = None,
        steps: Chain | PathLike | None = None,
        scale: Numbers | None = None,
        offset: Numbers | None = None,
        clamp: Interval = (None, None),
        dtype: ElementType | None = None,
        layout: Layout | None = None,
        backend: Backend = "auto",
    ) -> None:
        description, suggested = _description_and_device(like)
        self._ordinal = ordinal_of(suggested if device is None else device, backend)
        self._source = source = Geometry(*description.geometry)
        is_window = isinstance(like, Frame) and like._is_window()
        self._plan = _core.plan_conversion(
            device=self._ordinal,
            source=description,
            format=None if dtype is None else format_of(dtype),
            layout=None if layout is None else choice("layout", layout, LAYOUTS),
            lines=span_of("lines", lines, source.height),
            columns=span_of("columns", columns, source.width),
            bands=bands_of(bands, wavelengths, wavelength_range, lambda: source.channels),
            references=references_on(
                self._ordinal, source, (dark, white, white_dark), white_reflectance, exposure_ratio
            ),
            average_references=bool(average_references) or is_window,
            saturation=float(saturation or 0),
            steps=native_chain(steps),
            scale=numbers_in("scale", scale),
            offset=numbers_in("offset", offset),
            clamp=ends_of("clamp", clamp),
            backend=backend_number(backend),
        )
        self._description = self._plan.description()
        self._result = Geometry(*self._description.geometry)

    @overload
    def __call__(
        self,
        source: object,
        *,
        out: None = None,
        origin: Sequence[int] | None = None,
        stream: "StreamLike | None" = None,
    ) -> Image: ...
    @overload
    def __call__(
        self,
        source: object,
        *,
        out: _Out,
        origin: Sequence[int] | None = None,
        stream: "StreamLike | None" = None,
    ) -> _Out: ...
    def __call__(
        self,
        source: object,
        *,
        out: object = None,
        origin: Sequence[int] | None = None,
        stream: "StreamLike | None" = None,
    ) -> object:
        """Converts an image, file, array or tensor into a new image or `out`, and returns that.

        `out` is an image, a publisher's slot, or a writable array or tensor without gaps, on the
        conversion's device. A source on the host is uploaded first. Of a file, only the crop
        and the chosen bands are loaded, and the result is complete on return even with a `stream`.

        The result has the source's own header keys; other wavelengths than planned are refused. An
        array or tensor has the planned wavelengths and keys about bands and values, but no place or
        time. An image or slot as `out` keeps its description, and is refused if that has other
        wavelengths, or another no-data value, scale or place than the result.

        With an `origin` of (line, column), the source is only a patch that starts there in the
        planned source. The result has the patch's size, and the values that the whole would give.

        It follows this process's GPU work on the source and `out`, and has finished on return. With
        a `stream` it is only enqueued there, like any kernel.
        """
        on = self._plan.stream() if stream is None else _core.stream_address(stream)
        source_geometry, result_geometry, patch = self._source, self._result, None
        if origin is not None:
            height, width = self._size_of_patch(source, origin)
            line, column = (unsigned("an origin", number) for number in origin)
            patch = _core.Crop(column, line, width, height)
            source_geometry = source_geometry._replace(height=height, width=width)
            result_geometry = result_geometry._replace(height=height, width=width)
        target = None if out is None else target_of(out, result_geometry, on)
        source = loaded_if_container(source, self._ordinal, self._source.layout_name)
        if (path := path_of(source)) is not None:
            result = self._plan.load(path, target)
        else:
            operand = source_on(self._ordinal, source, source_geometry, on)
            result = self._plan.run(operand, target, stream, patch=patch)
        return out if result is None else Image(result)

    def _size_of_patch(self, source: object, origin: Sequence[int]) -> tuple[int, int]:
        if np.shape(origin) != (2,):
            raise ArgumentError(f"origin is {origin!r}; give (line, column)")
        if isinstance(source, Image):
            return source.height, source.width
        if (shape := getattr(source, "shape", None)) is None:
            raise ArgumentError(
                f"with an origin the source is an image, array or tensor, not a "
                f"{type(source).__name__}; of a file, read the patch with open_file"
            )
        given = Geometry.of(tuple(shape), self._source.dtype, self._source.layout_name)
        return given.height, given.width

    def flags(self, source: object, *, stream: "StreamLike | None" = None) -> Image:
        """A uint16 image of each result pixel's `PixelFlag` bits, which is 0 where all is well.

        It takes a source as a call does. A flag is set if it holds in any of the picked bands.
        """
        source = loaded_if_container(source, self._ordinal, self._source.layout_name)
        if (path := path_of(source)) is not None:
            return Image(self._plan.load_flags(path))
        on = self._plan.stream() if stream is None else _core.stream_address(stream)
        operand = source_on(self._ordinal, source, self._source, on)
        flags = self._plan.run(operand, None, stream, gives_flags=True)
        assert flags is not None
        return Image(flags)

    def set_references(
        self,
        *,
        dark: object = None,
        white: object = None,
        white_dark: object = None,
        white_reflectance: Numbers | PathLike | None = None,
        exposure_ratio: Numbers | None = None,
    ) -> None:
        """Replaces what is given, and keeps the rest. After an error nothing has changed.

        Calls that were made before it use the old references, even if they are still enqueued.
        """
        images = (dark, white, white_dark)
        self._plan.set_references(
            references_on(self._ordinal, self._source, images, white_reflectance, exposure_ratio)
        )

    def info(self, path: PathLike) -> FileInfo:
        """Describes the result for a file from its header alone, or refuses it as a call would."""
        if (container := open_container(path, None, None)) is not None:
            with contextlib.closing(container), self(path) as result:
                return file_info_of((result._description(), *container.info()[1:]))
        return file_info_of(self._plan.describe_file(os.fsencode(path)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The result's, in the order of its memory. For lines it starts with None."""
        is_for_lines = self._source.height == 0 and self.layout != "bsq"
        return self._result._replace(height=0).channel_shape if is_for_lines else self._result.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the result's elements."""
        return self._result.dtype

    @property
    def layout(self) -> Layout:
        """The result's."""
        return self._result.layout_name

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """Nanometres of the result's bands, if the source has them."""
        return wavelengths_of(self._description)

    @property
    def metadata(self) -> dict[str, str]:
        """The planned source's header keys as far as they hold for the result."""
        return dict(self._description.metadata)

    @property
    def comments(self) -> str:
        """The planned source's header comments, which the result carries on."""
        return self._description.comments

    @property
    def device(self) -> str:
        """Where it runs, such as "cuda:0" or "host"."""
        return name_of(self._ordinal)

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
        return self._plan.closed

    def close(self) -> None:
        """Frees its copy of the references. Results stay valid, and work under way goes on."""
        self._plan.close()

    def __repr__(self) -> str:
        result = f"{self.shape} {self.dtype} {self.layout}"
        state = "closed" if self.closed else f"{self._source} to {result} on {self.device}"
        return f"<cuvis_cuda.Conversion {state}>"


@overload
def convert(
    source: object,
    device: Device = None,
    *,
    out: None = None,
    stream: "StreamLike | None" = None,
    **options: Any,
) -> Image: ...
@overload
def convert(
    source: object,
    device: Device = None,
    *,
    out: _Out,
    stream: "StreamLike | None" = None,
    **options: Any,
) -> _Out: ...
def convert(
    source: object,
    device: Device = None,
    *,
    out: object = None,
    stream: "StreamLike | None" = None,
    **options: Any,
) -> object:
    """Plans a `Conversion` with these options and calls it once; by default where `out` is."""
    if device is None and out is not None:
        device = out._device() if isinstance(out, _core.Memory) else foreign_array_of(out).device
    with each_message_once(), Conversion(source, device, **options) as conversion:
        return conversion(source, out=out, stream=stream)
