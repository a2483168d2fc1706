"""Broadcasts a channel's frames from rank 0 to all ranks, each of which prints their means.

Start it with torchrun, or set RANK and WORLD_SIZE. Rank 0 runs on the publisher's machine.
"""

import argparse
import os
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import torch
import torch.distributed as dist

import cuvis_cuda

# A header holds a frame's sequence number, element type and three extents. Frames count from 1.
NO_FRAME = [0] * 5


def transport_device(device: torch.device) -> torch.device:
    """Gloo's broadcast writes to its source on a GPU, and a frame is read-only: use the host."""
    return torch.device("cpu") if dist.get_backend() == "gloo" else device


def broadcast_header(header: list[int], device: torch.device) -> list[int]:
    tensor = torch.tensor(header, device=device)
    dist.broadcast(tensor, src=0)
    return list(tensor.tolist())


def broadcast_cube(cube: torch.Tensor) -> None:
    dist.broadcast(cube.view(torch.uint8), src=0)  # neither gloo nor nccl takes uint16


def send(channel: str, device: torch.device, timeout: float) -> Iterator[tuple[int, torch.Tensor]]:
    with cuvis_cuda.Subscriber(channel, policy="every") as subscriber:
        while True:
            try:
                frame = subscriber.receive(timeout)
            except cuvis_cuda.PublisherDiedError:
                raise  # the other ranks fail with this one
            except cuvis_cuda.ClosedError:
                break
            cube = frame.torch().to(device)  # no copy, unless the channel is on another device
            broadcast_header([frame.sequence, ord(frame.dtype.char), *frame.shape], device)
            broadcast_cube(cube.to(transport_device(device)))
            yield frame.sequence, cube
    broadcast_header(NO_FRAME, device)


def receive(device: torch.device) -> Iterator[tuple[int, torch.Tensor]]:
    while (header := broadcast_header(NO_FRAME, device)) != NO_FRAME:
        sequence, element, *shape = header
        dtype = getattr(torch, np.dtype(chr(element)).name)
        cube = torch.empty(shape, dtype=dtype, device=transport_device(device))
        broadcast_cube(cube)
        yield sequence, cube.to(device)


def main() -> None:
    gpus = torch.cuda.device_count()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("channel")
    parser.add_argument("--backend", choices=["gloo", "nccl"], default="nccl" if gpus else "gloo")
    parser.add_argument("--init-method", default="env://", help="or file://PATH, tcp://HOST:PORT")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to wait for a frame")
    options = parser.parse_args()
    if not {"RANK", "WORLD_SIZE"} <= os.environ.keys():
        parser.error("start it with torchrun, or set RANK and WORLD_SIZE")
    rank = int(os.environ["RANK"])

    device = torch.device("cpu")
    if gpus:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", rank)) % gpus)
        torch.cuda.set_device(device)
    dist.init_process_group(
        options.backend,
        options.init_method,
        timedelta(seconds=options.timeout + 30),  # rank 0 gives up first, since it knows why
        world_size=int(os.environ["WORLD_SIZE"]),
        rank=rank,
    )
    frames = send(options.channel, device, options.timeout) if rank == 0 else receive(device)
    for sequence, cube in frames:
        form = f"{tuple(cube.shape)} {cube.dtype} on {cube.device.type}"
        print(f"rank {rank}: frame {sequence}, {form}, mean {cube.float().mean():.2f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
