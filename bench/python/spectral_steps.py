"""Times reflectance and spectral steps from uint16, with references of one line.

The floor is a copy that moves as many bytes. The peer is torch.compile on a GPU, and NumPy on the
host. Each row's result is compared with its peer's before it is timed.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

import cuvis_cuda
from cuvis_cuda import steps
from pairs import print_row

# Work goes round sets of buffers that together are far larger than any cache.
BYTES_IN_ROUND = 2**30
# The chains after the reflectance, with the number of results of those that end in a matrix.
CHAINS = {
    "reflectance alone": 0,
    "3 weighted bands": 3,
    "absorbance, SNV, 8 scores": 8,
    "the same, then the class": 8,
    "32 components": 32,
    "SNV, channels first": 0,
    "bands binned by 4": 0,
    "a filter as a full matrix": 0,
}

Launch = Callable[[], object]


@lru_cache(maxsize=1)
def inputs_of(height: int, line: tuple[int, int]) -> list[Any]:
    """Random counts, and a dark and white line in float32, as the mean of several lines is."""
    random = np.random.default_rng(0)
    dark, white = (random.uniform(n, n + 100, (1, *line)).astype("float32") for n in (50, 3900))
    return [random.integers(400, 3600, (height, *line), np.uint16), dark, white]


class Row(NamedTuple):
    """A chain on a cube of one size and layout."""

    chain: str
    height: int
    width: int
    bands: int
    layout: Literal["bip", "bil"]

    @property
    def cube(self) -> str:
        return f"{self.height} x {self.width} x {self.bands} {self.layout.upper()}"

    def inputs(self) -> list[Any]:
        line = (self.width, self.bands) if self.layout == "bip" else (self.bands, self.width)
        return inputs_of(self.height, line)

    def weights(self) -> Any:
        if self.chain != "a filter as a full matrix":
            return np.random.default_rng(1).normal(size=(CHAINS[self.chain], self.bands))
        units = np.eye(self.bands, dtype="float32")[None]
        return cuvis_cuda.convert(units, "host", steps=steps.savitzky_golay(15, 3)).numpy()[0].T

    def steps(self) -> list[steps.Step]:
        match self.chain:
            case "reflectance alone":
                return []
            case "absorbance, SNV, 8 scores":
                return [steps.absorbance(), steps.snv(), steps.matrix(self.weights())]
            case "the same, then the class":
                return [*self._replace(chain="absorbance, SNV, 8 scores").steps(), steps.argmax()]
            case "SNV, channels first":
                return [steps.snv()]
            case "bands binned by 4":
                return [steps.bin(4)]
        return [steps.matrix(self.weights())]

    def by_peer(self, xp: Any, raw: Any, dark: Any, white: Any, weights: Any) -> Any:
        """The chain as a user of NumPy or PyTorch writes it, which is the module `xp`."""
        axis = 2 if self.layout == "bip" else 1
        x = (raw - dark) / (white - dark)
        if self.chain == "reflectance alone":
            return x
        if self.chain == "bands binned by 4":
            return x.reshape(*x.shape[:axis], -1, 4, *x.shape[axis + 1 :]).mean(axis + 1)
        has_scores = CHAINS[self.chain] == 8
        if has_scores:
            x = -xp.log10(x)
        if has_scores or self.chain == "SNV, channels first":
            each = {"axis": axis, "keepdims": True}
            x = (x - x.mean(**each)) / xp.std(x, correction=1, **each)
        if self.chain == "SNV, channels first":
            return x.movedim(axis, 0).contiguous()
        x = x @ weights.T if axis == 2 else weights @ x
        return x.argmax(axis).to(xp.uint8) if self.chain == "the same, then the class" else x


def rows_of(options: argparse.Namespace) -> Iterator[Row]:
    on_host = options.device == "host"
    chains = ["reflectance alone", "absorbance, SNV, 8 scores"] if on_host else list(CHAINS)
    for size, layout, chain in itertools.product(options.sizes, options.layouts, chains):
        height, width, bands = map(int, size.split("x"))
        yield Row(chain, height, width, bands, layout)
    if on_host:
        yield Row("reflectance alone", options.spectra, 1, 164, "bip")


def peer_of(row: Row, device: str) -> Callable[[object], Any]:
    """Returns the peer's function of a source."""
    arguments = [*row.inputs()[1:], row.weights().astype("float32")]
    if device == "host":
        return lambda raw: row.by_peer(np, raw, *arguments)
    import torch

    torch.compiler.reset()
    compiled = torch.compile(partial(row.by_peer, torch), dynamic=False)
    tensors = [torch.from_numpy(array).to(device) for array in arguments]
    return lambda raw: compiled(raw, *tensors)


def as_peers(image: cuvis_cuda.Image, device: str) -> Any:
    if device == "host":
        return image.numpy()
    import torch

    tensor = torch.from_dlpack(image)
    # PyTorch computes little with uint16, and the counts fit int16.
    return tensor.view(torch.int16) if image.dtype == "uint16" else tensor


def fill_compilers_cache(row: Row, device: str) -> None:
    peer_of(row, device)(as_peers(cuvis_cuda.image(row.inputs()[0], device), device))


def time_on_host(launches: list[Launch]) -> float:
    start = time.perf_counter()
    for launch in launches:
        launch()
    return (time.perf_counter() - start) * 1e6 / len(launches)


def time_on_gpu(launches: list[Launch]) -> float:
    import torch

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The GPU is busy with this while the launches are enqueued, so Python's time does not count.
    torch.cuda._sleep(500_000 * len(launches))
    start.record()
    # Kept, or a peer would write each result to the same block, which may stay in the cache.
    _results = [launch() for launch in launches]
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end) * 1000 / len(launches))


def require_agreement(row: Row, device: str, result: cuvis_cuda.Image, expected: Any) -> None:
    """Compares a sample of the values, of which a few classes may differ at near-ties."""
    own, peers = (array.reshape(-1)[::101] for array in (as_peers(result, device), expected))
    is_close = abs(1.0 * own - peers) <= 1e-3 * (1 + abs(peers))
    if is_close.sum() < 0.999 * len(own):
        raise SystemExit(f"{row.cube}, {row.chain}: the result is not the peer's")


def measure(row: Row, device: str, runs: int) -> list[float]:
    """Returns the median microseconds of the library, the floor and the peer."""
    raw, dark, white = (cuvis_cuda.image(a, device, layout=row.layout) for a in row.inputs())
    layout = "bsq" if row.chain == "SNV, channels first" else row.layout
    conversion = cuvis_cuda.Conversion(
        raw, dark=dark, white=white, steps=row.steps(), layout=layout
    )
    result = conversion(raw)
    peer = peer_of(row, device)
    expected = peer(as_peers(raw, device))
    require_agreement(row, device, result, expected)

    moved = raw.nbytes + result.nbytes
    noise = max(raw, result, key=lambda image: image.nbytes).slice(0, moved // 2)
    stream = None if device == "host" else 0
    rounds: list[list[Launch]] = [[], [], []]
    for _ in range(min(max(BYTES_IN_ROUND // moved, 2), 16)):
        source = raw.copy()
        rounds[0].append(partial(conversion, source, out=result.copy(), stream=stream))
        rounds[1].append(partial(noise.copy().copy_from, noise.copy(), stream=stream))
        rounds[2].append(partial(peer, as_peers(source, device)))
    if device == "host":
        del rounds[2][1:]  # NumPy's own temporaries empty the caches
    timer = time_on_host if device == "host" else time_on_gpu
    times = [[timer(launches) for launches in rounds] for _ in range(runs + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="or host")
    parser.add_argument("--sizes", nargs="+", default=["410x410x164", "512x1024x224"])
    parser.add_argument("--layouts", nargs="+", default=["bip", "bil"], choices=["bip", "bil"])
    parser.add_argument("--spectra", type=int, default=100_000, help="in the host's list")
    parser.add_argument("--runs", type=int, default=7, help="timed rounds for each row")
    options = parser.parse_args()
    rows = list(rows_of(options))
    peer = "NumPy" if options.device == "host" else "`torch.compile`"
    if options.device != "host":
        import torch

        # The library never computes in TF32 either.
        warnings.filterwarnings("ignore", "TensorFloat32")
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        # This process has not started CUDA yet, so it may fork, which spares importing again.
        jobs = min(len(os.sched_getaffinity(0)), 16)
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
            list(pool.map(fill_compilers_cache, rows, itertools.repeat(options.device)))
        torch.cuda.set_device(options.device)

    print(f"Spectral steps on {cuvis_cuda.device_properties(options.device).name}, in µs\n")
    print_row("cube", "reflectance, then", "library", "floor", "x floor", peer, "x as fast")
    print_row("---", "---", *["--:"] * 5)
    for row in rows:
        own, floor, peers = measure(row, options.device, options.runs)
        cells = f"{own:,.0f}", f"{floor:,.0f}", f"{own / floor:.2f}", f"{peers:,.0f}"
        print_row(row.cube, row.chain, *cells, f"{peers / own:.1f}")


if __name__ == "__main__":
    main()
