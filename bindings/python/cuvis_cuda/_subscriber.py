"""A reading end of a channel."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

from . import _core
from ._base import Closing, choice, unsigned
from ._devices import Device, Stream, StreamLike, ordinal_of
from ._errors import (
    ArgumentError,
    ClosedError,
    Error,
    LimitError,
    PublisherDiedError,
    TimedOutError,
)
from ._frames import Frame
from ._image import Image

Policy = Literal["latest", "every"]

# Of cuvis_cuda_subscriber_state_t.
_WAITING, _FAILED = 0, 4


class SubscriberCounters(NamedTuple):
    """What became of the frames or lines that were published for a subscriber. Each counts once.

    `skipped` counts the lines between windows, where the step is longer than the window.
    `restarts` counts the times that the subscriber went on with a successor.
    """

    received: int
    skipped: int
    missed: int
    restarts: int


def _lines(what: str, count: int | None) -> int:
    """Returns 0 for None, which the library takes for the default."""
    if count is not None and count < 1:
        raise ArgumentError(f"{what} is {count}; give 1 line or more")
    return unsigned(what, count or 0, 32)


class Subscriber(_core.Subscriber, Closing):
    """Receives a channel's frames; `for` and `async for` end when the publisher closes.

    If the publisher is killed or crashes, they raise `PublisherDiedError` after its last frame.
    With `follow` they go on with the next publisher of that name instead, however this one ended.

    With the `policy` "latest" it gets the newest frame and holds no one back; with "every" it gets
    all, and the publisher waits for it unless it is live. It may hold `quota` frames at once,
    counting those that tensors keep alive. With `spin` a receive keeps a core busy.

    From a line channel each frame is a `window` of lines, 1 by default, which starts `step` lines
    after the last, by default a whole window. With `partial`, the lines that are left over before a
    gap or the publisher's end come as a shorter window.

    With a `stream`, a dropped frame waits only for the work on that stream, and on the stream that
    was current when a tensor was made of it. Otherwise it waits for all of this process's GPU work.

    Frames are read-only, which `read_only` only confirms. With `writable` they are not, and every
    other subscriber sees a write.

    It may start before the publisher. If none has come `wait` seconds later, receiving raises
    `TimedOutError`. `timeout` is how long a publisher that is already there may take to answer.
    """

    def __init__(
        self,
        name: str,
        policy: Policy = "latest",
        *,
        quota: int = 2,
        spin: bool = False,
        read_only: bool = False,
        writable: bool = False,
        device: Device = None,
        timeout: float | None = 10,
        wait: float | None = None,
        window: int | None = None,
        step: int | None = None,
        partial: bool = False,
        follow: bool = False,
        stream: "StreamLike | None" = None,
    ) -> None:
        self.name = name
        self.policy = policy
        self._wakers: set[Callable[[], object]] = set()
        self._last_counters = SubscriberCounters(0, 0, 0, 0)
        super().__init__(
            name=name,
            policy=choice("policy", policy, get_args(Policy)),
            quota=unsigned("quota", quota, 32),
            read_only=read_only,
            writable=writable,
            spin=spin,
            device=None if device is None else ordinal_of(device),
            timeout=timeout,
            wait=wait,
            window=_lines("window", window),
            step=_lines("step", step),
            partial=bool(partial),
            follow=bool(follow),
            stream=stream,
            # A second reference keeps the stream even if the first is closed.
            stream_owner=stream._stream.share() if isinstance(stream, Stream) else stream,
            frame_type=Frame,
        )

    @property
    def counters(self) -> SubscriberCounters:
        """What became of the frames or lines so far, over all publishers. It outlasts `close`."""
        return self._last_counters if self.closed else SubscriberCounters(*self._counters())

    def close(self) -> None:
        """Leaves the channel, and ends the waits of other threads and tasks. Frames stay valid."""
        with contextlib.suppress(Error):  # in a forked child; `_close` reports that
            self._last_counters = self.counters
        self._close()
        for wake in list(self._wakers):
            wake()

    def mean(self, count: int, timeout: float | None = None) -> Image:
        """The mean of the next `count` frames, as a reference for a `Conversion`.

        Of a line channel it is one line: the mean of all lines of `count` windows. Frames that are
        queued already count too, so use a new subscriber. `timeout` holds for each frame.
        """
        return Image(self._receive_mean(unsigned("count", count), timeout))

    def __iter__(self) -> "Subscriber":
        return self

    def __aiter__(self) -> "Subscriber":
        return self

    async def __anext__(self) -> Frame:
        # At the top, this would double the package's import time. A caller has it loaded already.
        import asyncio

        await asyncio.sleep(0)  # frames that are always ready must not starve other tasks
        start = time.monotonic()
        while not self.closed:
            # Read first: a failure that comes during the receive is not the error that it raises.
            has_failed = self._state() == _FAILED
            try:
                return self.receive(0)
            except PublisherDiedError:
                raise
            except ClosedError:
                break
            except LimitError:
                if time.monotonic() - start > _core.QUOTA_RETRY_SECONDS:
                    raise
                await asyncio.sleep(0.001)
                continue
            except TimedOutError:
                if has_failed:
                    raise
            loop, ready = asyncio.get_running_loop(), asyncio.Event()
            with contextlib.ExitStack() as undo:
                # An event loop allows one reader for each file descriptor, and fails if that is
                # closed under it. So each task watches its own duplicate.
                descriptor = os.dup(self.fileno())
                undo.callback(os.close, descriptor)
                loop.add_reader(descriptor, ready.set)
                undo.callback(loop.remove_reader, descriptor)
                wake = functools.partial(loop.call_soon_threadsafe, ready.set)
                self._wakers.add(wake)
                undo.callback(self._wakers.remove, wake)
                if not self.closed:
                    if self._state() == _WAITING:
                        # Wake up now and then: the library's warning that there is no publisher is
                        # only logged while Python code runs.
                        undo.callback(loop.call_later(1, ready.set).cancel)
                    await ready.wait()
        raise StopAsyncIteration

    def __repr__(self) -> str:
        return f"<cuvis_cuda.Subscriber {self.name!r} {'closed' if self.closed else self.policy}>"
