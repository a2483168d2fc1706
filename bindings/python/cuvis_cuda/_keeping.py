"""Keeps another library's array alive while work that was only enqueued still uses it.

A framework reuses a dropped array's memory at once, in the order of the one stream that it knows.
"""

import functools

from . import _core
from ._devices import HOST, Stream, StreamLike
from ._errors import ArgumentError


@functools.cache
def _pinned_byte(device: int) -> _core.Memory:
    return _core.allocate_pinned(device, 1)


def keep_until_done(owner: object, device: int, stream: "StreamLike | None") -> None:
    """Holds `owner` until the work that is now on `stream` has ended. None means it has."""
    if stream is None or device == HOST:
        return
    # The library keeps the owner of wrapped memory until the fence of its free has passed. Pinned
    # memory is fenced as a GPU's is, and wrapping it makes no call that could wait for the GPU.
    holder = _core.wrap(HOST, _pinned_byte(device).address, 1, owner)
    try:
        holder._close(stream)
    except ArgumentError:
        # The stream is capturing a graph, whose owner keeps its inputs for as long as it replays.
        with Stream(device) as idle:
            holder._close(idle)
