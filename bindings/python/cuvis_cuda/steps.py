"""Spectral steps: what a conversion does to each pixel's spectrum, in its one pass.

    chain = [steps.absorbance(), steps.snv(), steps.from_sklearn(model)]
    classes = cuvis_cuda.convert(raw, dark="dark.hdr", white="white.hdr", steps=chain)
    steps.save(chain, "sorter.json")

A result that is not defined is NaN, and so is no-data. In a class map both become `NO_DATA`.
"""

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ._base import unsigned
from ._chain import Chain, Step, native_chain, steps_in
from ._errors import ArgumentError
from ._file_options import PathLike
from ._sklearn import steps_of_model
from ._sources import host_array

__all__ = [
    "NO_CLASS",
    "NO_DATA",
    "Step",
    "absorbance",
    "argmax",
    "argmin",
    "bin",
    "from_sklearn",
    "l2",
    "load",
    "matrix",
    "min_max",
    "normalized_difference",
    "resample",
    "save",
    "savitzky_golay",
    "snv",
    "spectral_angle",
    "true_colour",
]

NO_CLASS = 254
"""In a class map: no class passed the threshold."""
NO_DATA = 255
"""In a class map: a score was NaN or infinite."""


def _rows(what: str, given: ArrayLike) -> tuple[tuple[float, ...], ...]:
    array = np.atleast_2d(host_array(given))
    if array.ndim > 2 or array.size == 0 or array.dtype.kind not in "biuf":
        raise ArgumentError(f"{what} is {array.shape} {array.dtype}; give rows of real numbers")
    return tuple(map(tuple, array.astype(np.float64).tolist()))


def _numbers(what: str, given: ArrayLike | None, count: int = 1) -> tuple[float, ...]:
    """One number stands for `count` of them."""
    if given is None:
        return ()
    rows = _rows(what, given)
    if len(rows) > 1 and len(rows[0]) > 1:
        raise ArgumentError(f"{what} is a table; give one number, or a list")
    numbers = tuple(number for row in rows for number in row)
    return numbers * count if len(numbers) == 1 else numbers


def _names(given: Iterable[object] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _threshold(given: float | None) -> float | None:
    return None if given is None else float(given)


def absorbance() -> Step:
    """-log10 of each value. A value at or below 0 gives NaN."""
    return Step("absorbance")


def matrix(
    values: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    names: Iterable[object] | None = None,
    wavelengths: ArrayLike | None = None,
) -> Step:
    """`values @ spectrum + bias`, so `values` has the shape (results, bands).

    `names` and `wavelengths` describe the results.
    """
    rows = _rows("the matrix", values)
    return Step(
        "matrix",
        rows,
        _numbers("the matrix's bias", bias, len(rows)),
        _numbers("the matrix's wavelengths", wavelengths),
        names=_names(names),
    )


def bin(window: int) -> Step:
    """The mean of each `window` neighbouring bands. The last bin may have fewer."""
    return Step("bin", window=unsigned("a bin's window", window))


def resample(
    wavelengths: ArrayLike,
    fwhm: ArrayLike | None = None,
    *,
    names: Iterable[object] | None = None,
) -> Step:
    """The spectrum at other `wavelengths`, in nanometres, by linear interpolation.

    With `fwhm`, one width or one for each, a result is the bands' mean under a Gaussian response.
    """
    centres = _numbers("resample's wavelengths", wavelengths)
    widths = _numbers("resample's fwhm", fwhm, len(centres))
    return Step("resample", wavelengths=centres, fwhm=widths, names=_names(names))


def savitzky_golay(window: int, order: int, derivative: int = 0) -> Step:
    """Smooths or derives along the bands, as SciPy's `savgol_filter` does by default."""
    return Step(
        "savitzky_golay",
        window=unsigned("savitzky_golay's window", window),
        order=unsigned("savitzky_golay's order", order),
        derivative=unsigned("savitzky_golay's derivative", derivative),
    )


def true_colour() -> Step:
    """Red, green and blue in sRGB, from 0 to 1, of a reflectance in daylight."""
    return Step("true_colour")


def snv() -> Step:
    """(x - mean) / deviation of each spectrum, with n - 1. A constant spectrum gives NaN."""
    return Step("snv")


def l2() -> Step:
    """Each spectrum over its Euclidean length. A spectrum of zeros gives NaN."""
    return Step("l2")


def min_max() -> Step:
    """Each spectrum stretched from 0 to 1. A constant spectrum gives NaN."""
    return Step("min_max")


def normalized_difference(a: float, b: float) -> Step:
    """(a - b) / (a + b) of the bands nearest to two wavelengths: NDVI is (800, 670)."""
    return Step("normalized_difference", wavelengths=(float(a), float(b)))


def spectral_angle(spectra: ArrayLike, *, names: Iterable[object] | None = None) -> Step:
    """The angle in radians to each of the `spectra`, which have the shape (count, bands)."""
    return Step("spectral_angle", _rows("spectral_angle's spectra", spectra), names=_names(names))


def argmax(threshold: float | None = None, *, names: Iterable[object] | None = None) -> Step:
    """A class map: the index of the greatest score, or `NO_CLASS` if that is below `threshold`."""
    return Step("argmax", names=_names(names), threshold=_threshold(threshold))


def argmin(threshold: float | None = None, *, names: Iterable[object] | None = None) -> Step:
    """A class map: the index of the least score, or `NO_CLASS` if that is above `threshold`."""
    return Step("argmin", names=_names(names), threshold=_threshold(threshold))


def from_sklearn(model: object) -> list[Step]:
    """The steps that give a fitted model's `predict`, or else its `transform`.

    It takes a scaler, PCA, PLS, LDA, linear model or linear SVM, or a `Pipeline` of those. A
    classifier gives a class map of indices into `classes_`, whose values become the class names.
    The list can stand in a chain as one step does.
    """
    return steps_of_model(model)


def save(chain: Chain, path: PathLike) -> None:
    """Writes a chain to a JSON file, for `steps=`, `cuvis-cuda --steps`, and C."""
    native_chain(chain).save(os.fsencode(path))


def load(path: PathLike) -> list[Step]:
    """Reads the chain of a JSON file."""
    return steps_in(native_chain(os.fsencode(path)))
