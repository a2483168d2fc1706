"""A reading end of a channel."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from typing import Literal, get_args

from . import _core
from ._base import Closing, choice, unsigned
from ._devices import Device, ordinal_of
from ._errors import ClosedError, LimitError, PublisherDiedError, TimedOutError
from ._image import Image

Policy = Literal["latest", "every"]

# Of cuvis_cuda_subscriber_state_t.
_WAITING, _FAILED = 0, 4


class Frame(Image):
    """A complete image from a channel, which outlives both its ends.

    All subscribers share its memory, so it is read-only: work in place on a `copy()`. A write
    through a tensor faults on a GPU, and on the host changes only that tensor.
    """

    @property
    def sequence(self) -> int:
        """Counts the publisher's frames from 1."""
        return self._frame_info()[0]

    @property
    def missed(self) -> int:
        """Frames since this subscriber's last that it did not get."""
        return self._frame_info()[1]

    @property
    def timestamp_ns(self) -> int:
        """As the publisher gave it; by default `published_ns`."""
        return self._frame_info()[2]

    @property
    def published_ns(self) -> int:
        """`time.monotonic_ns()` when it was published."""
        return self._frame_info()[3]

    @property
    def user_data(self) -> bytes:
        """What the publisher sent with it."""
        return self._frame_info()[4]

    def _summary(self) -> str:
        return f"{self.sequence}: {super()._summary()}"


class Subscriber(_core.Subscriber, Closing):
    """Receives a channel's frames; `for` and `async for` end when the publisher closes.

    If the publisher is killed or crashes, they raise `PublisherDiedError` after its last frame.

    With the `policy` "latest" it gets the newest frame and holds no one back; with "every" it gets
    all, and the publisher waits for it. It may hold `quota` frames at once, counting those that
    tensors keep alive. With `spin` a receive keeps a core busy instead of sleeping.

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
    ) -> None:
        self.name = name
        self.policy = policy
        self._wakers: set[Callable[[], object]] = set()
        number = choice("policy", policy, get_args(Policy))
        quota = unsigned("quota", quota, 32)
        ordinal = None if device is None else ordinal_of(device)
        super().__init__(
            name, number, quota, read_only, writable, spin, ordinal, timeout, wait, Frame
        )

    def close(self) -> None:
        """Leaves the channel, and ends the waits of other threads and tasks. Frames stay valid."""
        self._close()
        for wake in list(self._wakers):
            wake()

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
