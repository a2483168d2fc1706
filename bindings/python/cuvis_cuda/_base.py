"""What the package's classes and arguments have in common."""

import contextlib
import logging
import operator
from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar, get_args

from ._errors import ArgumentError

log = logging.getLogger("cuvis_cuda")

# In the order of their C constants.
Backend = Literal["auto", "pool", "legacy", "vmm", "host"]
BACKENDS: tuple[Backend, ...] = get_args(Backend)

_Self = TypeVar("_Self", bound="Closing")


class Closing:
    """An object that a `with` block closes. Without one it is closed when it is collected."""

    __slots__ = ()

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@contextlib.contextmanager
def each_message_once() -> Iterator[None]:
    """Keeps the log from repeating itself, for a call that reads one header twice."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_seen = record.getMessage() in seen
        seen.add(record.getMessage())
        return not was_seen

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def choice(what: str, name: str, names: Sequence[str]) -> int:
    """Returns the index of `name` in `names`, or raises an error that lists the choices."""
    if name not in names:
        raise ArgumentError(f"{name!r} is no {what}; choose from {', '.join(map(repr, names))}")
    return names.index(name)


def backend_number(backend: Backend) -> int:
    return choice("backend", backend, BACKENDS)


def unsigned(what: str, number: int, bits: int = 64) -> int:
    if not 0 <= operator.index(number) < 1 << bits:
        raise ArgumentError(f"{what} is {number}, which is not from 0 to below 2^{bits}")
    return operator.index(number)
