"""One rank of the relay, from joining the others to its end."""

import argparse
import contextlib
import functools
import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from typing import NoReturn, get_args

import torch
import torch.distributed as dist

from ._devices import HOST, device_count, device_properties, name_of, ordinal_of
from ._errors import ArgumentError, Error
from ._relay_link import Link
from ._relay_meeting import Meeting
from ._relay_receiver import Receiver
from ._relay_sender import Outbox, Sender
from ._subscriber import Policy


def run(options: argparse.Namespace) -> None:
    with _crashing_on_errors(f"relaying {options.name}"):
        meeting, done = Meeting(), threading.Event()
        watcher = _start("watching the other ranks", functools.partial(meeting.watch, done))
        meeting.start_process_group(options.timeout)
        _relay(options)
        done.set()
        watcher.join()
        dist.destroy_process_group()


def _crash(reason: str) -> NoReturn:
    """Ends the process without closing its channel, which subscribers see as a crash."""
    print(f"cuvis_cuda.relay: rank {os.environ['RANK']}: {reason}", file=sys.stderr, flush=True)
    os._exit(1)


@contextlib.contextmanager
def _crashing_on_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        _crash(f"{doing}: {error if isinstance(error, Error) else repr(error)}")


def _start(doing: str, work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=_crashing_on_errors(doing)(work))
    thread.start()
    return thread


def _all_use_nccl(options: argparse.Namespace, device: int) -> bool:
    """Compares the ranks' options and GPUs."""
    gpu = 0
    may_use_nccl = device != HOST and options.backend != "gloo" and dist.is_nccl_available()
    if may_use_nccl and torch.cuda.is_available():
        gpu = 1 + zlib.crc32(device_properties(device).uuid.encode())
    own = [
        get_args(Policy).index(options.policy),
        options.backend == "gloo",
        options.backend == "nccl",
        gpu,
    ]
    rows = [torch.zeros(len(own), dtype=torch.int64) for _ in range(dist.get_world_size())]
    dist.all_gather(rows, torch.tensor(own, dtype=torch.int64))
    policies, wants_gloo, wants_nccl, gpus = torch.stack(rows, 1).tolist()
    if len(set(policies)) > 1:
        raise ArgumentError("the ranks were given different policies")
    uses_nccl = all(gpus) and len(set(gpus)) == len(gpus) and not any(wants_gloo)
    if any(wants_nccl) and not uses_nccl:
        raise ArgumentError(
            "nccl needs a GPU of its own for every rank, and none with --backend gloo"
        )
    return uses_nccl


def _relay(options: argparse.Namespace) -> None:
    device = ordinal_of(options.device or (0 if device_count() else HOST))
    rank, ranks = dist.get_rank(), dist.get_world_size()
    gpu = device if _all_use_nccl(options, device) else None
    if gpu is not None:
        torch.cuda.set_device(gpu)
    links = [Link(peer, gpu, options.timeout) for peer in range(1, ranks)]
    task = f"publishes {options.name} on {name_of(device)}" if rank else f"sends {options.name}"
    print(f"rank {rank} of {ranks} {task}, by {'gloo' if gpu is None else 'nccl'}", flush=True)
    if rank == 0:
        has_closed = _send(options, links, gpu)
    else:
        # The variable keeps the channel open until the crash.
        is_live = options.policy == "latest"
        receiver = Receiver(options.name, device, is_live, options.wait, links[rank - 1])
        has_closed = receiver.run()
    if not has_closed:
        _crash(f"the publisher of {options.name} has died")


def _send(options: argparse.Namespace, links: list[Link], gpu: int | None) -> bool:
    """Returns False if the camera's publisher died."""
    outboxes = [Outbox(link, options.policy == "latest") for link in links]
    threads = [
        _start(f"the link to rank {link.peer}", outbox.send_all)
        for link, outbox in zip(links, outboxes, strict=True)
    ]
    # A frame that was bound to no stream would wait for the NCCL kernel of the slowest link.
    stream = None if gpu is None else torch.cuda.Stream(gpu)
    has_closed = Sender(options.name, options.policy, outboxes, stream).run(options.follow)
    for thread in threads:
        thread.join()
    return has_closed
