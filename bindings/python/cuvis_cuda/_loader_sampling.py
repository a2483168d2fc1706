"""Which samples an epoch holds, in what order, and on which rank."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._loader_cubes import Rectangle


class Samples(NamedTuple):
    """Each sample's file, and its (line, column) in that file."""

    indices: NDArray[np.int64]
    origins: NDArray[np.int64]


class Sampler:
    """Places patches in a region of each file: at every `stride`, or `per_file` at random."""

    def __init__(
        self,
        regions: Sequence[Rectangle],
        patch: tuple[int, int],
        stride: tuple[int, int],
        per_file: int | None,
        shuffle: bool,
        seed: int,
    ) -> None:
        table = np.array(regions, np.int64)
        self._corners, self._stride = table[:, :2], np.array(stride)
        self._places = (table[:, 2:] - patch) // stride + 1  # down and across
        counts = np.full(len(table), per_file) if per_file else self._places.prod(axis=1)
        self._firsts = np.cumsum(counts) - counts
        self._is_random, self._shuffles, self._seed = bool(per_file), shuffle, seed
        self.count = int(counts.sum())

    def samples(self, epoch: int, rank: int, ranks: int) -> Samples:
        """A rank's share. Every rank draws the whole epoch, so the shares are disjoint."""
        random = np.random.default_rng([self._seed, epoch])
        numbers = random.permutation(self.count) if self._shuffles else np.arange(self.count)
        indices = np.searchsorted(self._firsts, numbers, "right") - 1
        if self._is_random:
            places = random.integers(self._places[indices])
        else:
            places = np.stack(divmod(numbers - self._firsts[indices], self._places[indices, 1]), 1)
        origins = self._corners[indices] + places * self._stride
        return Samples(indices[rank::ranks].astype(np.int64), origins[rank::ranks])


def batch_sizes(count: int, batch_size: int, drop_last: bool, rank: int, ranks: int) -> list[int]:
    """Cuts a rank's share of `count` samples into as many batches as every other rank has."""
    least, share = count // ranks, len(range(rank, count, ranks))
    if least < (batch_size if drop_last else 1):
        wanted = f"a batch of {batch_size} with drop_last" if drop_last else "a sample"
        each = f" for each of {ranks} ranks" * (ranks > 1)
        raise ArgumentError(f"an epoch has {count} samples, which is less than {wanted}{each}")
    if drop_last or batch_size == 1:
        return [batch_size] * (least // batch_size)
    batches = -(-count // (ranks * batch_size))
    # No batch is empty: a share that ends with a full batch leaves a sample of that for the last.
    ends = [
        min((number + 1) * batch_size, share - batches + number + 1) for number in range(batches)
    ]
    return [end - start for start, end in itertools.pairwise([0, *ends])]
