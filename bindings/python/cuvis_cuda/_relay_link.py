"""The relay's connection between rank 0 and one other rank, made of PyTorch's process groups."""

import json
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import torch
import torch.distributed as dist

from ._buffer import Buffer
from ._devices import HOST, name_of
from ._errors import DamagedError
from ._making import allocate_pinned, wrap

# JSON, and never a pickle, which would let whoever reaches the port run code.
Message: TypeAlias = dict[str, Any]

# Rank 0 waits for a slow machine for as long as that is there.
_SENDERS_TIMEOUT = timedelta(days=365)
_FIRST_BYTES = 4096  # of a message, which go with its length
_MAX_MESSAGE_BYTES = 1 << 30


class Link:
    """Each machine has a link of its own, so that a slow one does not slow the others down.

    Every rank must create every link, in the same order. Messages go by gloo. Pixels go by NCCL if
    a `gpu` is given, and else by gloo too.
    """

    def __init__(self, peer: int, gpu: int | None, timeout: float) -> None:
        self.peer, self._gpu = peer, gpu
        limit = _SENDERS_TIMEOUT if dist.get_rank() == 0 else timedelta(seconds=timeout)
        self._messages = dist.new_group([0, peer], limit, "gloo")
        self._pixels = self._messages if gpu is None else dist.new_group([0, peer], limit, "nccl")
        self._stream = None if gpu is None else torch.cuda.Stream(gpu)
        self._staging: Buffer | None = None

    def send(self, message: Message) -> None:
        text = json.dumps(message).encode()
        data = bytearray((len(text).to_bytes(8, "little") + text).ljust(_FIRST_BYTES))
        for part in torch.frombuffer(data, dtype=torch.uint8).tensor_split([_FIRST_BYTES]):
            if len(part):
                dist.broadcast(part, 0, self._messages)

    def receive(self) -> Message:
        data = torch.empty(_FIRST_BYTES, dtype=torch.uint8)
        dist.broadcast(data, 0, self._messages)
        text = data.numpy().tobytes()
        end = 8 + int.from_bytes(text[:8], "little")
        if end > _MAX_MESSAGE_BYTES:
            raise DamagedError(f"rank 0 announced a message of {end:,} bytes")
        if end > _FIRST_BYTES:
            rest = torch.empty(end - _FIRST_BYTES, dtype=torch.uint8)
            dist.broadcast(rest, 0, self._messages)
            text += rest.numpy().tobytes()
        message: Message = json.loads(text[8:end])
        return message

    def confirm(self) -> None:
        """Both ends call it. On rank 0 it returns once the peer has called it."""
        dist.broadcast(torch.zeros(1), self.peer, self._messages)

    def send_pixels(self, source: Buffer) -> None:
        """Returns when `source` is no longer needed."""
        if self._stream is not None:
            with torch.cuda.stream(self._stream):
                self._broadcast(_bytes_of(source).to(name_of(self._gpu or 0)))
        elif source._device() == HOST:
            self._broadcast(_bytes_of(source))
        else:
            staging = self._staging_for(source)
            source.download(staging.numpy())
            self._broadcast(_bytes_of(staging))

    def receive_pixels(self, target: Buffer) -> None:
        """Returns when `target` is complete."""
        if self._stream is not None:
            with torch.cuda.stream(self._stream):
                into = _bytes_of(target)
                on_gpu = (
                    into if into.is_cuda else torch.empty_like(into, device=self._stream.device)
                )
                self._broadcast(on_gpu)
                if on_gpu is not into:
                    into.copy_(on_gpu)
        elif target._device() == HOST:
            self._broadcast(_bytes_of(target))
        else:
            staging = self._staging_for(target)
            self._broadcast(_bytes_of(staging))
            target.upload(staging.numpy())

    def _broadcast(self, tensor: Any) -> None:
        dist.broadcast(tensor, 0, self._pixels)
        if self._stream is not None:
            self._stream.synchronize()

    def _staging_for(self, on_gpu: Buffer) -> Buffer:
        """Gloo's broadcast would write a GPU tensor back to its source, so it gets host memory."""
        if self._staging is None or self._staging.nbytes < on_gpu.nbytes:
            self._staging = allocate_pinned(on_gpu.nbytes, on_gpu.device)
        return self._staging.slice(0, on_gpu.nbytes)


def _bytes_of(memory: Buffer) -> Any:
    """Neither gloo nor NCCL takes uint16."""
    if memory._device() != HOST:
        return memory.torch().reshape(-1).view(torch.uint8)
    # A frame's own tensor would map its pages anew, to protect them. A broadcast only reads them.
    view = wrap(memory.address, memory.nbytes, HOST)
    return torch.from_numpy(np.asarray(view))
