"""The writing end of a channel, and what anyone may ask about one."""

import multiprocessing.util
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._base import BACKENDS, Backend, Closing, backend_number, unsigned
from ._conversion import Conversion
from ._devices import HOST, Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError, HandleError
from ._frames import Slot
from ._geometry import ElementType, Geometry, Layout, Metadata, description_of, entries_of
from ._image import Image
from ._keeping import keep_until_done
from ._making import view_of
from ._sources import LEGACY_STREAM, ForeignArray, foreign_array_of


class ChannelInfo(NamedTuple):
    """A channel as its publisher sees it.

    The `shape` of a line channel starts with None, and its `slots` and `published` count lines.
    `images` counts those in each frame, the cube included.
    """

    shape: tuple[Any, ...]
    dtype: np.dtype[Any]
    layout: Layout
    device: str
    backend: Backend
    slots: int
    slots_needed: int
    subscribers: int
    pid: int
    published: int
    live: bool
    images: int


def _as_info(fields: "_core._ChannelFields") -> ChannelInfo:
    geometry = Geometry(*fields[0])
    shape, device, backend = geometry.channel_shape, name_of(fields[1]), BACKENDS[fields[2]]
    return ChannelInfo(shape, geometry.dtype, geometry.layout_name, device, backend, *fields[3:])


def channels() -> list[str]:
    """The names of the channels that have a publisher, sorted."""
    return _core.channel_names()


def channel_info(name: str, timeout: float | None = 10) -> ChannelInfo:
    """Asks a channel's publisher about it, without subscribing or starting CUDA."""
    return _as_info(_core.channel_info(name, timeout))


def _close_in_worker(reference: "weakref.ref[Publisher]") -> None:
    """Closes a publisher when its `multiprocessing` worker ends, unless a thread may still use it.

    A worker may end by `os._exit`, which subscribers would take for a crash.
    """
    others = set(threading.enumerate()) - {threading.current_thread()}
    if (publisher := reference()) and all(thread.daemon for thread in others):
        publisher.close()


def _array_form(geometry: Geometry) -> _core.ArrayForm:
    """Which arrays are one frame or line. A line of one band may lack that axis."""
    is_of_lines = geometry.height == 0
    shapes = [geometry.shape[1:] if is_of_lines else geometry.shape]
    if is_of_lines and geometry.channels == 1:
        shapes.append((geometry.width,))
    return _core.ArrayForm(np.ndarray, geometry.dtype.char, shapes, is_of_lines)


def _as_image(key: str, data: object, layout: Layout, stream: int) -> _core.Memory:
    """Sees a value of a measurement as an image, where possible without a copy."""
    if not isinstance(key, str):
        raise ArgumentError(f"the key {key!r} of the measurement is no text")
    if isinstance(data, Image):
        return data
    try:
        source = foreign_array_of(data, stream)
        description = Geometry.of(source.shape, source.dtype, layout).described(None, None)
        source = source._replace(device=HOST) if source.is_on_host else source
        return view_of(source)._as_image(description)
    except ArgumentError as error:
        raise ArgumentError(f"the image {key!r}: {error}") from None


class Publisher(_core.Publisher, Closing):
    """Streams frames of one form, by name, to subscribers in any process on this machine.

    A `shape` that starts with None makes a line channel, whose subscribers receive windows of as
    many lines as they choose. Its `conversion` is applied to each line; `shape` and `dtype` are
    those of the lines that are published.

    `slots` is how many frames or lines the channel has memory for: by default 10 frames, or 2,560
    lines. A `live` publisher never waits for a subscriber: one that falls behind loses frames.
    """

    # The native `publish` calls this.
    _entries_of = staticmethod(entries_of)

    def __init__(
        self,
        name: str,
        shape: Sequence[int | None],
        dtype: ElementType,
        device: Device = None,
        *,
        layout: Layout = "bip",
        wavelengths: Iterable[float] | None = None,
        metadata: Metadata | None = None,
        comments: str | None = None,
        slots: int | None = None,
        backend: Backend = "auto",
        live: bool = False,
        conversion: Conversion | None = None,
    ) -> None:
        description = description_of(shape, dtype, layout, wavelengths, metadata, comments)
        plan = None
        if conversion is not None:
            if not isinstance(conversion, Conversion):
                raise ArgumentError(f"conversion is {conversion!r}; give a Conversion")
            plan, device = conversion._plan, conversion.device if device is None else device
        self._geometries = {"cube": Geometry(*description.geometry)}
        self._open(name, device, description, slots, backend, live, plan)

    def _open(
        self,
        name: str,
        device: Device,
        frame: "_core.Description | _core._Images",
        slots: int | None,
        backend: Backend,
        live: bool,
        plan: _core.Conversion | None = None,
    ) -> None:
        self.name = name
        self._geometry = self._geometries["cube"]
        self._form = _array_form(self._geometry)
        self._ordinal = ordinal_of(device, backend)
        options = unsigned("slots", slots or 0, 32), backend_number(backend), bool(live), plan
        super().__init__(name, self._ordinal, frame, self._form, *options, Slot)
        if multiprocessing.parent_process() is not None:
            multiprocessing.util.Finalize(
                self, _close_in_worker, [weakref.ref(self)], exitpriority=0
            )

    @classmethod
    def like(
        cls,
        name: str,
        frame: Image | Conversion | Mapping[str, object],
        device: Device = None,
        *,
        slots: int | None = None,
        backend: Backend = "auto",
        live: bool = False,
    ) -> "Publisher":
        """A channel with the description and device of an image, or of a conversion's result.

        Given images, arrays or tensors by key, one of them "cube", each frame is a whole
        measurement with such images. If the cube is a host array, `device` is the first GPU by
        default.
        """
        if isinstance(frame, Mapping):
            return cls._like_measurement(name, frame, device, slots, backend, live)
        return cls(
            name,
            frame.shape,
            frame.dtype,
            frame.device if device is None else device,
            layout=frame.layout,
            wavelengths=frame.wavelengths,
            metadata=frame.metadata,
            comments=frame.comments,
            slots=slots,
            backend=backend,
            live=live,
        )

    @classmethod
    def _like_measurement(
        cls,
        name: str,
        model: Mapping[str, object],
        device: Device,
        slots: int | None,
        backend: Backend,
        live: bool,
    ) -> "Publisher":
        images = {key: _as_image(key, data, "bip", LEGACY_STREAM) for key, data in model.items()}
        if (cube := images.get("cube")) is None:
            raise ArgumentError(f"the measurement has no image 'cube', only {list(images)}")
        if device is None and (isinstance(cube, Image) or cube._device() != HOST):
            device = cube._device()
        publisher = cls.__new__(cls)
        publisher._geometries = {key: Geometry(*each._geometry()) for key, each in images.items()}
        publisher._open(name, device, list(images.items()), slots, backend, live)
        return publisher

    @property
    def info(self) -> ChannelInfo:
        """The channel as it is now."""
        return _as_info(self._info())

    def close(self) -> None:
        """Ends the channel. Subscribers still get the frames that are due to them."""
        self._close()

    def _publish_copy(
        self, data: object, stream: "StreamLike | None", request: _core.PublishRequest
    ) -> None:
        """Publishes what the native `publish` cannot take as it is."""
        if self.closed:
            raise HandleError("the publisher is closed")
        on = self._stream() if stream is None else _core.stream_address(stream)
        if isinstance(data, Mapping):
            images = [
                (key, _as_image(key, each, self._layout_of(key), on)) for key, each in data.items()
            ]
            self._publish_images(images, stream, request)
            return
        source = foreign_array_of(data, on)
        layout = data.layout if isinstance(data, Image) else self._geometry.layout_name
        count = self._count_in(source, layout)
        if source.device not in (HOST, self._ordinal):
            raise ArgumentError(
                f"publish: {self.name!r} is on {name_of(self._ordinal)}, and the data on "
                f"{name_of(source.device)}; move it there first"
            )
        if stream is None:
            # The array's library synchronized only with its current stream, and another stream may
            # be writing the array.
            _core.synchronize(source.device, None)
        waits = stream is None or source.device == HOST or source.is_copy
        self._publish_from(source.address, source.nbytes, count, on, waits, request)
        if not waits:
            keep_until_done(source, source.device, stream)

    def _layout_of(self, key: str) -> Layout:
        return self._geometries.get(key, self._geometry).layout_name

    def _count_in(self, source: ForeignArray, layout: Layout) -> int:
        """Returns the frames or lines in an array, or raises if it does not fit the channel."""
        ours = self._geometry
        if ours.height:
            if (given := Geometry.of(source.shape, source.dtype, layout)) != ours:
                raise ArgumentError(
                    f"publish: the frames of {self.name!r} are {ours}, and the data is {given}"
                )
            return 1
        count = self._form.count_in(source.shape)
        if count is None or (source.dtype, layout) != (ours.dtype, ours.layout_name):
            raise ArgumentError(
                f"publish: each line of {self.name!r} is {ours.shape[1:]} {ours.dtype} "
                f"{ours.layout_name}, and the data is {source.shape} {source.dtype} {layout}"
            )
        return count

    def __repr__(self) -> str:
        ours = self._geometry
        form = f"{ours.channel_shape} {ours.dtype} {ours.layout_name} on {name_of(self._ordinal)}"
        return f"<cuvis_cuda.Publisher {self.name!r} {'closed' if self.closed else form}>"
