"""Measures loads of each format, conversions of files, and windows of a large scan.

All files are in the page cache. They take about 5 GB in the temporary folder.
"""

import argparse
import functools
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tifffile
from numpy.typing import NDArray

import cuvis_cuda
from pairs import SHAPE, print_row

LINE = (1024, 224)  # of the scan, in pixels and bands
PATCH = 64
ORDERS = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}


def medians_ms(runs: int, *calls: Callable[[], object]) -> list[float]:
    """The calls take turns, after one round that warms them up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(runs + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own[1:]) for own in times]


def print_ratio(label: str, ours: float, other_name: str, other: float, unit: str = "ms") -> None:
    ours_text, other_text = (f"{x:,.{2 if x < 100 else 0}f} {unit}" for x in (ours, other))
    print_row(label, ours_text, other_name, other_text, f"{ours / other:.2f}")


def camera_cube(lines: int) -> NDArray[np.uint16]:
    """Smooth 12-bit values with noise, which compress about as a camera's do."""
    y, x, band = np.ogrid[:lines, : SHAPE[1], : SHAPE[2]]
    smooth = (1500 + 500 * np.sin(y / 40 + x / 60)) * (1 + 0.5 * np.sin(band / 25))
    noise = np.random.default_rng(0).integers(0, 32, smooth.shape, np.uint16)
    cube: NDArray[np.uint16] = smooth.astype(np.uint16) + noise
    return cube


def measure_loads(folder: Path, cube: NDArray[np.uint16], device: str, runs: int) -> None:
    def loader(path: Path) -> Callable[[], object]:
        if not np.array_equal(cuvis_cuda.load(path, device).numpy(), cube):
            raise SystemExit(f"{path.name} was loaded wrong")
        return lambda: cuvis_cuda.load(path, device)

    def by_tifffile(path: Path) -> object:
        return cuvis_cuda.image(tifffile.imread(path, maxworkers=threads), device)

    threads = min(len(os.sched_getaffinity(0)), 16)
    planes = np.ascontiguousarray(cube.transpose(ORDERS["bsq"]))
    cube.tofile(folder / "bip.raw")
    planes.tofile(folder / "bsq.raw")
    np.save(folder / "cube.npy", cube)
    write = functools.partial(tifffile.imwrite, photometric="minisblack")
    write(folder / "contiguous.tif", cube, planarconfig="contig")
    write(folder / "planar.tif", planes, planarconfig="separate")
    write(folder / "pages.tif", planes)
    for label, name, layout in [
        ("load of .npy", "cube.npy", "bip"),
        ("load of plain TIFF, contiguous", "contiguous.tif", "bip"),
        ("load of plain TIFF, planar", "planar.tif", "bsq"),
        ("load of plain TIFF, a page for each band", "pages.tif", "bsq"),
    ]:
        envi = write_header(folder / f"{layout}.hdr", cube.shape, layout)
        ours, floor = medians_ms(10 * runs, loader(folder / name), loader(envi))
        print_ratio(label, ours, f"our load of ENVI, {layout.upper()}", floor)
    for label, compression in ("plain", None), ("Deflate", "zlib"), ("LZW", "lzw"):
        path = folder / f"{label}.tif"
        write(path, cube, planarconfig="contig", compression=compression, maxworkers=threads)
        ours, peer = medians_ms(runs, loader(path), functools.partial(by_tifffile, path))
        print_ratio(f"load of {label} TIFF", ours, f"tifffile, {threads} threads", peer)


def write_header(path: Path, shape: tuple[int, ...], layout: str) -> Path:
    sizes = "lines = {}\nsamples = {}\nbands = {}\n".format(*shape)
    wavelengths = ", ".join(str(400 + 2.5 * band) for band in range(shape[2]))
    path.write_text(
        f"ENVI\n{sizes}data type = 12\ninterleave = {layout}\nwavelength = {{{wavelengths}}}\n"
    )
    return path


def write_repeated(path: Path, block: NDArray[np.uint16], times: int) -> None:
    with open(path, "wb") as file:
        for _ in range(times):
            file.write(block.data)
        file.flush()
        os.fsync(file.fileno())


def convert_alone(source: Path, device: str) -> tuple[float, float]:
    """Runs in a new process. Returns the median milliseconds, and the peak memory in MiB."""
    target = source.with_suffix(".tif")
    [ms] = medians_ms(
        3,
        lambda: cuvis_cuda.convert_file(source, target, device, dark=9, white=4000, dtype="uint16"),
    )
    target.unlink()
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return ms, int(peak) / 1024


def measure_streaming(folder: Path, cube: NDArray[np.uint16], device: str) -> None:
    figures = []
    for times in 2, 20:
        write_repeated(folder / "stream.raw", cube, times)
        source = write_header(folder / "stream.hdr", (len(cube) * times, *SHAPE[1:]), "bil")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            figures.append(pool.apply(convert_alone, (source, device)))
    (folder / "stream.raw").unlink()
    (small_ms, small_peak), (large_ms, large_peak) = figures
    print_ratio("reflectance of twenty cubes' lines, ENVI to TIFF", large_ms, "of two", small_ms)
    print_ratio("its peak host memory", large_peak, "of two", small_peak, "MiB")


def measure_patches(
    folder: Path, lines: int, stored: str, layout: Literal["bip", "bsq"], runs: int
) -> None:
    shape = (lines, *LINE)
    order = ORDERS[stored]
    mapped = np.memmap(folder / "scan.raw", np.uint16, "r", shape=tuple(shape[a] for a in order))
    by_pixel = np.asarray(mapped).transpose(np.argsort(order))
    random = np.random.default_rng(0)

    def anywhere() -> tuple[slice, slice]:
        y, x = (int(random.integers(side - PATCH + 1)) for side in shape[:2])
        return slice(y, y + PATCH), slice(x, x + PATCH)

    def by_numpy(place: tuple[slice, slice]) -> Any:
        return np.array(by_pixel[place].transpose(ORDERS[layout]), order="C")

    with cuvis_cuda.open_file(write_header(folder / "scan.hdr", shape, stored), "host") as file:

        def by_library(place: tuple[slice, slice]) -> cuvis_cuda.Image:
            return file.read(lines=place[0], columns=place[1], layout=layout)

        if not np.array_equal(by_library(place := anywhere()).numpy(), by_numpy(place)):
            raise SystemExit(f"a patch of {stored} was read wrong")
        ours, peer = medians_ms(
            60 * runs, lambda: by_library(anywhere()), lambda: by_numpy(anywhere())
        )
    print_ratio(f"64 x 64 patch, {stored.upper()} to {layout.upper()}", ours, "NumPy map", peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="a GPU, or host")
    parser.add_argument("--runs", type=int, default=5, help="of the slowest rows")
    parser.add_argument("--cube-lines", type=int, default=SHAPE[0])
    parser.add_argument("--scan-lines", type=int, default=8768, help="a multiple of 64")
    options = parser.parse_args()
    print_row("operation", "cuvis_cuda", "compared with", "", "ratio")
    print_row("---", "--:", "---", "--:", "--:")
    cube = camera_cube(options.cube_lines)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure_loads(folder, cube, options.device, options.runs)
        measure_streaming(folder, cube, options.device)
        block = np.random.default_rng(1).integers(0, 4096, (PATCH, *LINE), np.uint16)
        write_repeated(folder / "scan.raw", block, options.scan_lines // PATCH)
        for stored in ORDERS:
            for layout in "bip", "bsq":
                measure_patches(folder, options.scan_lines, stored, layout, options.runs)
    print(f"\n{cuvis_cuda.device_properties(options.device).name}, tifffile {tifffile.__version__}")


if __name__ == "__main__":
    main()
