"""One exception for each kind of failure."""


class Error(Exception):
    """Any failure of this package. The message names the operation, the object and the cause."""


class ArgumentError(Error, ValueError):
    """An argument is unknown, out of range, or does not fit the others."""


class HandleError(Error, ValueError):
    """An object is closed, or was inherited through a fork."""


class NotFoundError(Error, KeyError):
    """There is no such key, name or channel."""

    __str__ = Error.__str__  # KeyError's would put the message in quotes


class NotAvailableError(Error):
    """There is no driver, GPU or backend for this."""


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has no memory left."""


class DriverError(Error):
    """The CUDA driver reported a failure."""


class SystemCallError(Error, OSError):
    """A system call failed: a full disk, no file descriptors left."""


class MissingFileError(Error, FileNotFoundError):
    """A file or folder does not exist."""


class DamagedError(Error, ValueError):
    """A file, payload or message is malformed."""


class UnsupportedError(Error):
    """Something is well-formed, but of a kind that is not handled."""


class LimitError(Error):
    """A stated limit was passed."""


class CancelledError(Error):
    """The progress callback returned False."""


class TimedOutError(Error, TimeoutError):
    """The time to wait is up."""


class EndedError(Error):
    """The export has ended."""


class UnreachableError(Error, ConnectionError):
    """The other process is gone, or its socket is out of reach."""


class AccessError(Error, PermissionError):
    """The other user is not trusted, or the memory is read-only."""


class CompileError(Error):
    """The driver could not compile or load a module."""


class InternalError(Error):
    """A fault of this package."""


class ClosedError(Error):
    """The channel has ended, and no frame is due."""


class PublisherDiedError(ClosedError):
    """The channel has ended because its publisher was killed or crashed, and no frame is due."""


class InUseError(Error):
    """Another publisher has the name."""


# By cuvis_cuda_error_kind_t.
BY_KIND: dict[int, type[Error]] = {
    0: Error,
    1: ArgumentError,
    2: HandleError,
    3: NotFoundError,
    4: NotAvailableError,
    5: OutOfMemoryError,
    6: DriverError,
    7: SystemCallError,
    8: MissingFileError,
    9: DamagedError,
    10: UnsupportedError,
    11: LimitError,
    12: CancelledError,
    13: TimedOutError,
    14: EndedError,
    15: UnreachableError,
    16: AccessError,
    17: CompileError,
    18: InternalError,
    19: ClosedError,
    20: InUseError,
}
