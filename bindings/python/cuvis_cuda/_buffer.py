"""Memory on a device."""

from typing import Any, Literal, TypeVar, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _pickling
from ._base import BACKENDS, Backend, Closing, backend_number, unsigned
from ._devices import HOST, Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError, Error
from ._export import Export
from ._keeping import keep_until_done
from ._sources import LEGACY_STREAM, host_array

Origin = Literal["allocated", "imported", "wrapped", "slot"]
_ORIGINS: tuple[Origin, ...] = get_args(Origin)
_Self = TypeVar("_Self", bound="Buffer")


class Buffer(_core.Memory, Closing):
    """Bytes on a GPU or the host, which `allocate`, `wrap` and `open` give.

    Tensors and arrays made from it share its memory, and keep it alive after `close`. A method
    without a `stream` first waits for this process's GPU work, and has finished when it returns.
    """

    @property
    def device(self) -> str:
        """Where it is, such as "cuda:0" or "host"."""
        return name_of(self._device())

    @property
    def shape(self) -> tuple[int, ...]:
        """Its extents as an array."""
        return (self.nbytes,)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Its element type as an array."""
        return np.dtype(np.uint8)

    @property
    def backend(self) -> Backend | None:
        """The backend that exports it without a copy, if any can."""
        number = self._info()[0]
        return BACKENDS[number] if number else None

    @property
    def origin(self) -> Origin:
        """How it came by its memory."""
        return _ORIGINS[self._info()[1] - 1]

    @property
    def write_protected(self) -> bool:
        """Whether its mapping is read-only, so that no write can change it."""
        return self._info()[2]

    @property
    def pinned(self) -> bool:
        """Whether it is host memory that is page-locked for a GPU."""
        return self._info()[3]

    def close(self, stream: "StreamLike | None" = None) -> None:
        """Gives this reference up, and ends its exports. GPU work under way may go on using it.

        With a `stream`, only that stream's work may; use it while another one captures a graph.
        """
        self.__dict__.pop("_exports", None)
        self._close(stream)

    def export(self, backend: Backend = "auto") -> bytes:
        """A payload for `cuvis_cuda.open` in any process, valid while this object is open."""
        exports: dict[Backend, Export] = self.__dict__.setdefault("_exports", {})
        exports[backend] = Export(self, backend)
        return exports[backend].payload

    def numpy(self) -> NDArray[Any]:
        """On the host a view of the memory, and from a GPU a copy."""
        if self._device() == HOST:
            return np.asarray(self._host_view())
        array = np.empty(self.shape, self.dtype)
        self.download(array)
        return array

    def copy(self, device: Device = None, backend: Backend = "auto") -> "Buffer":
        """A private, writable copy, by default on the same device."""
        ordinal = self._device() if device is None else ordinal_of(device)
        copy = Buffer(_core.allocate(ordinal, self.nbytes, backend_number(backend)))
        copy.copy_from(self)
        return copy

    def slice(self, offset: int, size: int) -> "Buffer":
        """A view of `size` bytes from byte `offset` on."""
        return Buffer(self._slice(unsigned("offset", offset), unsigned("size", size)))

    def upload(self, data: object, offset: int = 0, *, stream: "StreamLike | None" = None) -> None:
        """Copies the bytes of an array in host memory to byte `offset`."""
        self._check_array(array := host_array(data))
        array = np.ascontiguousarray(array)
        self._upload(array.ctypes.data, array.nbytes, unsigned("offset", offset), stream)
        keep_until_done(array, self._device(), stream)

    def download(self, out: object, offset: int = 0, *, stream: "StreamLike | None" = None) -> None:
        """Fills an array in host memory with the bytes from byte `offset` on."""
        array = host_array(out)
        is_view = array is out or not array.flags.owndata
        if not (is_view and array.flags.writeable and array.flags.c_contiguous):
            raise ArgumentError("download: the target must be a writable array without gaps")
        self._check_array(array)
        self._download(array.ctypes.data, array.nbytes, unsigned("offset", offset), stream)
        keep_until_done(array, self._device(), stream)

    def copy_from(
        self, source: "Buffer", offset: int = 0, *, stream: "StreamLike | None" = None
    ) -> None:
        """Copies all the bytes of a buffer on any device to byte `offset`."""
        self._check_source(source)
        self._copy(unsigned("offset", offset), source, stream)

    def fill(
        self, value: float, dtype: DTypeLike | None = None, *, stream: "StreamLike | None" = None
    ) -> None:
        """Sets every element to `value`. A `dtype` of 1, 2 or 4 bytes stands in for its own."""
        element: np.dtype[Any] = self.dtype if dtype is None else np.dtype(dtype)
        if element.kind in "iu" and not (
            np.iinfo(element).min <= value <= np.iinfo(element).max and value == int(value)
        ):
            raise ArgumentError(f"fill: {value} does not fit in {element}")
        pattern = np.array(value, element).tobytes()
        pattern = bytes(4) if pattern == bytes(8) else pattern
        if len(pattern) > 4 or self.nbytes % element.itemsize:
            raise ArgumentError(
                f"fill: {self.nbytes} bytes cannot be set to {value} as {element}; an element must "
                "divide them, and one of 8 bytes can only be set to 0"
            )
        self._fill(int.from_bytes(pattern, "little"), len(pattern), stream)

    def _check_array(self, array: NDArray[Any]) -> None:
        """Raises if an array does not match for a transfer. A plain buffer accepts any."""

    def _check_source(self, source: "Buffer") -> None:
        """Raises if a buffer does not match for a copy. A plain buffer accepts any."""

    def _interface(self) -> dict[str, Any]:
        data = self._data_of_array_interface()
        return {"version": 3, "shape": self.shape, "typestr": self.dtype.str, "data": data}

    @property
    def __array_struct__(self) -> object:
        # NumPy prefers this to __array_interface__, with which the memory would stay as long as
        # this object does. This way it is released when the array is.
        if self._device() != HOST:
            raise AttributeError("memory on a GPU has no __array_struct__")
        return self.numpy().__array_struct__

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if self._device() != HOST:
            raise AttributeError("memory on a GPU has no __array_interface__")
        return self._interface()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._device() == HOST:
            raise AttributeError("memory on the host has no __cuda_array_interface__")
        return self._interface() | {"strides": None, "stream": LEGACY_STREAM}

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._device() != HOST:
            raise ArgumentError(f"the memory is on {self.device}; call numpy() for a host copy")
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        # Memory that no backend can export is copied for each pickle. Exporting it would make a
        # snapshot that this object keeps, and later pickles would not see newer writes.
        shared = self if self.backend else self.copy()
        shared.export()
        protection = self.read_only, self._was_opened_read_only()
        return _unpickle, (self._pickled_type(), _pickling.send(shared), *protection)

    def _pickled_type(self) -> type["Buffer"]:
        return Buffer

    def __copy__(self) -> "Buffer":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Buffer":
        return self.copy()

    def _summary(self) -> str:
        return f"{self.nbytes:,} bytes on {self.device}"

    def __repr__(self) -> str:
        try:
            state = self._summary() + ", read-only" * self.read_only
        except Error:
            state = "closed"
        return f"<cuvis_cuda.{type(self).__name__} {state}>"


def _unpickle(
    kind: type[_Self], pickled: _pickling.PickledExport, read_only: bool, protected: bool
) -> _Self:
    memory = kind(_pickling.receive(pickled, protected=protected))
    if read_only:
        memory._make_read_only()
    return memory
