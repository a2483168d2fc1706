"""Times a finished cube from one process to another, by any route.

A route has a sending and a receiving half. A half is a generator: before each frame it does what is
not timed, and yields the call that is.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import cuvis_cuda

SHAPE = (410, 410, 164)
VALUE = 7
WARM_UPS = 20
PAUSE = 0.001  # long enough for the receiver to fall asleep

Half: TypeAlias = Generator[Callable[[], Any], None, None]


@dataclass
class Links:
    """What both processes are given."""

    device: str
    channel: str
    queue: Any
    simple_queue: Any
    pipe: tuple[Any, Any]

    @property
    def torch_device(self) -> str:
        return "cpu" if self.device == "host" else self.device


@dataclass
class Route:
    label: str
    send: Callable[[Links], Half]
    receive: Callable[[Links], Half]


class Timing(NamedTuple):
    """A route's times in microseconds, and the name of the device."""

    median: float
    percentile_99: float
    device: str

    @property
    def cells(self) -> list[str]:
        return [f"{self.median:.1f} µs", f"{self.percentile_99:.1f} µs"]


def publish(links: Links, *, copy: bool = False) -> Half:
    """The sending half of every route through a channel."""
    with cuvis_cuda.Publisher(links.channel, SHAPE, "int16", links.device, slots=4) as publisher:
        publisher.wait_for_subscribers(1)
        cube = cuvis_cuda.empty(SHAPE, "int16", links.device)
        cube.fill(VALUE)
        while copy:
            yield partial(publisher.publish, cube)
        for number in itertools.count():
            slot = publisher.acquire()
            if number < WARM_UPS:
                slot.fill(VALUE)
            yield partial(publisher.publish, slot, complete=True)


def _links_for(key: str, links: Links) -> Links:
    """Gives each route a channel of its own, so that no subscriber meets the last one's end."""
    return replace(links, channel=f"{links.channel}-{key}")


def _receive_all(routes: dict[str, Route], links: Links, frames: int, arrivals: Any) -> None:
    cuvis_cuda.synchronize(links.device)  # starts CUDA while the sender does
    for key, route in routes.items():
        with contextlib.closing(route.receive(_links_for(key, links))) as half:
            for number in range(WARM_UPS + frames):
                receive = next(half)
                tensor = receive()
                arrived = time.monotonic_ns()
                if number < WARM_UPS and (tensor.shape, tensor[-1, -1, -1].item()) != (
                    SHAPE,
                    VALUE,
                ):
                    raise SystemExit(f"{route.label}: the cube arrived wrong")
                del tensor
                arrivals.send(arrived)


def _send_all(
    routes: dict[str, Route], links: Links, frames: int, arrivals: Any, rows: Any
) -> None:
    for key, route in routes.items():
        microseconds = []
        with contextlib.closing(route.send(_links_for(key, links))) as half:
            for _ in range(WARM_UPS + frames):
                send = next(half)
                time.sleep(PAUSE)
                start = time.monotonic_ns()
                send()
                microseconds.append((arrivals.recv() - start) / 1000)
        times = sorted(microseconds[WARM_UPS:])
        device = cuvis_cuda.device_properties(links.device).name
        rows.send(Timing(statistics.median(times), times[len(times) * 99 // 100], device))


def _measure_with_one_pair(
    routes: dict[str, Route], options: argparse.Namespace
) -> Iterator[Timing]:
    """Gives each route's times from one pair of processes, until a route fails."""
    # This process never starts CUDA, so it may fork, which spares importing PyTorch again.
    fork = multiprocessing.get_context("fork")
    channel = f"bench-{os.getpid()}"
    links = Links(options.device, channel, fork.Queue(), fork.SimpleQueue(), fork.Pipe(False))
    arrivals, rows = fork.Pipe(False), fork.Pipe(False)
    shared = routes, links, options.frames
    pair = [
        fork.Process(target=_send_all, args=(*shared, arrivals[0], rows[1])),
        fork.Process(target=_receive_all, args=(*shared, arrivals[1])),
    ]
    # On one core the receiver could run only once the sender has stopped.
    cores = sorted(os.sched_getaffinity(0))
    halves = cores[: len(cores) // 2] or cores, cores[len(cores) // 2 :]
    for process, half in zip(pair, halves, strict=True):
        os.sched_setaffinity(0, half)
        process.start()
    os.sched_setaffinity(0, cores)
    try:
        for _ in routes:
            deadline = time.monotonic() + options.patience
            while not rows[0].poll(0.1):
                if any(process.exitcode for process in pair) or time.monotonic() > deadline:
                    return
            yield rows[0].recv()
        for process in pair:
            process.join(5)  # so that a peer removes its shared memory
    finally:
        for process in pair:
            process.kill()
            process.join()


def measure(
    routes: dict[str, Route], options: argparse.Namespace
) -> Iterator[tuple[str, Timing | None]]:
    """Gives each route's key and times, or None for the times of one that failed."""
    remaining = list(routes)
    while remaining:
        for timing in _measure_with_one_pair({key: routes[key] for key in remaining}, options):
            yield remaining.pop(0), timing
        if remaining:
            yield remaining.pop(0), None


def parser_of(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--frames", type=int, default=301, help="timed frames for each row")
    parser.add_argument("--patience", type=float, default=120, help="seconds for each row")
    return parser


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
