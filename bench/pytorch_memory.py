"""Prints PyTorch's median time in microseconds for each job of the benchmark."""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch

WARM_UPS = 5
RUNS = 31


def report(key: str, job: Callable[[], object], *, wait: bool = True) -> None:
    times = []
    for _ in range(WARM_UPS + RUNS):
        start = time.perf_counter()
        job()
        if wait:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print(statistics.median(times[WARM_UPS:]) * 1e6, key)


def main(data_file: str, bands: int, side: int) -> None:
    def load() -> torch.Tensor:
        """The fastest of PyTorch's ways: map the file, and reorder on the GPU."""
        mapped = np.memmap(data_file, np.int16, "c", shape=(bands, side, side))
        return torch.from_numpy(mapped).cuda().permute(1, 2, 0).contiguous()

    cube = load()
    other = torch.empty_like(cube)
    pageable = cube.cpu()
    pinned = pageable.pin_memory()
    report("load", load)
    report("allocate", lambda: torch.empty_like(cube), wait=False)
    report("upload", lambda: cube.copy_(pageable))
    report("download", lambda: pageable.copy_(cube))
    report("pinned_upload", lambda: cube.copy_(pinned))
    report("pinned_download", lambda: pinned.copy_(cube))
    report("copy", lambda: other.copy_(cube))
    as_bytes, as_words = other.view(torch.uint8), other.view(torch.int32)
    report("fill8", lambda: as_bytes.fill_(7))
    report("fill16", lambda: other.fill_(7))
    report("fill32", lambda: as_words.fill_(7))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
