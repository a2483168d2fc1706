"""Keeps another library's array alive while enqueued GPU work still uses it.

A framework reuses a dropped array's memory at once, since it knows only of the work on its own
stream.
"""

import functools

from . import _core
from ._devices import HOST, Stream, StreamLike
from ._errors import ArgumentError


@functools.cache
def pinned_byte(device: int) -> _core.Memory:
    return _core.allocate_pinned(device, 1)


def keep_until_done(owner: object, device: int, stream: "StreamLike | None") -> None:
    """Holds `owner` until the work now on `stream` has finished. Does nothing for None."""
    if stream is None or device == HOST:
        return
    # The library keeps the owner of wrapped memory until the GPU work before its free has finished.
    # So this wraps a dummy byte, and frees it on the stream. The byte is pinned host memory, which
    # is fenced as GPU memory is, but can be wrapped without a call that could wait for the GPU.
    holder = _core.wrap(HOST, pinned_byte(device).address, 1, owner)
    try:
        holder._close(stream)
    except ArgumentError:
        # The stream is capturing a graph. Whoever replays the graph must keep its inputs alive, so
        # the holder is freed on another stream.
        with Stream(device) as idle:
            holder._close(idle)
