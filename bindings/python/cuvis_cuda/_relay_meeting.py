"""How the relay's ranks find each other, also after torchrun has restarted them.

torchrun keeps its store across restarts, with the addresses of ranks that have died. So rank 0
gives each attempt a random name, and the ranks use only the keys under that name.
"""

import os
import threading
import time
import uuid
from datetime import timedelta
from typing import Any

import torch.distributed as dist

from ._errors import UnreachableError

_ATTEMPT = "cuvis_cuda.relay/attempt"
_POLL_SECONDS = 0.05
_WATCH_SECONDS = 1


class Meeting:
    """Waits without a limit until all ranks are there."""

    def __init__(self) -> None:
        self._store, self._rank, self._ranks = next(dist.rendezvous("env://"))
        self._tokens: dict[int, bytes] = {}
        self._attempt = self._gather() if self._rank == 0 else self._join()

    def start_process_group(self, timeout: float) -> None:
        dist.init_process_group(
            "gloo",
            store=dist.PrefixStore(self._attempt, self._store),
            rank=self._rank,
            world_size=self._ranks,
            timeout=timedelta(seconds=timeout),
        )

    def watch(self, done: threading.Event) -> None:
        """On rank 0, raises if a rank joins again. A machine that lost power closed no socket."""
        if self._rank != 0:
            return
        # A connection of its own, since a wait of the process group blocks the other.
        store: Any = dist.TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
        while not done.wait(_WATCH_SECONDS):
            for rank, token in self._tokens.items():
                if store.get(f"{self._attempt}/joined/{rank}") != token:
                    raise UnreachableError(f"rank {rank} has been started anew")

    def _gather(self) -> str:
        self._store.set(_ATTEMPT, attempt := uuid.uuid4().hex)
        keys = {rank: f"{attempt}/joined/{rank}" for rank in range(1, self._ranks)}
        while not self._store.check(list(keys.values())):
            time.sleep(_POLL_SECONDS)
        for rank, key in keys.items():
            self._tokens[rank] = self._store.get(key)
            self._store.set(f"{attempt}/admitted/{self._tokens[rank].decode()}", "")
        return attempt

    def _join(self) -> str:
        """The attempt in the store may be a past one, which never admits this rank's new token."""
        token = uuid.uuid4().hex
        while True:
            if self._store.check([_ATTEMPT]):
                attempt: str = self._store.get(_ATTEMPT).decode()
                self._store.set(f"{attempt}/joined/{self._rank}", token)
                if self._store.check([f"{attempt}/admitted/{token}"]):
                    return attempt
            time.sleep(_POLL_SECONDS)
