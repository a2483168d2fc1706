"""Measures the Loader beside a plain loop of `load`, a PyTorch DataLoader, and a busy model.

The files are BIP uint16 in the page cache, the references are full-size, and the batches are
float16 with channels first. The DataLoader's workers only copy raw counts from NumPy memory maps,
and it converts them on the device, which is its fastest way.
"""

import argparse
import contextlib
import itertools
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

import cuvis_cuda
from pairs import SHAPE, print_row

CUBES_IN_BATCH, PATCHES_IN_BATCH = 2, 32
ROUNDS = 3
CLASSES = 8


class Files:
    """Random cubes with their references and a mask."""

    def __init__(self, folder: Path, shape: tuple[int, ...], count: int, device: str) -> None:
        random = np.random.default_rng(0)
        cube = random.integers(256, 2048, shape, np.uint16)
        self.shape, self.device = shape, device
        self.dark, self.white = cube[::-1] // 8, cube[:, ::-1] + 2500
        self.paths = [folder / f"scene{number}.npy" for number in range(count)]
        for number, path in enumerate(self.paths):
            np.save(path, cube + number)
        self.maps = [np.load(path, "c") for path in self.paths]
        self.mask = folder / "mask.npy"
        np.save(self.mask, random.integers(0, CLASSES, shape[:2], np.uint8))

    @property
    def torch_device(self) -> str:
        return "cpu" if self.device == "host" else self.device

    def loader(self, times: int, size: int, calibrates: bool, **options: Any) -> cuvis_cuda.Loader:
        """An epoch has each file `times` times. One sample is checked against NumPy."""
        options |= {"dark": self.dark, "white": self.white} if calibrates else {}
        options |= {"shuffle": True, "layout": "bsq", "dtype": "float16"}
        loader = cuvis_cuda.Loader(self.paths * times, size, self.device, **options)
        batch = next(iter(loader))
        (y, x), (_, height, width) = batch.origins[-1], loader.shape
        place = np.s_[y : y + height, x : x + width]
        expected = self.maps[batch.indices[-1] % len(self.paths)][place].astype(np.float32)
        if calibrates:
            expected = (expected - self.dark[place]) / (self.white[place] - self.dark[place])
        if not np.allclose(batch.data.numpy()[-1].transpose(1, 2, 0), expected, 2e-3, 1e-4):
            sys.exit("the loader gave a wrong sample")
        return loader


def finish(device: str) -> None:
    if device != "host":
        torch.cuda.synchronize(device)


def rates(seconds: float, *runs: Callable[[], int]) -> list[float]:
    """Each run returns its samples. The runs take turns, after one round that warms them up."""
    found: list[list[float]] = [[] for _ in runs]
    for is_timed in [False, *[True] * ROUNDS]:
        for run, own in zip(runs, found, strict=True):
            start, count = time.perf_counter(), run()
            while is_timed and time.perf_counter() - start < seconds / ROUNDS:
                count += run()
            own.append(count / (time.perf_counter() - start))
    return [statistics.median(own[1:]) for own in found]


def epoch_of(loader: cuvis_cuda.Loader) -> Callable[[], int]:
    return lambda: sum(len(batch.data.torch()) for batch in loader)


def print_ratio(label: str, ours: float, other_name: str, other: float, unit: str) -> None:
    cells = f"{ours:,.0f} {unit}", other_name, f"{other:,.0f} {unit}", f"{ours / other:.3f}"
    print_row(label, *cells)


def measure_busy_model(files: Files, patch: int) -> None:
    """The model is a wide network for each pixel, on the default stream. No step waits for it."""
    width, dtype = (8, torch.float32) if files.device == "host" else (1024, torch.float16)
    sizes = [files.shape[2], *[width] * 5, CLASSES]
    pairs = itertools.pairwise(sizes)
    layers = [each for pair in pairs for each in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers[:-1]).to(files.torch_device, dtype)

    def train(batches: Iterable[tuple[Any, Any]]) -> float:
        start = time.perf_counter()
        for data, labels in batches:
            scores = model(data.permute(0, 2, 3, 1).reshape(-1, sizes[0]).to(dtype))
            torch.nn.functional.cross_entropy(scores.float(), labels.flatten()).backward()
            with torch.no_grad():
                for weights in model.parameters():
                    weights.sub_(weights.grad, alpha=1e-4).grad = None
        finish(files.device)
        return 1000 * (time.perf_counter() - start)

    masks = [files.mask] * 3 * len(files.paths)
    with files.loader(3, PATCHES_IN_BATCH, True, patch=patch, labels=masks) as loader:

        def loaded() -> Iterator[tuple[Any, Any]]:
            return ((batch.data.torch(), batch.labels and batch.labels.torch()) for batch in loader)

        present = list(loaded())
        train(itertools.islice(loaded(), 12))
        times = [(train(loaded()), train(present)) for _ in range(ROUNDS)]
    ours, floor = map(statistics.median, zip(*times, strict=True))
    label = f"an epoch of a busy model: {len(present)} batches of calibrated patches on a grid"
    print_ratio(label, ours, "on batches that are there", floor, "ms")


class Windows:
    """The DataLoader's data set, which never runs out. A side of None is the whole cube."""

    def __init__(self, maps: Sequence[Any], side: int | None) -> None:
        self.maps = maps
        self.size = maps[0].shape[:2] if side is None else (side, side)
        ends = np.subtract(maps[0].shape[:2], self.size) + 1
        self.origins = np.random.default_rng(1).integers(ends, size=(4096, 2)).tolist()

    def __len__(self) -> int:
        return 1 << 30

    def __getitem__(self, index: int) -> tuple[Any, int, int]:
        y, x = self.origins[index % len(self.origins)]
        window = self.maps[index % len(self.maps)][y : y + self.size[0], x : x + self.size[1]]
        return torch.from_numpy(window.view(np.int16)), y, x


def peer_rates(files: Files, side: int | None, workers: int, seconds: float) -> list[float]:
    """Samples a second once the workers run: calibrated, and for patches then also plain."""
    windows, device = Windows(files.maps, side), files.torch_device
    dark, span = (
        torch.from_numpy(each.astype(np.float32)).to(device)
        for each in (files.dark, files.white - files.dark)
    )

    def convert(batch: Any, calibrates: bool) -> None:
        raw, y, x = batch
        values = raw.to(device, non_blocking=True).permute(0, 3, 1, 2)
        if calibrates:
            y, x = y.to(device, non_blocking=True), x.to(device, non_blocking=True)
            height, width = windows.size
            under = [each.unfold(0, height, 1).unfold(1, width, 1)[y, x] for each in (dark, span)]
            values = (values - under[0]) / under[1]
        values.to(torch.float16, memory_format=torch.contiguous_format)

    size = CUBES_IN_BATCH if side is None else PATCHES_IN_BATCH
    options = {"num_workers": workers, "pin_memory": device != "cpu", "timeout": 10}
    batches = iter(torch.utils.data.DataLoader(windows, size, **options))
    for _ in range(2 * workers):  # all that the workers were asked for at their start
        convert(next(batches), calibrates=True)
    found = []
    for calibrates in [True] if side is None else [True, False]:
        start, count = time.perf_counter(), 0
        while count < workers or time.perf_counter() - start < seconds:
            convert(next(batches), calibrates=calibrates)
            count += 1
        finish(files.device)
        found.append(count * size / (time.perf_counter() - start))
    return found


def best_peers(
    files: Files, side: int | None, options: argparse.Namespace, deadline: float
) -> list[tuple[str, float]]:
    """Tries each number of workers that there is time for, and names the best and the others."""
    tried: dict[int, list[float]] = {}
    for_each_worker = 0.0
    for workers in options.workers:
        start = time.monotonic()
        if tried and start + 1.2 * for_each_worker * max(workers, 6) > deadline:
            break
        try:
            tried[workers] = peer_rates(files, side, workers, options.seconds)
        except RuntimeError as error:  # as when /dev/shm is too small
            print(f"the DataLoader failed with {workers} workers: {error}", file=sys.stderr)
        for_each_worker = (time.monotonic() - start) / workers
    if not tried:
        sys.exit("the DataLoader has not run")
    best = [max(zip(row, tried, strict=True)) for row in zip(*tried.values(), strict=True)]
    counts = ", ".join(map(str, sorted(tried)))
    return [(f"DataLoader, {workers} workers (best of {counts})", rate) for rate, workers in best]


def measure(files: Files, options: argparse.Namespace, deadline: float) -> None:
    def load_each() -> int:
        for path in files.paths:
            cuvis_cuda.load(path, files.device).close()
        return len(files.paths)

    cube_label = "whole cubes, calibrated"
    with files.loader(8, CUBES_IN_BATCH, True) as loader:
        cubes, plain = rates(options.seconds, epoch_of(loader), load_each)
    print_ratio(cube_label, cubes, "a plain loop of `load`", plain, "/s")
    measure_busy_model(files, options.patch)

    placing = {"patch": options.patch, "patches_per_file": 8 * PATCHES_IN_BATCH}
    with contextlib.ExitStack() as closing:
        loaders = [files.loader(1, PATCHES_IN_BATCH, each, **placing) for each in (True, False)]
        patches = rates(options.seconds, *map(epoch_of, map(closing.enter_context, loaders)))
    cuvis_cuda.trim("host")  # or each fork of a worker would have the cached memory to map
    peers = best_peers(files, options.patch, options, (time.monotonic() + deadline) / 2)
    label = f"{options.patch} x {options.patch} patches at random places"
    print_ratio(label, patches[1], *peers[1], "/s")
    print_ratio(f"{label}, calibrated", patches[0], *peers[0], "/s")
    print_ratio(cube_label, cubes, *best_peers(files, None, options, deadline)[0], "/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="or host")
    parser.add_argument("--shape", default="x".join(map(str, SHAPE)), help="of a cube")
    parser.add_argument("--patch", type=int, default=64)
    parser.add_argument("--files", type=int, default=16)
    parser.add_argument("--workers", type=int, nargs="+", default=[8, 16, 4])
    parser.add_argument("--seconds", type=float, default=0.6, help="of each measurement")
    parser.add_argument("--limit", type=int, default=90, help="seconds for the whole run")
    options = parser.parse_args()
    deadline = time.monotonic() + options.limit
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("the time limit has passed"))
    signal.alarm(options.limit)
    torch.set_num_threads(1)  # as in a worker; the cores are for the loaders
    if options.device != "host":
        torch.cuda.set_device(options.device)
    print(f"The loader on {cuvis_cuda.device_properties(options.device).name}\n")
    print_row("operation", "cuvis_cuda", "compared with", "", "ratio")
    print_row("---", "--:", "---", "--:", "--:")
    with tempfile.TemporaryDirectory() as folder:
        shape = tuple(map(int, options.shape.split("x")))
        measure(Files(Path(folder), shape, options.files, options.device), options, deadline)


if __name__ == "__main__":
    main()
