"""Files that hold several named arrays: NumPy's .npz, MATLAB's .mat and HDF5."""

import contextlib
import functools
import importlib
import math
import os
import zipfile
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import DamagedError, Error, UnsupportedError
from ._file_options import PathLike

_SIGNATURES = {b"PK\3\4": "NPZ", b"PK\5\6": "NPZ", b"MATLAB ": "MAT", b"\x89HDF\r\n\x1a\n": "HDF5"}
# Deflate cannot expand its input by more than this.
_MAX_INFLATION = 1032


class Array(NamedTuple):
    """One array of a container, of which only the header may have been read."""

    shape: tuple[int, ...]
    is_numeric: bool
    # Returns what NumPy's slices index, with a `dtype`. Of HDF5, only what they pick is read.
    open: Callable[[], Any]
    attributes: Mapping[str, Any] = {}


def container_format(path: PathLike) -> str | None:
    """The name of the path's format if it is a container, by its contents."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        start = file.read(8)
    name = next((name for sign, name in _SIGNATURES.items() if start.startswith(sign)), None)
    if name is not None:
        # ENVI data may start with any bytes.
        try:
            _core.file_info(os.fsencode(path))
        except UnsupportedError:
            return name
    return None


@contextlib.contextmanager
def errors_naming(path: str) -> Iterator[None]:
    """Turns the many errors with which the readers refuse a file into one."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise DamagedError(f"{path} is damaged or cut short: {error}") from error


def _imported(module: str, extra: str, path: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise UnsupportedError(
            f"reading {path} needs {package}; run: pip install {package}, or cuvis_cuda[{extra}]"
        ) from error


def _is_numeric(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biuf"


def _npz_arrays(path: str, closing: contextlib.ExitStack) -> dict[str, Array]:
    archive = closing.enter_context(zipfile.ZipFile(path))
    npy: Any = np.lib.format

    def load(member: zipfile.ZipInfo, size: int) -> Any:
        if size > min(member.file_size, _MAX_INFLATION * os.path.getsize(path)):
            raise DamagedError(f"{path} is too short for the {size:,} bytes of {member.filename}")
        with archive.open(member) as file:
            return npy.read_array(file, allow_pickle=False)

    arrays = {}
    for member in archive.infolist():
        if not member.filename.endswith(".npy") or member.filename.startswith("__MACOSX/"):
            continue
        with archive.open(member) as file:
            is_first = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
        opener = functools.partial(load, member, math.prod(shape) * dtype.itemsize)
        arrays[member.filename.removesuffix(".npy")] = Array(shape, _is_numeric(dtype), opener)
    return arrays


def _fields_of(name: str, value: NDArray[Any]) -> Iterator[tuple[str, Array]]:
    """A MATLAB value, or the fields of a struct under names such as "scene/cube"."""
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            if isinstance(inner := value.flat[0][field], np.ndarray):
                yield from _fields_of(f"{name}/{field}", inner)
    else:
        yield name, Array(value.shape, _is_numeric(value.dtype), lambda: value)


def _mat_arrays(path: str, closing: contextlib.ExitStack) -> dict[str, Array]:
    with open(path, "rb") as file:
        is_hdf5 = file.read(128)[124:] in (b"\0\2IM", b"\2\0MI")
    if is_hdf5:
        return _hdf5_arrays(path, closing, is_matlab=True)
    matlab = _imported("scipy.io.matlab", "mat", path)

    def load(name: str) -> Any:
        return matlab.loadmat(path, appendmat=False, variable_names=[name])[name]

    try:
        variables = matlab.whosmat(path, appendmat=False)
    except matlab.MatReadError as error:
        raise ValueError(error) from error
    arrays: dict[str, Array] = {}
    for name, shape, kind in variables:
        if kind == "struct":
            arrays.update(_fields_of(name, load(name)))
        else:
            is_numeric = kind in ("double", "single", "logical") or "int" in kind
            arrays[name] = Array(shape, is_numeric, functools.partial(load, name))
    return arrays


class _Reversed:
    """A dataset with its axes in MATLAB's order, which MAT 7.3 files store reversed."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.dtype = dataset.dtype

    def __getitem__(self, slices: tuple[slice, ...]) -> Any:
        return self._dataset[slices[::-1]].T


def _hdf5_arrays(
    path: str, closing: contextlib.ExitStack, is_matlab: bool = False
) -> dict[str, Array]:
    h5py = _imported("h5py", "hdf5", path)
    file = closing.enter_context(h5py.File(path, "r"))
    arrays = {}

    def add(name: str, item: Any) -> None:
        # MATLAB keeps the contents of cells in "#refs#".
        if not isinstance(item, h5py.Dataset) or (is_matlab and name.startswith("#")):
            return
        shape = item.shape or ()
        is_numeric = _is_numeric(item.dtype) and item.attrs.get("MATLAB_class") != b"char"
        if is_matlab:
            arrays[name] = Array(shape[::-1], is_numeric, lambda: _Reversed(item))
        else:
            attributes = ChainMap(item.attrs, item.parent.attrs, file.attrs)
            arrays[name] = Array(shape, is_numeric, lambda: item, attributes)

    file.visititems(add)
    return arrays


def arrays_in(path: str, format_name: str, closing: contextlib.ExitStack) -> dict[str, Array]:
    """Lists the arrays by their names. They can be opened until `closing` closes the file."""
    with errors_naming(path):
        if format_name == "HDF5":
            return _hdf5_arrays(path, closing)
        return (_npz_arrays if format_name == "NPZ" else _mat_arrays)(path, closing)
