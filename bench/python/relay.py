"""Measures the relay beside a bare loop of `torch.distributed.broadcast`.

Both run between two ranks on this machine, by gloo over the loopback interface. The relay has the
policy "every", and is timed at a subscriber of rank 1. The camera publishes slots without a copy.
"""

import argparse
import contextlib
import multiprocessing
import os
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

import torch
import torch.distributed as dist

import cuvis_cuda
from cuvis_cuda import relay
from pairs import SHAPE, VALUE, print_row

NAME = "camera"
SLOTS = 6
WARM_UPS = 2 * SLOTS  # the first use of a slot also maps its pages
ROUNDS = 3

Part = Callable[[argparse.Namespace, Connection], None]


def broadcast(options: argparse.Namespace, result: Connection) -> None:
    dist.init_process_group("gloo")
    device = "cpu" if options.device == "host" else options.device
    cube = torch.full(options.shape, VALUE, dtype=torch.int16, device=device).view(torch.uint8)
    times = []
    for _ in range(WARM_UPS + options.frames):
        dist.broadcast(cube, 0)
        times.append(time.perf_counter())
    dist.barrier()
    if dist.get_rank() == 1:
        result.send(options.frames / (times[-1] - times[WARM_UPS - 1]))


def run_relay(options: argparse.Namespace, _: Connection) -> None:
    sys.argv = ["relay", NAME, "--policy=every", "--wait=1", f"--device={options.device}"]
    with contextlib.redirect_stdout(None):
        relay.main()


def publish(options: argparse.Namespace, _: Connection) -> None:
    with cuvis_cuda.Publisher(NAME, options.shape, "int16", options.device, slots=SLOTS) as camera:
        slots = [camera.acquire() for _ in range(SLOTS)]
        while slots:
            slots.pop().fill(VALUE)
        camera.wait_for_subscribers(1)
        for _number in range(WARM_UPS + options.frames):
            camera.publish(camera.acquire(), complete=True)


def subscribe(options: argparse.Namespace, result: Connection) -> None:
    times = []
    for frame in cuvis_cuda.Subscriber(NAME, "every"):
        times.append(time.perf_counter())
        if frame.sequence == WARM_UPS + options.frames and not (frame.numpy() == VALUE).all():
            sys.exit("the relay gave a wrong frame")
    if len(times) != WARM_UPS + options.frames:
        sys.exit(f"the relay gave only {len(times)} frames")
    result.send(options.frames / (times[-1] - times[WARM_UPS - 1]))


def rate_of(options: argparse.Namespace, deadline: float, *parts: Part) -> float:
    """Runs each part in a process, on rank 0 and rank 1 in turn, and returns the rate they send."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        os.environ["MASTER_PORT"] = str(unused.getsockname()[1])
    # This process has started neither CUDA nor a thread, so it may fork, which spares the imports.
    context = multiprocessing.get_context("fork")
    results, result = context.Pipe(duplex=False)
    with contextlib.ExitStack() as undo:
        folders = [undo.enter_context(tempfile.TemporaryDirectory()) for _ in range(2)]
        for number, part in enumerate(parts):
            os.environ |= {"RANK": str(number % 2), "CUVIS_CUDA_SOCKET_DIR": folders[number % 2]}
            process = context.Process(target=partial(part, options, result))
            process.start()
            undo.callback(process.kill)
            undo.callback(process.join, 1)
        if not results.poll(max(deadline - time.monotonic(), 0)):
            sys.exit("the time limit has passed")
        rate: float = results.recv()
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="host", help="or a GPU, which both ranks then share")
    parser.add_argument("--shape", default="x".join(map(str, SHAPE)), help="of a cube")
    parser.add_argument("--frames", type=int, default=24, help="that are timed in each round")
    parser.add_argument("--limit", type=float, default=60, help="seconds for the whole run")
    options = parser.parse_args()
    options.shape = tuple(map(int, options.shape.split("x")))
    deadline = time.monotonic() + options.limit
    os.environ |= {"MASTER_ADDR": "127.0.0.1", "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    rounds: list[tuple[float, float]] = []
    took = 0.0
    while len(rounds) < ROUNDS and (start := time.monotonic()) + 1.2 * took < deadline:
        ours = rate_of(options, deadline, run_relay, run_relay, publish, subscribe)
        rounds.append((ours, rate_of(options, deadline, broadcast, broadcast)))
        took = time.monotonic() - start
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    print_row("operation", "cuvis_cuda", "compared with", "", "ratio")
    print_row("---", "--:", "---", "--:", "--:")
    label = f"cubes through the relay on {options.device}, median of {len(rounds)} rounds"
    print_row(
        label, f"{ours:.1f} /s", "a loop of `broadcast`", f"{bare:.1f} /s", f"{ours / bare:.2f}"
    )


if __name__ == "__main__":
    main()
