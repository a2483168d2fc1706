"""Measures lines a second through a channel with default settings, on an idle and a busy GPU.

A camera, a subscriber and a neighbour each have a process. The camera publishes lines of
1024 x 224 uint16 from a plain loop, as fast as it can. The model multiplies matrices without a gap,
in kernels of about 2.7 ms on an H100.
"""

import argparse
import collections
import contextlib
import itertools
import multiprocessing
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import torch

import cuvis_cuda
from pairs import print_row

LINE = (224, 1024)
DARK, WHITE = 100, 4196
WARM_UP = 0.2  # seconds at the start of each run that are not counted
KERNELS_IN_FLIGHT = 8


class Row(NamedTuple):
    """One comparison of a busy GPU with an idle one."""

    label: str
    has_frames_and_stream: bool = False
    calibrates: bool = False  # and then the model runs in the neighbour's process


ROWS = [
    Row("lines, while the subscriber's own model runs"),
    Row("the same with frames and `stream=`", has_frames_and_stream=True),
    Row("a publisher that calibrates its lines, beside a busy process", calibrates=True),
]


class Run(NamedTuple):
    """What the three processes are told for one measurement."""

    row: Row
    is_busy: bool
    channel: str
    device: str
    seconds: float


@contextlib.contextmanager
def model_running(device: str) -> Iterator[None]:
    """Keeps the device busy from another thread, on a stream of its own."""
    started, stop = threading.Event(), threading.Event()

    def on_host() -> None:
        matrix = torch.ones(256, 256)
        started.set()
        while not stop.is_set():
            torch.mm(matrix, matrix)

    def on_gpu() -> None:
        stream = torch.cuda.Stream(device)
        ends: collections.deque[Any] = collections.deque()
        with torch.cuda.stream(stream):
            matrix, product = torch.rand(2, 4096, 4096, device=device)
            while not stop.is_set():
                torch.mm(matrix, matrix, out=product)
                ends.append(stream.record_event(torch.cuda.Event(blocking=True)))
                if len(ends) > KERNELS_IN_FLIGHT:
                    ends.popleft().synchronize()
                    started.set()
        stream.synchronize()

    thread = threading.Thread(target=on_host if device == "host" else on_gpu, daemon=True)
    thread.start()
    started.wait()
    yield
    if not thread.is_alive():
        raise SystemExit("the model has failed")
    stop.set()
    thread.join()


def camera(run: Run, _: Connection) -> None:
    height = 1 if run.row.has_frames_and_stream else None
    raw: dict[str, Any] = {"shape": (height, *LINE), "dtype": "uint16", "layout": "bil"}
    conversion = None
    if run.row.calibrates:
        dark, white = (np.full(LINE, level, np.uint16) for level in (DARK, WHITE))
        conversion = cuvis_cuda.Conversion(raw, run.device, dark=dark, white=white)
    line = np.full((height, *LINE) if height else LINE, DARK, np.uint16)
    with cuvis_cuda.Publisher(run.channel, **raw, device=run.device, conversion=conversion) as belt:
        belt.wait_for_subscribers(1)
        belt.publish(line)  # loads the conversion's kernel
        end = time.monotonic() + WARM_UP + run.seconds
        while time.monotonic() < end:
            belt.publish(line)
        belt.publish(np.full_like(line, WHITE))


def subscriber(run: Run, _: Connection) -> float:
    with contextlib.ExitStack() as stack:
        if run.is_busy and not run.row.calibrates:
            stack.enter_context(model_running(run.device))
        stream = None
        if run.row.has_frames_and_stream and run.device != "host":
            stream = torch.cuda.Stream(run.device)
            stack.enter_context(torch.cuda.stream(stream))
        lines = stack.enter_context(cuvis_cuda.Subscriber(run.channel, "every", stream=stream))
        arrivals = []
        for line in lines:
            line.torch()
            arrivals.append(time.monotonic())
    if lines.counters.missed or (line.numpy() != (1 if run.row.calibrates else WHITE)).any():
        raise SystemExit(f"{run.row.label}: the lines arrived wrong")
    counted = [arrival for arrival in arrivals if arrival > arrivals[1] + WARM_UP]
    return (len(counted) - 1) / (counted[-1] - counted[0])


def neighbour(run: Run, parent: Connection) -> None:
    with model_running(run.device):
        parent.send("running")
        parent.recv()


def serve(role: Callable[[Run, Connection], object], device: str, parent: Connection) -> None:
    torch.set_num_threads(1)
    if device != "host" and role is not camera:
        with model_running(device):
            pass  # starts CUDA and cuBLAS
    parent.send(cuvis_cuda.device_properties(device).name)
    while True:
        parent.send(role(parent.recv(), parent))


class Worker:
    """A process that plays one role in each run."""

    def __init__(
        self, role: Callable[[Run, Connection], object], device: str, deadline: float
    ) -> None:
        # This process never starts CUDA, so it may fork, which spares importing PyTorch again.
        fork = multiprocessing.get_context("fork")
        self.pipe, theirs = fork.Pipe()
        self.process = fork.Process(target=serve, args=(role, device, theirs), daemon=True)
        self.process.start()
        theirs.close()
        self.name, self.deadline = role.__name__, deadline

    def answer(self) -> Any:
        if not self.pipe.poll(max(0, self.deadline - time.monotonic())):
            sys.exit(f"the {self.name} has not answered within the time limit")
        try:
            return self.pipe.recv()
        except EOFError:
            sys.exit(f"the {self.name} has failed")


def lines_a_second(run: Run, sender: Worker, receiver: Worker, other: Worker) -> float:
    has_neighbour = run.is_busy and run.row.calibrates
    if has_neighbour:
        other.pipe.send(run)
        other.answer()
    sender.pipe.send(run)
    receiver.pipe.send(run)
    sender.answer()
    rate: float = receiver.answer()
    if has_neighbour:
        other.pipe.send("stop")
        other.answer()
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="a GPU, or host")
    parser.add_argument("--seconds", type=float, default=0.5, help="timed in each run")
    parser.add_argument("--rounds", type=int, default=7, help="of an idle run and a busy one")
    parser.add_argument("--limit", type=float, default=120, help="seconds for the whole run")
    options = parser.parse_args()
    deadline = time.monotonic() + options.limit
    workers = [Worker(role, options.device, deadline) for role in (camera, subscriber, neighbour)]
    device, *_ = [worker.answer() for worker in workers]
    channels = (f"bench-{os.getpid()}-{number}" for number in itertools.count())
    print_row("lines a second", "idle", "busy", "busy / idle")
    print_row("---", *["--:"] * 3)
    for row in ROWS:
        # The camera's own speed differs by a tenth or more between runs, so one pair says little.
        runs = [
            Run(row, busy, next(channels), options.device, options.seconds)
            for busy in (False, True) * options.rounds
        ]
        rates = [lines_a_second(run, *workers) for run in runs]
        idle, busy = statistics.median(rates[::2]), statistics.median(rates[1::2])
        print_row(row.label, f"{idle:,.0f}", f"{busy:,.0f}", f"{busy / idle:.2f}")
    method = f"medians of {options.rounds} runs of {options.seconds:g} s"
    print(f"\n{device}, PyTorch {torch.__version__}, {method}")


if __name__ == "__main__":
    main()
