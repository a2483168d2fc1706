"""Prints PyTorch's median time in microseconds for the conversions of the given shapes."""

import itertools
import statistics
import sys
from collections.abc import Callable
from functools import partial

import torch

RUNS = 11
BYTES_IN_ROUND = 2**30
AXES = {"BIP": "yxc", "BIL": "ycx", "BSQ": "cyx"}

Launch = Callable[[], object]


def report(key: str, moved: int, prepare: Callable[[], Launch]) -> None:
    """Times rounds of launches on sets of buffers, as the library's are timed."""
    launches = [prepare() for _ in range(min(max(BYTES_IN_ROUND // moved, 2), 32))]
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    for _ in range(RUNS):
        launches[-1]()
        start.record()
        # Kept, or each launch would write to the same block, which may stay in the cache.
        results = [launch() for launch in launches]
        end.record()
        end.synchronize()
        results.clear()
        times.append(start.elapsed_time(end) * 1000 / len(launches))
    print(statistics.median(times), key, flush=True)


def noise(extents: dict[str, int], axes: str, least: int = 0, bound: int = 2**15) -> torch.Tensor:
    shape = [extents[axis] for axis in axes]
    return torch.randint(least, bound, shape, dtype=torch.int16, device="cuda")


def reordering(extents: dict[str, int], source: str, target: str) -> Launch:
    seen_as_target = noise(extents, source).permute([source.index(axis) for axis in target])
    return partial(noise(extents, target).copy_, seen_as_target)


def reflectance(raw: torch.Tensor, dark: torch.Tensor, white: torch.Tensor) -> torch.Tensor:
    span = white.float() - dark.float()
    ratio = torch.where(span > 0, (raw.float() - dark.float()) / span, 0)
    return ratio.permute(2, 0, 1).contiguous()


def calibration(compiled: Callable[..., object], extents: dict[str, int]) -> Launch:
    dark, white = noise(extents, "yxc", bound=256), noise(extents, "yxc", least=30000)
    return partial(compiled, noise(extents, "yxc"), dark, white)


def main(shapes: list[str]) -> None:
    compiled = torch.compile(reflectance, dynamic=False)
    for shape in shapes:
        extents = dict(zip("xyc", map(int, shape.split("x")), strict=True))
        size = 2 * extents["x"] * extents["y"] * extents["c"]
        for source, target in itertools.permutations(AXES, 2):
            prepare = partial(reordering, extents, AXES[source], AXES[target])
            report(f"{shape} {source} to {target}", 2 * size, prepare)
        key = f"{shape} reflectance, full-size references"
        report(key, 5 * size, partial(calibration, compiled, extents))


if __name__ == "__main__":
    main(sys.argv[1:])
