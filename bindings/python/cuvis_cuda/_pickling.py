"""Keeps a pickled image alive until its receiver has opened it.

A pickle holds an export and a ticket. The receiver opens the export, and then writes the ticket to
a board in the sender's shared memory, which tells the sender that it may end the export.
"""

import contextlib
import itertools
import multiprocessing.util
import os
import threading
import time
from typing import NamedTuple

from . import _core
from ._devices import HOST
from ._errors import ArgumentError, EndedError, Error, UnreachableError
from ._export import Export

_CELLS = 16384
_ANSWER_TIMEOUT = 10.0
_PATIENCE_AT_EXIT = 3.0
_lifetime = 600.0


def set_pickle_lifetime(seconds: float) -> None:
    """Sets how long a new pickle that no one opens keeps its memory; 600 s by default."""
    global _lifetime
    if not seconds >= 0:
        raise ArgumentError(f"the lifetime is {seconds}; give 0 seconds or more")
    _lifetime = seconds


class Parcel(NamedTuple):
    payload: bytes
    board: bytes
    ticket: int


def _cells_of(board: _core.Memory) -> memoryview:
    return board._host_view().cast("Q")


class _Outbox:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets = itertools.count(1)
        self._unopened: dict[int, tuple[Export, float]] = {}
        self._board: Export | None = None
        self._last_sent = 0.0

    def send(self, memory: _core.Memory) -> Parcel:
        export = Export(memory)
        with self._changed:
            self._board = self._board or self._start()
            parcel = Parcel(export.payload, self._board.payload, next(self._tickets))
            self._last_sent = time.monotonic()
            self._unopened[parcel.ticket] = export, self._last_sent + _lifetime
            self._changed.notify_all()
        return parcel

    def wait_until_empty(self, timeout: float) -> None:
        with self._changed:
            self._last_sent = time.monotonic()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._unopened, timeout)

    def _start(self) -> Export:
        board = _core.allocate(HOST, _CELLS * 8, 0)
        board._fill(0, 1, None)
        export = Export(board)
        threading.Thread(
            target=self._watch, args=[_cells_of(board)], name="cuvis-pickles", daemon=True
        ).start()
        return export

    def _watch(self, cells: memoryview) -> None:
        with self._changed:
            while True:
                now = time.monotonic()
                self._unopened = {
                    ticket: entry
                    for ticket, entry in self._unopened.items()
                    if cells[ticket % _CELLS] != ticket and now < entry[1]
                }
                self._changed.notify_all()
                # Most pickles are opened at once; the older they get, the less often to look.
                pause = min(0.001 + (now - self._last_sent) / 10, 0.5)
                self._changed.wait(pause if self._unopened else None)


_outbox = _Outbox()


def send(memory: _core.Memory) -> Parcel:
    return _outbox.send(memory)


def receive(parcel: Parcel, *, protected: bool) -> _core.Memory:
    try:
        memory = _core.open(parcel.payload, protected, None, None, _ANSWER_TIMEOUT)
    except (EndedError, UnreachableError) as error:
        raise type(error)(
            f"{error}; a pickle holds no pixels, and opens only while its sender runs: once within "
            "the pickle lifetime, or as long as the sender keeps the image"
        ) from None
    with contextlib.suppress(Error):  # a sender that has just left needs no receipt
        board = _core.open(parcel.board, False, None, None, _ANSWER_TIMEOUT)
        _cells_of(board)[parcel.ticket % _CELLS] = parcel.ticket
    return memory


def _start_afresh() -> None:
    global _outbox
    _outbox = _Outbox()


def _wait_at_exit() -> None:
    if multiprocessing.parent_process() is not None:
        _outbox.wait_until_empty(_PATIENCE_AT_EXIT)


def _outlast_queues(_: object = None) -> None:
    """Has a worker whose last act is to send an image wait for it to be opened."""
    # A queue's thread, which does the pickling, is joined at priority -5.
    multiprocessing.util.Finalize(None, _wait_at_exit, exitpriority=-10)


os.register_at_fork(after_in_child=_start_afresh)
multiprocessing.util.register_after_fork(_outlast_queues, _outlast_queues)
_outlast_queues()
