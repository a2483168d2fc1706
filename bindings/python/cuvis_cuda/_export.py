"""A live export."""

from . import _core
from ._base import BACKENDS, Backend, Closing, backend_number


class Export(Closing):
    """Lets other processes open memory until it is closed. It keeps the memory alive itself.

    It first waits for this process's GPU work. Any backend but "auto" and the memory's own exports
    a snapshot. The first export of private host memory copies it once, and keeps its address.
    """

    def __init__(self, memory: _core.Memory, backend: Backend = "auto") -> None:
        self._export = _core.export(memory, backend_number(backend))

    @property
    def payload(self) -> bytes:
        """208 bytes for `cuvis_cuda.open`, in the format of the cuvis SDK's Python package."""
        return self._export.payload()

    @property
    def descriptor(self) -> bytes:
        """184 bytes for `cuvis_cuda.open` or C's `cuvis_cuda_ipc_open`."""
        return self._export.descriptor()

    @property
    def backend(self) -> Backend:
        """The real one, never "auto"."""
        return BACKENDS[self._export.info()[0]]

    @property
    def is_snapshot(self) -> bool:
        """Whether it shares a copy of the memory."""
        return self._export.info()[1]

    def close(self) -> None:
        """Ends the export. What has been opened stays valid."""
        self._export.close()

    def __repr__(self) -> str:
        if self._export.closed:
            return "<cuvis_cuda.Export closed>"
        return f"<cuvis_cuda.Export {'of a snapshot ' * self.is_snapshot}through {self.backend}>"
