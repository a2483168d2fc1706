"""Batches of cubes or patches for a training run."""

import inspect
import itertools
import operator
import os
import sys
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._base import Closing, each_message_once, log, unsigned
from ._batch import Batch
from ._conversion import Conversion
from ._devices import Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError, HandleError
from ._file_options import Axes, PathLike
from ._keeping import pinned_byte
from ._loader_cubes import Cube, CubeReader, Rectangle
from ._loader_labels import Labels
from ._loader_plans import Plans
from ._loader_sampling import Sampler, Samples, batch_sizes
from ._loader_threads import Budget, Dataset, ReadAhead
from ._operands import path_of
from ._selection import span_of

_CONVERSION_OPTIONS = inspect.signature(Conversion).parameters.keys() - {"like", "backend"}


def _positive(what: str, number: int) -> int:
    if operator.index(number) < 1:
        raise ArgumentError(f"{what} is {number}; give 1 or more")
    return unsigned(what, number, 63)


def _pair(what: str, given: int | Sequence[int]) -> tuple[int, int]:
    sides = list(given) if isinstance(given, Iterable) else [given, given]
    if len(sides) != 2:
        raise ArgumentError(f"{what} is {given!r}; give (lines, columns), or one number for both")
    return _positive(what, sides[0]), _positive(what, sides[1])


def _region_of(scene: Cube, lines: slice | None, columns: slice | None) -> Rectangle:
    try:
        line, height = span_of("lines", lines, scene.whole.height)
        column, width = span_of("columns", columns, scene.whole.width)
    except ArgumentError as error:
        raise ArgumentError(f"{scene.name}: {error}") from None
    return Rectangle(line, column, height or scene.whole.height, width or scene.whole.width)


def _sample_size(
    scenes: Sequence[Cube], regions: Sequence[Rectangle], patch: int | Sequence[int] | None
) -> tuple[int, int]:
    height, width = regions[0][2:] if patch is None else _pair("patch", patch)
    for scene, region in zip(scenes, regions, strict=True):
        own = f"{scene.name} gives {region.height} x {region.width} pixels"
        if patch is None and region[2:] != (height, width):
            raise ArgumentError(
                f"{own}, and the first file, {scenes[0].name}, gives {height} x {width}; whole "
                "cubes must have one size, so give a patch, or lines= and columns="
            )
        if region.height < height or region.width < width:
            raise ArgumentError(f"{own}, which do not hold a patch of {height} x {width}")
    return height, width


def _checksum_of(scenes: Sequence[Cube], regions: Sequence[Rectangle]) -> int:
    """Covers each path below the folder that all share, so that a data set may be moved whole."""
    paths = [os.path.abspath(scene.name) for scene in scenes]
    folder = os.path.commonpath([os.path.dirname(path) for path in paths])
    names = (os.path.relpath(path, folder) for path in paths)
    files = [(name, *region) for name, region in zip(names, regions, strict=True)]
    return zlib.crc32(ascii(files).encode())


def _default_device() -> int:
    """Each rank of a PyTorch job makes its own GPU the current one."""
    torch = sys.modules.get("torch")
    uses_gpu = torch is not None and torch.cuda.is_initialized()
    return ordinal_of(torch.cuda.current_device() if torch and uses_gpu else None)


class Loader(Closing):
    """Gives batches of cubes or patches from files, converted and on a device. Iterate over it.

    `paths` are any files that `load` reads, with its `key` and `axes`. Their headers are checked
    now. Further `options` are those of a `Conversion`; `lines` and `columns` limit where samples
    are taken. A reference, `white_reflectance` or `exposure_ratio` may be a list with an entry for
    each file. A list of plain numbers is one value for each band, as in a `Conversion`.

    Without a `patch` of (lines, columns), a sample is a whole cube. Patches lie on a grid at every
    `stride`, by default the patch; lines and columns past the last whole patch are not used. With
    `patches_per_file`, that many lie at random places instead, which are new in each epoch.

    `labels` has the path of a mask or a number for each file. They become int64, or float32 if any
    is a float, unless `label_dtype` is given. `label_key` names a mask's array in its file.

    Each pass is a new epoch. With `shuffle` it has a new order, which `seed` and the epoch's number
    fix. The last batch may be short, or with `drop_last` is left out. Under `torch.distributed`,
    or with `rank` and `world_size`, the ranks get disjoint shares and the same number of batches.

    `threads` read ahead into at most `memory` bytes, which by default hold 4 to 8 batches. Batches
    that the caller keeps do not count. `cache` is the bytes of host memory in which files are kept
    after their first read. A batch's memory is reused after the work of the streams that took it by
    DLPack, and of the `streams` named here.

    `device` is by default PyTorch's current GPU if it has started CUDA, and else the first GPU.
    """

    def __init__(
        self,
        paths: Iterable[PathLike] | PathLike,
        batch_size: int = 1,
        device: Device = None,
        *,
        patch: int | Sequence[int] | None = None,
        stride: int | Sequence[int] | None = None,
        patches_per_file: int | None = None,
        labels: Iterable[PathLike] | Iterable[float] | PathLike | None = None,
        label_key: str | None = None,
        label_dtype: DTypeLike | None = None,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        memory: int | None = None,
        cache: int = 0,
        threads: int | None = None,
        streams: Iterable[StreamLike] = (),
        key: str | None = None,
        axes: Axes | None = None,
        **options: Any,
    ) -> None:
        if unknown := sorted(options.keys() - _CONVERSION_OPTIONS):
            raise TypeError(f"Loader() got an unexpected keyword argument {unknown[0]!r}")
        if isinstance(paths, set | frozenset):
            raise ArgumentError("paths is a set, whose order differs between processes; sort it")
        if patch is None and (stride is not None or patches_per_file is not None):
            raise ArgumentError("stride and patches_per_file need a patch")
        if stride is not None and patches_per_file is not None:
            raise ArgumentError("give a stride for a grid, or patches_per_file, but not both")
        if (rank is None) != (world_size is None):
            raise ArgumentError("give both rank and world_size, or neither")
        self._given_share = None
        if rank is not None and world_size is not None:
            if unsigned("rank", rank) >= _positive("world_size", world_size):
                raise ArgumentError(f"rank is {rank}, and world_size {world_size}")
            self._given_share = int(rank), int(world_size)
        batch_size = _positive("batch_size", batch_size)
        per_file = (
            None if patches_per_file is None else _positive("patches_per_file", patches_per_file)
        )
        threads = None if threads is None else _positive("threads", threads)
        memory = None if memory is None else _positive("memory", int(memory))
        seed = unsigned("seed", seed)
        ordinal = _default_device() if device is None else ordinal_of(device)
        listed: Iterable[Any] = [paths] if path_of(paths) is not None else paths  # type: ignore[assignment]

        with each_message_once():
            scenes = [Cube.in_file(path, key, axes) for path in listed]
            if not scenes:
                raise ArgumentError("paths is empty")
            crop = options.pop("lines", None), options.pop("columns", None)
            regions = [_region_of(scene, *crop) for scene in scenes]
            size = _sample_size(scenes, regions, patch)
            steps = (1, 1) if per_file else size if stride is None else _pair("stride", stride)
            masks = None if labels is None else Labels(labels, scenes, size, label_key, label_dtype)
            reader = CubeReader(unsigned("cache", int(cache)))
            plans = Plans(reader, scenes, size, ordinal, options)
        pinned_byte(ordinal)  # pinning waits for the GPU, so not during an epoch

        self._dataset: Dataset | None = Dataset(scenes, reader, plans, masks, ordinal, batch_size)
        self._budget = Budget(self._dataset, memory, threads)
        self._sampler = Sampler(regions, size, steps, per_file, bool(shuffle), seed)
        self._sample, self._wavelengths, self._ordinal = plans.sample, plans.wavelengths, ordinal
        self._batch_size, self._drops_last = batch_size, bool(drop_last)
        self._streams = list(streams)
        self._passes: weakref.WeakSet[_Pass] = weakref.WeakSet()
        # As (epoch, batch): where the next pass starts, and the place that a state saves.
        self._start = self._position = 0, 0
        self._order = {
            "files": _checksum_of(scenes, regions),
            "patch": list(size),
            "stride": list(steps),
            "patches_per_file": per_file,
            "batch_size": batch_size,
            "drop_last": bool(drop_last),
            "shuffle": bool(shuffle),
            "seed": seed,
        }
        self._batch_sizes()

    @property
    def shape(self) -> tuple[int, ...]:
        """One sample's, in the order of its memory."""
        return self._sample.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of a sample's elements."""
        return self._sample.dtype

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """Nanometres of a sample's bands, if the files have them."""
        return self._wavelengths

    @property
    def device(self) -> str:
        """Where the batches are, such as "cuda:0" or "host"."""
        return name_of(self._ordinal)

    @property
    def epoch(self) -> int:
        """The number of the next pass, from 0."""
        return self._start[0]

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass this epoch. A loaded state's place in the same epoch is kept."""
        if unsigned("epoch", epoch) != self._start[0]:
            self._start = int(epoch), 0
        self._position = self._start

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was given, as plain values that fit every rank."""
        epoch, batch = self._position
        return {"epoch": epoch, "batch": batch, "world_size": self._share()[1], **self._order}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from a saved place. A state of another order is refused."""
        own = self.state_dict()
        if missing := sorted(own.keys() - state.keys()):
            raise ArgumentError(f"the state is not a loader's: it lacks {missing[0]!r}")
        position = unsigned("epoch", state["epoch"]), unsigned("batch", state["batch"])
        if state["files"] != own["files"]:
            raise ArgumentError(
                "the state was saved for other files, or another order or size of them; to start "
                "an epoch anew, call set_epoch"
            )
        for name in ("world_size", *self._order):
            if state[name] != own[name]:
                raise ArgumentError(
                    f"the state was saved with {name}={state[name]}, and the loader has "
                    f"{own[name]}; to start an epoch anew, call set_epoch"
                )
        if position[1] >= len(self):
            raise ArgumentError(f"the state is at batch {position[1]}, of only {len(self)}")
        self._start = self._position = position

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
        return self._dataset is None

    def close(self) -> None:
        """Ends its threads, closes its files and frees its memory. Batches stay valid."""
        for each in list(self._passes):
            each.close()
        if self._dataset is not None:
            self._dataset.reader.close()
        self._dataset = None

    def __len__(self) -> int:
        return len(self._batch_sizes())

    def __iter__(self) -> Iterator[Batch]:
        if self._dataset is None:
            raise HandleError("the loader is closed")
        (epoch, first), (rank, ranks), sizes = self._start, self._share(), self._batch_sizes()
        if self._batch_size == 1 and not self._drops_last and (left := self._sampler.count % ranks):
            log.warning(
                "%d of %d samples are left out of this epoch, so that each of the %d ranks has as "
                "many batches of one; drop_last=True accepts that",
                *(left, self._sampler.count, ranks),
            )
        indices, origins = self._sampler.samples(epoch, rank, ranks)
        bounds = itertools.pairwise([0, *itertools.accumulate(sizes)][first:])
        batches = (Samples(indices[start:end], origins[start:end]) for start, end in bounds)
        self._start, self._position = (epoch + 1, 0), (epoch, first)
        started = _Pass(
            self, ReadAhead(self._dataset, self._budget, batches), epoch, first, len(sizes)
        )
        self._passes.add(started)
        return started

    def _share(self) -> tuple[int, int]:
        """The rank and the number of ranks. A process group may begin after the loader is made."""
        distributed = sys.modules.get("torch.distributed")
        if self._given_share is not None:
            return self._given_share
        if distributed is not None and distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return 0, 1

    def _batch_sizes(self) -> list[int]:
        return batch_sizes(self._sampler.count, self._batch_size, self._drops_last, *self._share())

    def __repr__(self) -> str:
        state = f"{len(self)} batches of {self._batch_size} x {self._sample} on {self.device}"
        return f"<cuvis_cuda.Loader {'closed' if self.closed else state}>"


class _Pass:
    """One epoch's iterator. Its threads end at its last batch, at an error, or when it goes."""

    def __init__(
        self, loader: Loader, ahead: ReadAhead, epoch: int, first: int, count: int
    ) -> None:
        self._loader, self._epoch, self._next, self._count = loader, epoch, first, count
        self._ahead: ReadAhead | None = ahead
        # This also runs at exit, while the threads can still end.
        self._finalizer = weakref.finalize(self, ahead.close)
        ahead.start()

    def close(self) -> None:
        self._ahead = None
        self._finalizer()

    def __iter__(self) -> "_Pass":
        return self

    def __next__(self) -> Batch:
        if self._next == self._count:
            raise StopIteration
        if self._ahead is None:
            raise HandleError("this pass over the loader has failed, or the loader is closed")
        try:
            batch = self._ahead.take()
            for stream in self._loader._streams:
                batch.record_stream(stream)
        except BaseException:
            self.close()
            raise
        self._next += 1
        is_last = self._next == self._count
        self._loader._position = (self._epoch + 1, 0) if is_last else (self._epoch, self._next)
        if is_last:
            self.close()
        return batch
