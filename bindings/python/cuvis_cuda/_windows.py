"""The part of a file's cube that a caller asks for."""

from collections.abc import Callable
from typing import NamedTuple

from . import _core
from ._base import Backend, backend_number, choice
from ._geometry import LAYOUTS, Geometry, Layout
from ._selection import Indices, Interval, Numbers, bands_of, span_of


class Window(NamedTuple):
    """The arguments of `load` that choose a window, and say what image it becomes."""

    lines: slice | None = None
    columns: slice | None = None
    bands: Indices | None = None
    wavelengths: Numbers | None = None
    wavelength_range: Interval | None = None
    layout: Layout = "bip"
    backend: Backend = "auto"

    def chosen_bands(self, count_bands: Callable[[], int]) -> _core.Bands:
        return bands_of(self.bands, self.wavelengths, self.wavelength_range, count_bands)

    def geometry_in(self, description: _core.Description) -> Geometry:
        """That of the image which it becomes."""
        cube = Geometry(*description.geometry)
        bands = self.chosen_bands(lambda: cube.channels)
        has_all = self.bands is None and self.wavelengths is None and self.wavelength_range is None
        return cube._replace(
            height=span_of("lines", self.lines, cube.height)[1] or cube.height,
            width=span_of("columns", self.columns, cube.width)[1] or cube.width,
            channels=cube.channels if has_all else len(_core.band_indices(description, bands)),
            layout=choice("layout", self.layout, LAYOUTS),
        )

    def for_library(self, cube: Callable[[], Geometry]) -> _core.Window:
        """`cube` may read a header, so it is called only to count from an end."""
        return _core.Window(
            self.chosen_bands(lambda: cube().channels),
            span_of("lines", self.lines, cube().height if _is_from_end(self.lines) else None),
            span_of("columns", self.columns, cube().width if _is_from_end(self.columns) else None),
            choice("layout", self.layout, LAYOUTS),
            backend_number(self.backend),
        )


def _is_from_end(part: slice | None) -> bool:
    return isinstance(part, slice) and ((part.start or 0) < 0 or (part.stop or 0) < 0)
