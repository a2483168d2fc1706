"""Keeps a pickled image alive until its receiver has opened it.

A pickle holds an export and a ticket number. The receiver opens the export, and acknowledges that
by writing the ticket to its cell of a table in the sender's shared memory. The sender then ends the
export. It looks only at cells that have changed, and at the earliest deadline, so its work does not
grow with the number of unopened pickles.
"""

import collections
import contextlib
import heapq
import itertools
import multiprocessing.util
import os
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from . import _core
from ._base import backend_number
from ._devices import HOST
from ._errors import ArgumentError, EndedError, Error, UnreachableError
from ._export import Export

_CELLS = 16384
_BYTES_COMPARED_AT_ONCE = 1024
_MIN_PAUSE = 0.001
_OPEN_TIMEOUT = 10.0
_WAIT_AT_EXIT = 3.0
_lifetime = 600.0


def set_pickle_lifetime(seconds: float) -> None:
    """Sets how long a new pickle that no one opens keeps its memory; 600 s by default."""
    global _lifetime
    if not seconds >= 0:
        raise ArgumentError(f"the lifetime is {seconds}; give 0 seconds or more")
    _lifetime = seconds


class PickledExport(NamedTuple):
    """What a pickle holds: the payloads of the memory and of the ack table, and a ticket."""

    payload: bytes
    table: bytes
    ticket: int


class _AckTable:
    """Shared memory in which receivers acknowledge. A ticket's cell is `ticket % _CELLS`."""

    def __init__(self) -> None:
        memory = _core.allocate(HOST, _CELLS * 8, backend_number("host"))
        memory._fill(0, 1, None)
        self.export = Export(memory)
        self.free_cells = collections.deque(range(_CELLS))
        self._bytes = memory._host_view()
        self._seen = bytes(self._bytes)

    def new_acks(self) -> Iterator[int]:
        """The tickets written since the last call, and perhaps some older ones."""
        before, self._seen = self._seen, bytes(self._bytes)
        if before == self._seen:
            return
        for start in range(0, len(before), _BYTES_COMPARED_AT_ONCE):
            part = self._seen[start : start + _BYTES_COMPARED_AT_ONCE]
            if not before.startswith(part, start):
                yield from memoryview(part).cast("Q")


class _Unopened(NamedTuple):
    """A pickle that has been neither acknowledged nor expired."""

    export: Export
    table: _AckTable


class _Outbox:
    """Owns the exports of this process's unopened pickles, and ends each when it is due."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._serials = itertools.count(1)
        self._tables: list[_AckTable] = []
        self._unopened: dict[int, _Unopened] = {}
        self._deadlines: list[tuple[float, int]] = []  # a heap; it may still list opened tickets
        self._last_sent = 0.0
        self._is_watched = False

    def send(self, memory: _core.Memory) -> PickledExport:
        export = Export(memory)
        with self._changed:
            self._watch_or_sweep()
            table = self._table_with_room()
            ticket = next(self._serials) * _CELLS + table.free_cells.popleft()
            now = time.monotonic()
            if not self._unopened or now - self._last_sent > _MIN_PAUSE:
                self._changed.notify_all()
            self._last_sent = now
            self._unopened[ticket] = _Unopened(export, table)
            heapq.heappush(self._deadlines, (now + _lifetime, ticket))
            return PickledExport(export.payload, table.export.payload, ticket)

    def wait_until_empty(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        with self._changed:
            while self._unopened and time.monotonic() < deadline:
                self._changed.wait(_MIN_PAUSE)
                self._sweep()

    def _table_with_room(self) -> _AckTable:
        for table in self._tables:
            if table.free_cells:
                return table
        self._tables.append(_AckTable())
        return self._tables[-1]

    def _watch_or_sweep(self) -> None:
        """Starts the sweeper thread. If no thread can be started, each send sweeps instead."""
        if self._is_watched:
            return
        try:
            threading.Thread(target=self._watch, name="cuvis-pickles", daemon=True).start()
            self._is_watched = True
        except RuntimeError:
            self._sweep()

    def _watch(self) -> None:
        with self._changed:
            while True:
                self._sweep()
                # Most pickles are opened at once, so the polling slows down as the last one ages.
                pause = min(_MIN_PAUSE + (time.monotonic() - self._last_sent) / 10, 0.5)
                self._changed.wait(pause if self._unopened else None)

    def _sweep(self) -> None:
        """Ends the exports of the pickles that have been opened or have expired."""
        for table in self._tables:
            for ticket in self._unopened.keys() & table.new_acks():
                self._end(ticket)
        now = time.monotonic()
        while self._deadlines and self._deadlines[0][0] <= now:
            self._end(heapq.heappop(self._deadlines)[1])
        if len(self._deadlines) > 2 * len(self._unopened):
            self._deadlines = [entry for entry in self._deadlines if entry[1] in self._unopened]
            heapq.heapify(self._deadlines)

    def _end(self, ticket: int) -> None:
        if entry := self._unopened.pop(ticket, None):
            entry.table.free_cells.append(ticket % _CELLS)


_outbox = _Outbox()


def send(memory: _core.Memory) -> PickledExport:
    return _outbox.send(memory)


def receive(pickled: PickledExport, *, protected: bool) -> _core.Memory:
    try:
        memory = _core.open(pickled.payload, protected, None, None, _OPEN_TIMEOUT)
    except (EndedError, UnreachableError) as error:
        raise type(error)(
            f"{error}; a pickle holds no pixels, and opens only while its sender runs: once within "
            "the pickle lifetime, or as long as the sender keeps the image"
        ) from None
    with contextlib.suppress(Error):  # a sender that has just exited needs no ack
        table = _core.open(pickled.table, False, None, None, _OPEN_TIMEOUT)
        table._host_view().cast("Q")[pickled.ticket % _CELLS] = pickled.ticket
    return memory


def _reset_after_fork() -> None:
    global _outbox
    _outbox = _Outbox()


def _wait_at_exit() -> None:
    if multiprocessing.parent_process() is not None:
        _outbox.wait_until_empty(_WAIT_AT_EXIT)


def _register_wait_at_exit(_: object = None) -> None:
    """Makes a worker whose last act is to send an image wait at exit until that is opened."""
    # This must run after a queue's feeder thread, which does the pickling, is joined at priority
    # -5.
    multiprocessing.util.Finalize(None, _wait_at_exit, exitpriority=-10)


os.register_at_fork(after_in_child=_reset_after_fork)
multiprocessing.util.register_after_fork(_register_wait_at_exit, _register_wait_at_exit)
_register_wait_at_exit()
