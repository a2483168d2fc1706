"""Times a finished 55 MB cube from its publish to a PyTorch tensor in hand in another process."""

import argparse
import contextlib
import os
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch.multiprocessing

import cuvis_cuda
from routes import ROUTES, SHAPE, VALUE, WARM_UPS, Links

PAUSE = 0.001  # long enough for the receiver to fall asleep
PEERS = {"queue": "the Queue", "mapped_queue": "the mapped Queue", "ring": "the ring"}
TARGETS = {
    "asleep": {"queue": 10, "mapped_queue": 10, "ring": 2},
    "spinning": {"queue": 25, "mapped_queue": 25},
}


def links_for(key: str, links: Links) -> Links:
    """Gives each route a channel of its own, so that no subscriber meets the last one's end."""
    return replace(links, channel=f"{links.channel}-{key}")


def receive_all(keys: list[str], links: Links, frames: int, arrivals: Any) -> None:
    torch.empty(1, device=links.torch_device)  # starts CUDA while the sender does
    for key in keys:
        with contextlib.closing(ROUTES[key].receive(links_for(key, links))) as half:
            for number in range(WARM_UPS + frames):
                receive = next(half)
                tensor = receive()
                arrived = time.monotonic_ns()
                if number < WARM_UPS and (tensor.shape, tensor[-1, -1, -1].item()) != (
                    SHAPE,
                    VALUE,
                ):
                    raise SystemExit(f"{ROUTES[key].label}: the cube arrived wrong")
                del tensor
                arrivals.send(arrived)


def send_all(keys: list[str], links: Links, frames: int, arrivals: Any, rows: Any) -> None:
    for key in keys:
        microseconds = []
        with contextlib.closing(ROUTES[key].send(links_for(key, links))) as half:
            for _ in range(WARM_UPS + frames):
                send = next(half)
                time.sleep(PAUSE)
                start = time.monotonic_ns()
                send()
                microseconds.append((arrivals.recv() - start) / 1000)
        rows.send((cuvis_cuda.device_properties(links.device).name, microseconds[WARM_UPS:]))


def measure(keys: list[str], options: argparse.Namespace) -> Iterator[tuple[str, list[float]]]:
    """Gives each route's device and times from one pair of processes, until a route fails."""
    # This process never starts CUDA, so it may fork, which spares importing PyTorch again.
    fork = torch.multiprocessing.get_context("fork")
    channel = f"bench-{os.getpid()}"
    links = Links(options.device, channel, fork.Queue(), fork.SimpleQueue(), fork.Pipe(False))
    arrivals, rows = fork.Pipe(False), fork.Pipe(False)
    shared = keys, links, options.frames
    pair = [
        fork.Process(target=send_all, args=(*shared, arrivals[0], rows[1])),
        fork.Process(target=receive_all, args=(*shared, arrivals[1])),
    ]
    # On one core the receiver could run only once the sender has stopped.
    cores = sorted(os.sched_getaffinity(0))
    halves = cores[: len(cores) // 2] or cores, cores[len(cores) // 2 :]
    for process, half in zip(pair, halves, strict=True):
        os.sched_setaffinity(0, half)
        process.start()
    os.sched_setaffinity(0, cores)
    try:
        for _ in keys:
            deadline = time.monotonic() + options.patience
            while not rows[0].poll(0.1):
                if any(process.exitcode for process in pair) or time.monotonic() > deadline:
                    return
            yield rows[0].recv()
    finally:
        for process in pair:
            process.kill()
            process.join()


def speed_up(key: str, peer: str, medians: dict[str, float]) -> str:
    if key == peer or peer not in medians:
        return ""
    ratio = medians[peer] / medians[key]
    target = TARGETS.get(key.removesuffix("_shortcut"), {}).get(peer)
    verdict = f" ({target} x {'met' if ratio >= target else 'missed'})" if target else ""
    return f"{ratio:.2f} x{verdict}"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="a GPU, or host")
    parser.add_argument("--frames", type=int, default=301, help="timed frames for each row")
    parser.add_argument("--patience", type=float, default=120, help="seconds for each row")
    options = parser.parse_args()
    print_row("", "median", "99th percentile", *[f"faster than {peer}" for peer in PEERS.values()])
    print_row("---", *["--:"] * (2 + len(PEERS)))

    remaining, device = list(ROUTES), options.device
    medians: dict[str, float] = {}
    while remaining:
        for device, times in measure(remaining.copy(), options):  # noqa: B007
            key = remaining.pop(0)
            medians[key], slow = statistics.median(times), sorted(times)[len(times) * 99 // 100]
            ratios = [speed_up(key, peer, medians) for peer in PEERS]
            print_row(ROUTES[key].label, f"{medians[key]:.1f} µs", f"{slow:.1f} µs", *ratios)
        if remaining:
            print_row(ROUTES[remaining.pop(0)].label, "failed")
    print(f"\n{device}, PyTorch {torch.__version__}, {options.frames} frames a row")
    sys.exit(len(medians) < len(ROUTES))


if __name__ == "__main__":
    main()
