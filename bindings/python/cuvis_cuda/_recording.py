"""Recording a channel into a folder, and playing files through a channel."""

import contextlib
import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from ._base import Backend, Closing, backend_number, log, unsigned
from ._containers import container_format
from ._conversion import Conversion
from ._convert_file import convert_file
from ._devices import Device, ordinal_of
from ._errors import ArgumentError, Error, HandleError, NotFoundError
from ._file_info import FileInfo, file_info_of
from ._file_options import PathLike
from ._geometry import Geometry
from ._making import empty
from ._publisher import ChannelInfo, _as_info
from ._selection import span_of


class RecorderInfo(NamedTuple):
    """What a recorder has written: counts of frames or lines, and its first and last header."""

    recorded: int
    missed: int
    restarts: int
    nbytes: int
    first: Path | None
    last: Path | None


class PlayerInfo(NamedTuple):
    """The frames or lines that a player has published, those of one pass, and the seconds taken."""

    published: int
    length: int
    duration: float


def _positive(what: str, number: int | None, bits: int = 64) -> int:
    """Returns 0 for None, which the library takes for its default."""
    if number == 0:
        raise ArgumentError(f"{what} is 0; give 1 or more, or None")
    return unsigned(what, number or 0, bits)


def _stop_unclosed(worker: "_core._Worker") -> None:
    try:
        worker.stop()
    except HandleError:
        pass  # a forked child has none of its parent's threads
    except Error as error:
        log.warning("a recorder or player that was never closed has failed: %s", error)


class _Background(Closing):
    """Work on a thread of the library, which stops when this object is collected or Python ends."""

    def __init__(self, name: str, worker: "_core._Worker") -> None:
        self.name = name
        self._worker = worker
        self._finalizer = weakref.finalize(self, _stop_unclosed, worker)

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the end, and returns False if `timeout` passes first. A failure is raised."""
        try:
            return self._worker.wait(timeout)
        except Error:
            if timeout is None or timeout >= 0:  # else the timeout itself was refused
                self._finalizer.detach()
            raise

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """Of the frames, with a height of None for lines. None until a recorder has got one."""
        try:
            return Geometry(*self._worker.description().geometry).channel_shape
        except NotFoundError:
            return None

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or `wait` has raised its failure."""
        return not self._finalizer.alive

    def close(self) -> None:
        """Stops it, and raises a failure that `wait` has not raised. `info` stays readable."""
        if self._finalizer.detach():
            self._worker.stop()

    def __repr__(self) -> str:
        state = " closed" if self.closed else ""
        return f"<cuvis_cuda.{type(self).__name__} {self.name!r}{state}>"


class Recorder(_Background):
    """Records every frame or line of a channel into a folder, in the background.

    Each frame becomes an ENVI file. A line channel becomes the one growing scan `scan.hdr`, with
    its lines' timestamps and gaps in `scan.csv`. It ends with the channel, after `count` frames or
    lines, or when it is closed; closing first writes all that has been published.

    A folder that holds a recording is refused, unless `append` is set. With `follow` it goes on
    with the publisher's successor. It fails if nothing comes for `timeout` seconds.
    """

    def __init__(
        self,
        name: str,
        folder: PathLike,
        *,
        append: bool = False,
        follow: bool = False,
        count: int | None = None,
        timeout: float | None = None,
    ) -> None:
        path = os.fsencode(folder)
        self._folder = Path(os.fsdecode(path)).absolute()
        self._recorder = _core.start_recorder(
            name, path, bool(append), bool(follow), _positive("count", count), timeout
        )
        super().__init__(name, self._recorder)

    @property
    def info(self) -> RecorderInfo:
        """What is whole in the folder now."""
        recorded, missed, restarts, nbytes, *names = self._recorder.info()
        first, last = (self._folder / name if name else None for name in names)
        return RecorderInfo(recorded, missed, restarts, nbytes, first, last)


def _plan_for_lines(source: FileInfo, device: Device, options: dict[str, Any]) -> Conversion:
    line = empty(
        (1, *source.shape[1:]),
        source.dtype,
        "host",
        layout=source.layout,
        wavelengths=source.wavelengths,
        metadata=source.metadata,
        comments=source.comments,
    )
    return Conversion(line, device, **options)


class Player(_Background):
    """Plays a recording's folder, or files, through a new channel in the background.

    A recording has its recorded pace, layout, timestamps, user data, keys and gaps. Other files
    play at 10 frames a second, or with `as_lines` on a line channel at 500 lines a second. `rate`
    sets another pace, and `math.inf` leaves out the pauses.

    It starts once `subscribers` are attached, and closes the channel after the last file; with
    `loop` or `count` it goes round the files. It fails if subscribers keep it waiting for `timeout`
    seconds. Up to `cache_bytes` of frames stay on the device between the rounds.

    `live`, `slots` and `backend` are those of a `Publisher`. All further options are those of a
    `Conversion`, such as `white` and `dtype`, which the cubes or lines then pass through.
    """

    def __init__(
        self,
        name: str,
        paths: PathLike | Iterable[PathLike],
        device: Device = None,
        *,
        as_lines: bool = False,
        rate: float | None = None,
        loop: bool = False,
        count: int | None = None,
        subscribers: int = 0,
        timeout: float | None = None,
        cache_bytes: int | None = None,
        live: bool = False,
        slots: int | None = None,
        backend: Backend = "auto",
        **options: Any,
    ) -> None:
        listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
        self._copies: tempfile.TemporaryDirectory[str] | None = None
        names = [self._readable(path, number) for number, path in enumerate(listed)]
        if rate == 0:
            raise ArgumentError("rate is 0; give at least 0.001 a second, or None")
        device = ordinal_of(device, backend)
        first_line = lines = 0
        conversion = None
        if options:
            fields, is_lines = _core.player_source(names, bool(as_lines))
            source = file_info_of(fields)
            if is_lines:
                first_line, lines = span_of("lines", options.pop("lines", None), source.height)
                conversion = _plan_for_lines(source, device, options) if options else None
            else:
                options = {"layout": source.layout, **options}
                conversion = Conversion(source.header_path, device, **options)
        self._player = _core.start_player(
            name=name,
            device=device,
            paths=names,
            loop=bool(loop),
            as_lines=bool(as_lines),
            rate=rate or 0,
            count=_positive("count", count),
            subscribers=unsigned("subscribers", subscribers, 32),
            timeout=timeout,
            cache_bytes=0 if cache_bytes is None else unsigned("cache_bytes", cache_bytes) or 1,
            first_line=first_line,
            lines=lines,
            slots=_positive("slots", slots, 32),
            backend=backend_number(backend),
            live=bool(live),
            conversion=None if conversion is None else conversion._plan,
        )
        super().__init__(name, self._player)

    def _readable(self, path: PathLike, number: int) -> bytes:
        """A .npz, .mat or HDF5 file is played from a temporary copy that the library can read."""
        if container_format(path) is None:
            return os.fsencode(path)
        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="cuvis_cuda-")
        copy = os.path.join(self._copies.name, f"{number}.hdr")
        convert_file(path, copy, "host")
        return os.fsencode(copy)

    def close(self) -> None:
        """Stops it, and raises a failure that `wait` has not raised. `info` stays readable."""
        with self._copies or contextlib.nullcontext():
            super().close()

    @property
    def info(self) -> PlayerInfo:
        """What has been published so far."""
        return PlayerInfo(*self._player.info())

    @property
    def channel(self) -> ChannelInfo:
        """The channel as it is now, or as it was just before it closed."""
        return _as_info(self._player.channel_info())
