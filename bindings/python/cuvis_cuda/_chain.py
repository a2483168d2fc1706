"""A chain of spectral steps, between Python's terms and the library's."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from . import _core
from ._errors import ArgumentError
from ._file_options import PathLike


@dataclasses.dataclass(frozen=True)
class Step:
    """One step, as the functions of `cuvis_cuda.steps` make it. `kind` is that function's name."""

    kind: str
    values: tuple[tuple[float, ...], ...] = ()
    bias: tuple[float, ...] = ()
    wavelengths: tuple[float, ...] = ()
    fwhm: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    window: int = 0
    order: int = 0
    derivative: int = 0
    threshold: float | None = None

    def __repr__(self) -> str:
        shown = [f"{len(self.values)} x {len(self.values[0])}"] if self.values else []
        for field in dataclasses.fields(self)[3:]:
            if (value := getattr(self, field.name)) != field.default:
                is_long = isinstance(value, tuple) and len(value) > 8
                shown.append(f"{len(value)} {field.name}" if is_long else f"{field.name}={value}")
        return f"<cuvis_cuda.steps.{self.kind}({', '.join(shown)})>"


# Lists may be nested, since one model can take several steps.
Chain: TypeAlias = Step | Iterable["Chain"]


def _flattened(chain: object) -> Iterator[Step]:
    if isinstance(chain, Step):
        yield chain
    elif isinstance(chain, list | tuple | Iterator):
        for part in chain:
            yield from _flattened(part)
    elif hasattr(chain, "fit"):
        raise ArgumentError(f"a {type(chain).__name__} is no step; pass it to steps.from_sklearn")
    elif callable(chain) and (name := getattr(chain, "__name__", None)):
        raise ArgumentError(f"the function {name} is no step; call one of cuvis_cuda.steps")
    else:
        raise ArgumentError(f"a {type(chain).__name__} is no step; use those of cuvis_cuda.steps")


def native_chain(chain: "Chain | PathLike | None") -> _core.Steps:
    """Hands the steps to the library, which checks them, or has it read them from a file."""
    if isinstance(chain, str | bytes | os.PathLike):
        return _core.load_steps(os.fsencode(chain))
    native = _core.Steps()
    for step in _flattened(() if chain is None else chain):
        native.append(tuple(getattr(step, field.name) for field in dataclasses.fields(step)))
    return native


def steps_in(native: _core.Steps) -> list[Step]:
    def frozen(field: Any) -> Any:
        return tuple(map(frozen, field)) if isinstance(field, list) else field

    return [Step(*map(frozen, fields)) for fields in native.fields()]
