"""Devices, their streams and their peers."""

import functools
import json
import re
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from . import _core
from ._base import Backend, Closing, backend_number, choice, log, unsigned
from ._errors import ArgumentError, NotAvailableError

HOST = -1

# "cuda:1", "cuda", 1, "host", "cpu" or a torch.device. None is GPU 0, or the host if there is none.
Device: TypeAlias = str | int | Any | None
# A Stream, one of PyTorch, CuPy or cuda.core, or the address of a CUstream.
StreamLike: TypeAlias = "Stream | int | Any"

PeerAttribute = Literal["performance_rank", "access", "native_atomics", "array_access"]


@functools.cache
def _say_there_is_no_gpu() -> None:
    try:
        driver_version()
        reason = "the driver shows none"
    except NotAvailableError as error:
        reason = str(error)
    log.warning("cuvis_cuda uses the host device, since there is no GPU (%s)", reason)


def ordinal_of(device: Device, backend: Backend = "auto") -> int:
    if device is None:
        if backend == "host":
            return HOST
        # A caller who names a GPU's backend gets a GPU, or the driver's reason why there is none.
        if backend in ("pool", "legacy", "vmm") or device_count() > 0:
            return 0
        _say_there_is_no_gpu()
        return HOST
    name = str(device)
    if name in ("host", "cpu", str(HOST)):
        return HOST
    if match := re.fullmatch(r"cuda|(?:cuda:)?([0-9]{1,9})", name):
        return int(match[1] or 0)
    raise ArgumentError(f"{device!r} is no device; give 'cuda:0', a GPU's number or 'host'")


def name_of(ordinal: int) -> str:
    return "host" if ordinal == HOST else f"cuda:{ordinal}"


class DeviceProperties(NamedTuple):
    """What a device is. On the host the fields that describe a GPU are zero or empty."""

    name: str
    uuid: str
    total_memory: int
    compute_capability: tuple[int, int]
    multiprocessors: int
    integrated: bool


class Counters(NamedTuple):
    """This process's memory on one device, in bytes as the backends round them."""

    live_bytes: int
    cached_bytes: int
    leased_bytes: int
    imported_bytes: int
    cache_limit: int


def driver_version() -> tuple[int, int]:
    """The newest CUDA version that the driver supports. NotAvailableError if there is none."""
    major, rest = divmod(_core.driver_version(), 1000)
    return major, rest // 10


def device_count() -> int:
    """The GPUs that this process can use; 0 with no usable driver."""
    return _core.device_count()


def device_properties(device: Device = None) -> DeviceProperties:
    """Describes a device, without starting a context on it."""
    return DeviceProperties(*_core.device_properties(ordinal_of(device)))


def system_report() -> dict[str, Any]:
    """Describes the system, this build, the driver and libtiff, as `cuvis-cuda doctor` does."""
    report: dict[str, Any] = json.loads(_core.system_report())
    return report


def device_report(device: Device = None) -> dict[str, Any]:
    """Tries out a device's optional features, kernels and backends, and says why any fails.

    It waits for this process's GPU work, and invalidates a graph capture under way.
    """
    report: dict[str, Any] = json.loads(_core.device_report(ordinal_of(device)))
    return report


def available_memory(device: Device = None) -> int:
    """The bytes of a device's memory that no process is using."""
    return _core.available_memory(ordinal_of(device))


def backend_available(backend: Backend = "auto") -> bool:
    """Whether a backend works on some GPU. "auto" asks whether CUDA works at all."""
    return _core.backend_available(backend_number(backend))


def check_backend(backend: Backend, device: Device = None) -> None:
    """Tries a backend on a device, and raises the reason if it cannot be used."""
    _core.check_backend(ordinal_of(device, backend), backend_number(backend))


def counters(device: Device = None) -> Counters:
    """What this process holds, keeps for reuse, lends and borrows on a device."""
    return Counters(*_core.counters(ordinal_of(device)))


def set_cache_limit(size: int, device: Device = None) -> None:
    """Bounds the freed bytes that a device keeps for reuse; 0 keeps none."""
    _core.set_cache_limit(ordinal_of(device), unsigned("the limit", size))


def trim(device: Device = None) -> None:
    """Gives a device's freed memory back, after waiting for the GPU work that still uses it."""
    _core.trim(ordinal_of(device))


def synchronize(device: Device = None, stream: "StreamLike | None" = None) -> None:
    """Waits for this process's work on one stream of a device, or on all."""
    _core.synchronize(ordinal_of(device), stream)


def can_access_peer(device: Device, peer: Device) -> bool:
    """Whether `device` can reach the memory of `peer`; False for itself or the host."""
    return _core.can_access_peer(ordinal_of(device), ordinal_of(peer))


def enable_peer(device: Device, peer: Device) -> None:
    """Lets `device` reach this package's memory on `peer`, present and future."""
    _core.enable_peer(ordinal_of(device), ordinal_of(peer))


def disable_peer(device: Device, peer: Device) -> None:
    """Undoes `enable_peer`, after waiting for the work on `device`."""
    _core.disable_peer(ordinal_of(device), ordinal_of(peer))


def peer_attribute(device: Device, peer: Device, attribute: PeerAttribute) -> int:
    """Reads an attribute of the link between two different GPUs."""
    number = 1 + choice("peer attribute", attribute, get_args(PeerAttribute))
    return _core.peer_attribute(ordinal_of(device), ordinal_of(peer), number)


class Stream(Closing):
    """A stream that does not wait for the default stream. On the host it does nothing."""

    def __init__(self, device: Device = None) -> None:
        self.device = name_of(ordinal_of(device))
        self._stream = _core.create_stream(ordinal_of(self.device))

    @property
    def address(self) -> int:
        """The `CUstream`, as for `torch.cuda.ExternalStream`."""
        return self._stream.address

    def synchronize(self) -> None:
        """Waits for its work, and raises a failure of that work."""
        synchronize(self.device, self)

    def close(self) -> None:
        """Frees the stream. Its work still runs."""
        self._stream.close()

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.address

    def __repr__(self) -> str:
        state = "closed" if self._stream.closed else f"{self.address:#x} on {self.device}"
        return f"<cuvis_cuda.Stream {state}>"
