"""Finding the memory of other libraries' arrays."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._devices import HOST
from ._errors import ArgumentError
from ._geometry import dtype_of

LEGACY_STREAM = 1  # the default stream, as DLPack names it

_DLPACK_HOSTS = (1, 3)  # pageable and pinned
_DLPACK_GPUS = (2, 13)  # plain and managed
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class ForeignArray(NamedTuple):
    """Where and how another library's array lies in memory, which is valid while `owner` lives."""

    address: int
    device: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes; may be empty if there are no gaps
    dtype: np.dtype[Any]
    read_only: bool
    owner: object
    is_copy: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def is_on_host(self) -> bool:
        """Whether it lies in host memory. A GPU array that was packed there keeps its `device`."""
        return isinstance(self.owner, np.ndarray)

    @property
    def is_dense(self) -> bool:
        return self.nbytes == 0 or all(
            self.shape[axis] == 1 or step == math.prod(self.shape[axis + 1 :]) * self.dtype.itemsize
            for axis, step in enumerate(self.strides)
        )


def host_array(data: object) -> NDArray[Any]:
    """Anything in host memory as a NumPy array, where possible without a copy."""
    if isinstance(data, np.ndarray):
        array = np.asarray(data)
    elif hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        array = np.from_dlpack(data)
    else:
        array = np.asarray(memoryview(data) if isinstance(data, bytes) else data)
    if array.dtype.kind not in "biufc":
        raise ArgumentError(f"a {type(data).__name__} is no array of numbers")
    return array


def _from_host(array: NDArray[Any]) -> ForeignArray:
    dense = np.require(array, dtype_of(array.dtype), ["C", "A"])
    read_only = not dense.flags.writeable
    return ForeignArray(
        dense.ctypes.data, HOST, dense.shape, (), dense.dtype, read_only, dense, dense is not array
    )


def _from_dlpack(data: Any, device: int, stream: int) -> ForeignArray:
    try:
        capsule = data.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # from before DLPack 1.0
        capsule = data.__dlpack__(stream=stream)
    address, shape, strides, (kind, bits, lanes), read_only = _core.describe_capsule(capsule)
    name = f"{_DLPACK_KINDS.get(kind, f'type {kind} of ')}{bits}{f'x{lanes}' * (lanes != 1)}"
    return ForeignArray(
        address, device, tuple(shape), tuple(strides), dtype_of(name), read_only, capsule
    )


def _gpu_holding(address: int) -> int | None:
    for device in range(_core.device_count()):
        try:
            _core.wrap(device, address, 1, None)
        except ArgumentError:
            continue
        return device
    return None


class _HostArrayInterface:
    """Presents a CUDA array in host memory to NumPy, and keeps that array alive."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface | {"version": 3}


def _from_mapped_host_memory(data: object, array: dict[str, Any]) -> ForeignArray:
    """Pinned host memory that a GPU sees at the same address, such as Numba's `mapped_array`."""
    address = array["data"][0]
    first_byte = _core.wrap(HOST, address, 1, None)
    if not first_byte._info()[3]:
        raise ArgumentError(
            f"the array's address {address:#x} is not memory of any GPU, nor pinned host memory"
        )
    # This download only waits for the array's stream. For pinned memory that works without knowing
    # the stream's GPU.
    scratch = np.empty(1, np.uint8)
    first_byte._download(scratch.ctypes.data, 1, 0, array.get("stream"))
    return _from_host(np.asarray(_HostArrayInterface(data, array)))


def _from_cuda_array_interface(data: Any) -> ForeignArray:
    array = data.__cuda_array_interface__
    if array.get("mask") is not None or not np.dtype(array["typestr"]).isnative:
        raise ArgumentError("the GPU array has a mask, or is big-endian")
    address, read_only = array["data"]
    device = _gpu_holding(address)
    if device is None:
        return _from_mapped_host_memory(data, array)
    if array.get("stream") is not None:
        _core.synchronize(device, array["stream"])
    shape, strides = tuple(array["shape"]), tuple(array.get("strides") or ())
    return ForeignArray(
        address, device, shape, strides, dtype_of(array["typestr"]), read_only, data
    )


def _packed_on_host(source: ForeignArray) -> ForeignArray:
    """Downloads and packs a strided GPU array whose own library has no call to pack it."""
    reach = [(n - 1) * step for n, step in zip(source.shape, source.strides, strict=True)]
    before = -sum(each for each in reach if each < 0)
    span = np.empty(sum(map(abs, reach)) + source.dtype.itemsize, np.uint8)
    whole = _core.wrap(source.device, source.address - before, span.size, source.owner)
    whole._download(span.ctypes.data, span.size, 0, None)
    view: NDArray[Any] = np.ndarray(source.shape, source.dtype, span.data, before, source.strides)
    # It keeps its GPU as `device`, so that it is accepted and refused as a contiguous array would
    # be.
    return _from_host(view)._replace(device=source.device, is_copy=True)


def _from_any_protocol(data: Any, stream: int) -> ForeignArray:
    if hasattr(data, "__dlpack_device__") and not isinstance(data, np.ndarray):
        kind, device = data.__dlpack_device__()
        if kind in _DLPACK_GPUS:
            return _from_dlpack(data, device, stream or LEGACY_STREAM)
        if kind not in _DLPACK_HOSTS:
            raise ArgumentError(f"the array's device, of DLPack type {int(kind)}, is not CUDA's")
    elif hasattr(data, "__cuda_array_interface__"):
        return _from_cuda_array_interface(data)
    return _from_host(host_array(data))


def _from_torch(tensor: Any, stream: int) -> ForeignArray:
    if tensor.device.type not in ("cpu", "cuda"):
        raise ArgumentError(f"the tensor is on the device {tensor.device}, not on a CUDA GPU")
    dtype_of(tensor.dtype)
    # PyTorch gives no capsule for a GPU other than its current one.
    with sys.modules["torch"].cuda.device_of(tensor):
        dense = tensor.resolve_neg().contiguous()
        source = _from_any_protocol(dense, stream)
    return source if dense is tensor else source._replace(is_copy=True)


def _from_cupy(array: Any, stream: int) -> ForeignArray:
    with array.device:
        dense = array if array.flags.c_contiguous else array.copy(order="C")
        return _from_any_protocol(dense, stream)._replace(is_copy=dense is not array)


def _is_instance_of(data: object, module: str, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), kind, ()))


def is_tensor(data: object) -> bool:
    """Whether `data` exposes its memory through a protocol, which a list does not."""
    return hasattr(data, "__dlpack__") or hasattr(data, "__cuda_array_interface__")


def is_jax_array(data: object) -> bool:
    """Whether it is a JAX array. Those are immutable, though their capsules do not say so."""
    return _is_instance_of(data, "jax", "Array")


def foreign_array_of(data: Any, stream: int = LEGACY_STREAM) -> ForeignArray:
    """Finds an array's memory, and copies it first if it is not contiguous.

    The array's library makes `stream` wait for the work on its current stream.
    """
    if _is_instance_of(data, "torch", "Tensor"):
        return _from_torch(data.detach(), stream)
    if _is_instance_of(data, "cupy", "ndarray"):
        return _from_cupy(data, stream)
    source = _from_any_protocol(data, stream)
    return source if source.is_dense else _packed_on_host(source)
