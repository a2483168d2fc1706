"""The threads that fill a Loader's batches ahead of the training loop.

They use streams of their own. No call here waits for the default stream or fences the whole
context, since either would make the loader and the model take turns.
"""

import collections
import contextlib
import dataclasses
import os
import threading
import traceback
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base import each_message_once
from ._batch import Batch, BatchArray
from ._buffer import Buffer
from ._devices import HOST
from ._errors import ArgumentError, HandleError
from ._keeping import pinned_byte
from ._loader_cubes import Cube, CubeReader, Rectangle, aligned
from ._loader_labels import Labels
from ._loader_plans import Plans
from ._loader_sampling import Samples
from ._making import allocate

# A thread reads and uploads about this much at once. A larger sample is read by all cores.
TASK_BYTES = 8 << 20
_MAX_TASK_SAMPLES = 64
_THREADS, _THREADS_FOR_LARGE_SAMPLES, _EAGER_THREADS = 8, 2, 2
# A GPU has 8 queues by default, and a stream that shares the model's would wait for the model.
_STREAMS = 3
_DEFAULT_MEMORY = 1 << 30
_MIN_BATCHES, _DEFAULT_BATCHES = 2, (4, 8)

_Part = tuple[_core.Block, int, int]  # an offset and a size in bytes


class Dataset(NamedTuple):
    """What the threads read, and where they put it."""

    scenes: Sequence[Cube]
    reader: CubeReader
    plans: Plans
    labels: Labels | None
    device: int
    batch_size: int


class Budget:
    """Divides a bound on memory between the threads' own buffers and the batches."""

    def __init__(self, dataset: Dataset, memory: int | None, threads: int | None) -> None:
        plans, raw = dataset.plans, aligned(dataset.plans.max_raw_bytes)
        self.task_samples = min(max(TASK_BYTES // raw, 1), dataset.batch_size, _MAX_TASK_SAMPLES)
        self.raw_bytes = self.task_samples * raw
        # A thread has one file open at a time.
        decoded = max(scene.decoded_bytes for scene in dataset.scenes)
        decoded = max(decoded, dataset.labels.decoded_bytes if dataset.labels else 0)
        for_thread = self.raw_bytes * (1 if dataset.device == HOST else 2) + decoded
        label_bytes = dataset.labels.sample_bytes if dataset.labels else 0
        for_batch = dataset.batch_size * (plans.sample_bytes + label_bytes)
        useful = _THREADS_FOR_LARGE_SAMPLES if raw > TASK_BYTES else _THREADS
        useful = int(np.clip(_DEFAULT_MEMORY // max(decoded, 1), 1, useful))
        self.threads = threads or min(useful, len(os.sched_getaffinity(0)))
        if memory is None:
            self.batches = int(np.clip(_DEFAULT_MEMORY // for_batch, *_DEFAULT_BATCHES))
            return
        if memory < (least := _MIN_BATCHES * for_batch + for_thread):
            raise ArgumentError(
                f"memory is {memory:,} bytes, and two batches and a thread need {least:,}"
            )
        for_threads = min(memory // 2, memory - _MIN_BATCHES * for_batch)
        self.threads = max(min(self.threads, for_threads // for_thread), 1)
        self.batches = (memory - self.threads * for_thread) // for_batch


@dataclasses.dataclass
class _Filling:
    """A batch from when it has its memory until the caller gets it."""

    samples: Samples
    tasks_left: int
    data: _core.Block | None = None
    labels: _core.Block | None = None


class _Worker:
    """One thread's buffers, and its work on some samples of a batch."""

    def __init__(self, dataset: Dataset, budget: Budget, stream: _core.Stream) -> None:
        self._dataset, self._budget, self._stream = dataset, budget, stream
        self._host: Buffer | None = None
        self._raw: _core.Block | None = None

    def fill(self, batch: _Filling, first: int | None) -> None:
        """Fills the samples from `first` on, or for None the labels of the whole batch."""
        scenes, reader, plans, labels, _, _ = self._dataset
        chosen = slice(None) if first is None else slice(first, first + self._budget.task_samples)
        indices, origins = (each[chosen].tolist() for each in batch.samples)
        samples = [(index, y, x) for index, (y, x) in zip(indices, origins, strict=True)]
        if first is None:
            assert labels is not None and batch.labels is not None
            self._upload(labels.read(reader, samples), batch.labels, 0)
            _core.run_conversions([], self._stream, None, [], None)  # waits for the upload
            return
        height, width, size = plans.sample.height, plans.sample.width, plans.sample_bytes
        parts = [(scenes[index], Rectangle(y, x, height, width)) for index, y, x in samples]
        assert batch.data is not None
        targets = [(batch.data, (first + number) * size, size) for number in range(len(parts))]
        self._convert(indices, parts, targets)

    def _convert(
        self, indices: list[int], parts: list[tuple[Cube, Rectangle]], targets: list[_Part]
    ) -> None:
        _, reader, plans, _, device, _ = self._dataset
        planned = [plans.run_of(index, part[1]) for index, part in zip(indices, parts, strict=True)]
        if self._budget.raw_bytes > TASK_BYTES and planned[0] is not None:
            (scene, patch), (target,) = parts[0], targets
            if (loaded := reader.load(scene, patch, device)) is not None:
                source = _core.Block(loaded, self._stream), 0, scene.bytes_of(patch)
                _core.run_conversions([(*planned[0], source, target)], self._stream, None, [], None)
                return
        host, raw = self._buffers()
        offsets, windows = reader.begin_reading(parts, host)
        if not all(planned):
            _core.read_windows(host, windows)
            windows = []
        runs = []
        for number, ((scene, patch), run) in enumerate(zip(parts, planned, strict=True)):
            if run is not None:
                runs.append((*run, (raw, offsets[number], scene.bytes_of(patch)), targets[number]))
                continue
            sample = plans.convert_on_host(indices[number], patch, host.numpy()[offsets[number] :])
            self._upload(sample.numpy(), *targets[number][:2])
        uploaded = (raw, 0, offsets[-1]) if runs and device != HOST else None
        _core.run_conversions(runs, self._stream, host, windows, uploaded)

    def _buffers(self) -> tuple[Buffer, _core.Block]:
        """The room for raw patches on the host and on the device. The host device has it once."""
        if self._host is None or self._raw is None:
            size, device = self._budget.raw_bytes, self._dataset.device
            self._host = allocate(size, HOST)
            memory = self._host.slice(0, size) if device == HOST else allocate(size, device)
            self._raw = _core.Block(memory, self._stream)
        return self._host, self._raw

    def _upload(self, array: NDArray[Any], target: _core.Block, offset: int) -> None:
        """The array is pageable, so it has been read when this returns."""
        target.upload(array.ctypes.data, array.nbytes, offset, self._stream)


class ReadAhead:
    """Fills the given batches in their order, as far as the budget has room."""

    def __init__(self, dataset: Dataset, budget: Budget, batches: Iterator[Samples]) -> None:
        self._dataset, self._budget = dataset, budget
        streams = [
            _core.create_stream(dataset.device) for _ in range(min(budget.threads, _STREAMS))
        ]
        # A pool keeps one block above its capacity.
        pool = budget.batches - 1, streams[0], pinned_byte(dataset.device).address
        self._data = _core.BlockPool(dataset.batch_size * dataset.plans.sample_bytes, *pool)
        self._labels = None
        if dataset.labels is not None:
            self._labels = _core.BlockPool(dataset.batch_size * dataset.labels.sample_bytes, *pool)
        self._batches = batches
        self._tasks: collections.deque[tuple[_Filling, int | None]] = collections.deque()
        self._claiming = threading.Lock()
        self._changed = threading.Condition()
        self._queue: collections.deque[_Filling] = collections.deque()
        # The batch that failed, or None if it never got its memory, and the error.
        self._failures: list[tuple[_Filling | None, BaseException]] = []
        self._is_closed = False
        self._taken = 0
        self._closing = contextlib.ExitStack()
        self._threads = [
            threading.Thread(
                target=self._work,
                args=[streams[n % len(streams)], n >= _EAGER_THREADS],
                name="cuvis-load",
                daemon=True,
            )
            for n in range(budget.threads)
        ]

    def start(self) -> None:
        # Files are opened again and again, and their headers' warnings with them.
        self._closing.enter_context(each_message_once())
        for thread in self._threads:
            thread.start()

    def take(self) -> Batch:
        """Waits for the next batch, or raises what kept it from being filled."""
        with self._changed:
            while not self._is_next_ready():
                if self._is_closed:
                    raise HandleError("the loader is closed")
                for failed, error in self._failures:
                    if failed is (self._queue[0] if self._queue else None):
                        raise error
                self._changed.wait()
            batch = self._queue.popleft()
            self._taken += 1
            self._changed.notify_all()
        _, _, plans, labels, device, _ = self._dataset
        count, label_array = len(batch.samples.indices), None
        assert batch.data is not None
        loan = self._data.lend(batch.data)
        data = BatchArray(loan, (count, *plans.sample.shape), plans.sample.dtype, device)
        if labels is not None and self._labels is not None and batch.labels is not None:
            loan = self._labels.lend(batch.labels)
            label_array = BatchArray(loan, (count, *labels.shape), labels.dtype, device)
        batch.data = batch.labels = None  # a thread may still refer to the batch
        return Batch(data, label_array, batch.samples.indices.copy(), batch.samples.origins.copy())

    def close(self) -> None:
        """Ends the threads, and frees all memory but that of the batches which the caller has."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for pool in filter(None, (self._data, self._labels)):
            pool.close()
        # The garbage collector may call this on one of the threads, while that holds a lock.
        if threading.current_thread() not in self._threads:
            for thread in filter(threading.Thread.is_alive, self._threads):
                thread.join()
            for batch in self._queue:
                batch.data = batch.labels = None  # an error's traceback may refer to the batch
            self._queue.clear()
            self._failures.clear()
        self._closing.close()

    def _is_next_ready(self) -> bool:
        return bool(self._queue) and self._queue[0].tasks_left == 0

    def _hold_back(self) -> None:
        """Waits while the epoch's first batches come in time without this thread.

        The training loop has no work queued on the GPU yet. If all threads filled the whole bound
        now, the loop would wait for the GIL at each of its calls, and the GPU for the loop.
        """
        with self._changed:
            while self._taken < self._budget.batches and self._is_next_ready():
                if self._is_closed:
                    return
                self._changed.wait()

    def _work(self, stream: _core.Stream, holds_back: bool) -> None:
        worker, batch = _Worker(self._dataset, self._budget, stream), None
        try:
            while task := self._claim():
                batch = task[0]
                worker.fill(*task)
                with self._changed:
                    batch.tasks_left -= 1
                    if batch.tasks_left == 0:
                        self._changed.notify_all()
                batch = None
                if holds_back:
                    self._hold_back()
        except BaseException as error:
            # The traceback's variables would keep this thread's buffers as long as the error lives.
            traceback.clear_frames(error.__traceback__)
            del worker
            with self._changed:
                self._failures.append((batch, error))
                self._changed.notify_all()

    def _claim(self) -> tuple[_Filling, int | None] | None:
        """Batches get their memory in order, so a later one never takes the room of the next."""
        with self._claiming:
            if self._is_closed or self._failures:
                return None
            if not self._tasks and (samples := next(self._batches, None)) is not None:
                self._begin(samples)
            return self._tasks.popleft() if self._tasks else None

    def _begin(self, samples: Samples) -> None:
        firsts: list[int | None] = [] if self._labels is None else [None]
        firsts += range(0, len(samples.indices), self._budget.task_samples)
        try:
            batch = _Filling(samples, len(firsts), _acquire(self._data))
            batch.labels = None if self._labels is None else _acquire(self._labels)
        except BaseException:
            self._batches = iter(())  # or another thread would go on with the batch after this one
            raise
        with self._changed:
            self._queue.append(batch)
        self._tasks.extend((batch, first) for first in firsts)


def _acquire(pool: _core.BlockPool) -> _core.Block:
    if (block := pool.acquire()) is None:
        raise HandleError("the loader cannot reuse a batch's memory, since its fence failed")
    return block
