"""The writing end of a channel, and what anyone may ask about one."""

import multiprocessing.util
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._base import BACKENDS, Backend, Closing, backend_number, unsigned
from ._conversion import Conversion
from ._devices import HOST, Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError, HandleError
from ._geometry import ElementType, Geometry, Layout, Metadata
from ._image import Image
from ._keeping import keep_until_done
from ._sources import ForeignArray, foreign_array_of


class ChannelInfo(NamedTuple):
    """A channel as its publisher sees it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    layout: Layout
    device: str
    backend: Backend
    slots: int
    slots_needed: int
    subscribers: int
    pid: int
    published: int


def _as_info(fields: "_core._ChannelFields") -> ChannelInfo:
    geometry = Geometry(*fields[0])
    place = name_of(fields[1]), BACKENDS[fields[2]]
    return ChannelInfo(geometry.shape, geometry.dtype, geometry.layout_name, *place, *fields[3:])


def channels() -> list[str]:
    """The names of the channels that have a publisher, sorted."""
    return _core.channel_names()


def channel_info(name: str, timeout: float | None = 10) -> ChannelInfo:
    """Asks a channel's publisher about it, without subscribing or starting CUDA."""
    return _as_info(_core.channel_info(name, timeout))


class Slot(Image):
    """A writable frame from `Publisher.acquire`, whose contents are undefined.

    Publishing closes it. A tensor made from it must then only be read, and keeps the slot from
    being reused: drop it.
    """


def _close_in_worker(reference: "weakref.ref[Publisher]") -> None:
    """Closes a publisher when its `multiprocessing` worker ends, unless a thread may still use it.

    A worker may end by `os._exit`, which subscribers would take for a crash.
    """
    others = set(threading.enumerate()) - {threading.current_thread()}
    if (publisher := reference()) and all(thread.daemon for thread in others):
        publisher.close()


class Publisher(_core.Publisher, Closing):
    """Streams frames of one form, by name, to subscribers in any process on this machine."""

    def __init__(
        self,
        name: str,
        shape: Sequence[int],
        dtype: ElementType,
        device: Device = None,
        *,
        layout: Layout = "bip",
        wavelengths: Iterable[float] | None = None,
        metadata: Metadata | None = None,
        comments: str | None = None,
        slots: int = 10,
        backend: Backend = "auto",
    ) -> None:
        self.name = name
        self._geometry = Geometry.of(shape, dtype, layout)
        self._ordinal = ordinal_of(device)
        description = self._geometry.described(wavelengths, metadata, comments)
        slots = unsigned("slots", slots, 32)
        super().__init__(name, self._ordinal, description, slots, backend_number(backend), Slot)
        if multiprocessing.parent_process() is not None:
            multiprocessing.util.Finalize(
                self, _close_in_worker, [weakref.ref(self)], exitpriority=0
            )

    @classmethod
    def like(
        cls, name: str, frame: Image | Conversion, *, slots: int = 10, backend: Backend = "auto"
    ) -> "Publisher":
        """A channel with the description and device of an image, or of a conversion's result."""
        return cls(
            name,
            frame.shape,
            frame.dtype,
            frame.device,
            layout=frame.layout,
            wavelengths=frame.wavelengths,
            metadata=frame.metadata,
            comments=frame.comments,
            slots=slots,
            backend=backend,
        )

    @property
    def info(self) -> ChannelInfo:
        """The channel as it is now."""
        return _as_info(self._info())

    def close(self) -> None:
        """Ends the channel. Subscribers still get the frames that are due to them."""
        self._close()

    def _publish_copy(
        self,
        data: object,
        stream: "StreamLike | None",
        timestamp_ns: int | None,
        user_data: bytes,
        timeout: float | None,
    ) -> None:
        if self.closed:
            raise HandleError("the publisher is closed")
        on = self._stream() if stream is None else _core.stream_address(stream)
        source = foreign_array_of(data, on)
        self._check(source, data.layout if isinstance(data, Image) else self._geometry.layout_name)
        if stream is None:
            # The array's library synchronized only with its current stream, and another stream may
            # be writing the array.
            _core.synchronize(source.device, None)
        waits = stream is None or source.device == HOST or source.is_copy
        self._publish_from(
            source.address, source.nbytes, on, waits, timestamp_ns, user_data, timeout
        )
        if not waits:
            keep_until_done(source, source.device, stream)

    def _check(self, source: ForeignArray, layout: Layout) -> None:
        given = Geometry.of(source.shape, source.dtype, layout)
        if given != self._geometry:
            raise ArgumentError(
                f"publish: the frames of {self.name!r} are {self._geometry}, "
                f"and the data is {given}"
            )
        if source.device not in (HOST, self._ordinal):
            raise ArgumentError(
                f"publish: {self.name!r} is on {name_of(self._ordinal)}, and the data on "
                f"{name_of(source.device)}; move it there first"
            )

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"{self._geometry} on {name_of(self._ordinal)}"
        return f"<cuvis_cuda.Publisher {self.name!r} {state}>"
