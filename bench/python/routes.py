"""The ways to hand a finished cube to PyTorch in another process."""

import itertools
import os
from functools import partial
from typing import Any

import torch
import torch.multiprocessing  # lets tensors pass through the queues

import cuvis_cuda
from pairs import SHAPE, VALUE, Half, Links, Route, publish

_RING = 3


def _cubes(links: Links) -> list[torch.Tensor]:
    device = links.torch_device
    cubes = [torch.full(SHAPE, VALUE, dtype=torch.int16, device=device) for _ in range(_RING)]
    cuvis_cuda.synchronize(links.device)
    return [cube.share_memory_() for cube in cubes]


def _put_in_queue(name: str, links: Links) -> Half:
    for cube in itertools.cycle(_cubes(links)):
        yield partial(getattr(links, name).put, cube)


def _get_from_queue(name: str, links: Links) -> Half:
    while True:
        yield getattr(links, name).get


def _get_and_keep_mapped(links: Links) -> Half:
    """PyTorch maps a tensor's memory anew, unless the receiver still holds an earlier one of it."""
    kept = []

    def get_and_keep() -> Any:
        kept.append(links.queue.get())
        return kept[-1]

    for _ in range(_RING):
        yield get_and_keep
    yield from _get_from_queue("queue", links)


def _send_index(links: Links, *, bare: bool) -> Half:
    ring, pipe = _cubes(links), links.pipe[1]
    links.simple_queue.put(ring)
    for index in itertools.cycle(range(_RING)):
        yield (
            partial(os.write, pipe.fileno(), bytes([index])) if bare else partial(pipe.send, index)
        )


def _receive_index(links: Links, *, bare: bool) -> Half:
    ring, pipe = links.simple_queue.get(), links.pipe[0]
    descriptor = pipe.fileno()
    while True:
        yield (lambda: ring[os.read(descriptor, 1)[0]]) if bare else (lambda: ring[pipe.recv()])


def _subscribe(links: Links, *, spin: bool, shortcut: bool = False) -> Half:
    with cuvis_cuda.Subscriber(links.channel, "every", spin=spin) as frames:
        while shortcut:
            yield lambda: next(frames).torch()
        while True:
            yield lambda: torch.from_dlpack(next(frames))


def _queue_route(label: str, name: str) -> Route:
    return Route(label, partial(_put_in_queue, name), partial(_get_from_queue, name))


def _ring_route(label: str, *, bare: bool) -> Route:
    return Route(label, partial(_send_index, bare=bare), partial(_receive_index, bare=bare))


def _our_route(label: str, *, spin: bool, shortcut: bool = False, copy: bool = False) -> Route:
    receive = partial(_subscribe, spin=spin, shortcut=shortcut)
    return Route(label, partial(publish, copy=copy), receive)


ROUTES = {
    "queue": _queue_route("torch.multiprocessing.Queue, a tensor per frame", "queue"),
    "mapped_queue": Route(
        "the same, while the receiver keeps the memory mapped",
        partial(_put_in_queue, "queue"),
        _get_and_keep_mapped,
    ),
    "ring": _ring_route("ring of tensors shared once, index through a Pipe", bare=False),
    "asleep": _our_route("cuvis_cuda, asleep", spin=False),
    "spinning": _our_route("cuvis_cuda, spinning", spin=True),
    "asleep_shortcut": _our_route("cuvis_cuda, asleep, `frame.torch()`", spin=False, shortcut=True),
    "spinning_shortcut": _our_route(
        "cuvis_cuda, spinning, `frame.torch()`", spin=True, shortcut=True
    ),
    "asleep_copy": _our_route("cuvis_cuda, asleep, `publish(cube)`", spin=False, copy=True),
    "spinning_copy": _our_route("cuvis_cuda, spinning, `publish(cube)`", spin=True, copy=True),
    "simple_queue": _queue_route("torch.multiprocessing.SimpleQueue", "simple_queue"),
    "wake": _ring_route("the ring, with one byte by `os.write`", bare=True),
}
