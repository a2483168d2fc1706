"""What a Loader gives."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._devices import HOST, Stream, StreamLike, name_of
from ._errors import ArgumentError

_DLPACK_CODES = {"i": 0, "u": 1, "f": 2}
_DLPACK_HOST = (1, 0)


class BatchArray:
    """A contiguous array of a `Batch`, on the loader's device. It is complete, and may be written.

    `torch.from_dlpack`, `cupy.from_dlpack` and `jax.numpy.from_dlpack` take it without a copy. Its
    memory is reused once it and all its tensors are gone, and the streams that took it have done
    the work that they had by then. Those streams must live as long as the tensors.
    """

    def __init__(
        self, loan: _core.Loan, shape: tuple[int, ...], dtype: np.dtype[Any], device: int
    ) -> None:
        self._loan, self._shape, self._dtype, self._ordinal = loan, shape, dtype, device

    @property
    def shape(self) -> tuple[int, ...]:
        """Its extents, of which the first counts the samples."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of an element."""
        return self._dtype

    @property
    def nbytes(self) -> int:
        """The length in bytes."""
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def device(self) -> str:
        """Where it is, such as "cuda:0" or "host"."""
        return name_of(self._ordinal)

    @property
    def address(self) -> int:
        """The first byte, on its device. Name each stream that uses it to `record_stream`."""
        return self._loan.address

    def torch(self) -> Any:
        """As `torch.from_dlpack(self)`, for use on PyTorch's current stream."""
        import torch

        return torch.from_dlpack(self)

    def numpy(self) -> NDArray[Any]:
        """On the host a view of the memory. From a GPU a copy, which waits for no other stream."""
        if self._ordinal == HOST:
            return np.asarray(self)
        array = np.empty(self._shape, self._dtype)
        self._loan.download(array.ctypes.data, array.nbytes)
        return array

    def record_stream(self, stream: StreamLike) -> None:
        """Names a further stream that uses the memory, which is then not reused before its work."""
        # A second reference keeps the stream even if the first is closed.
        owner = stream._stream.share() if isinstance(stream, Stream) else stream
        self._loan.fence_on(stream, owner)

    def __len__(self) -> int:
        return self._shape[0]

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_HOST if self._ordinal == HOST else (2, self._ordinal)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        wanted = self.__dlpack_device__() if dl_device is None else tuple(dl_device)
        if wanted == self.__dlpack_device__() and not copy:
            code, bits = _DLPACK_CODES[self._dtype.kind], 8 * self._dtype.itemsize
            return self._loan.capsule(self._shape, code, bits, stream, max_version)
        if wanted != _DLPACK_HOST or copy is False:
            raise BufferError(f"the batch is on {self.device}, and copies itself only to the host")
        return self.numpy().copy().__dlpack__()

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if self._ordinal != HOST:
            raise AttributeError("memory on a GPU has no __array_interface__")
        data = self.address, False
        return {"version": 3, "shape": self._shape, "typestr": self._dtype.str, "data": data}

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._ordinal != HOST:
            raise ArgumentError(f"the batch is on {self.device}; call numpy() for a host copy")
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<cuvis_cuda.BatchArray {self._shape} {self._dtype} on {self.device}>"


@dataclasses.dataclass(frozen=True, eq=False)
class Batch:
    """Some samples from a `Loader`. It stays valid for as long as it or a tensor of it lives.

    `data` is (n, ...) in the loader's layout. `labels` is (n, height, width) from masks, (n) from
    numbers, or None. `indices` gives each sample's file as its place in the loader's paths, and
    `origins` is (n, 2): the line and column in that file at which the sample starts.
    """

    data: BatchArray
    labels: BatchArray | None
    indices: NDArray[np.int64]
    origins: NDArray[np.int64]

    def record_stream(self, stream: StreamLike) -> None:
        """Calls `record_stream` of its data and its labels."""
        self.data.record_stream(stream)
        if self.labels is not None:
            self.labels.record_stream(stream)

    def __len__(self) -> int:
        return len(self.indices)
