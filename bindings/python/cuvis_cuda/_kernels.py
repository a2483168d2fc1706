"""Loading and launching GPU code."""

import os
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np

from . import _core
from ._base import Closing, unsigned
from ._buffer import Buffer
from ._devices import Device, StreamLike, name_of, ordinal_of
from ._errors import ArgumentError
from ._geometry import ElementType, format_of
from ._keeping import keep_until_done
from ._sources import ForeignArray, foreign_array_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class JitOptions(TypedDict, total=False):
    """How the driver compiles PTX."""

    max_registers: int
    threads_per_block: int
    optimization_level: int
    target: int
    prefer_binary: bool
    debug_info: bool
    line_info: bool
    verbose: bool


class FunctionAttributes(NamedTuple):
    """What a kernel needs."""

    shared_bytes: int
    constant_bytes: int
    local_bytes: int
    max_threads_per_block: int
    registers: int
    ptx_version: int
    binary_version: int


def _extents(what: str, given: int | Sequence[int]) -> tuple[int, ...]:
    extents = tuple(given) if isinstance(given, Sequence) else (given,)
    if not 1 <= len(extents) <= 3 or 0 in extents:
        raise ArgumentError(f"launch: the {what} {given} needs 1 to 3 extents, each at least 1")
    return tuple(unsigned(f"an extent of the {what}", each, 32) for each in (*extents, 1, 1)[:3])


class Function(Closing):
    """A kernel from `Module.function`, which keeps its module loaded."""

    def __init__(self, function: _core.Function, name: str, device: int) -> None:
        self.name = name
        self._function = function
        self._device = device

    @property
    def attributes(self) -> FunctionAttributes:
        """What it needs."""
        return FunctionAttributes(*self._function.attributes())

    def launch(
        self,
        *arguments: object,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        shared_bytes: int = 0,
        stream: "StreamLike | None" = None,
    ) -> None:
        """Enqueues the kernel, by default on the default stream, and returns.

        A buffer, an image or a contiguous GPU tensor is passed as its address. Any other argument
        is `bytes`, or a NumPy scalar of exactly the parameter's type.
        """
        on = _core.stream_address(stream)
        sources: list[ForeignArray] = []
        values = [self._value_of(argument, on, sources) for argument in arguments]
        shape = _extents("grid", grid), _extents("block", block)
        self._function.launch(*shape, unsigned("shared_bytes", shared_bytes), on, values)
        if sources:
            keep_until_done(sources, self._device, on)

    def _value_of(self, argument: object, stream: int, sources: list[ForeignArray]) -> bytes:
        """The bytes of a parameter. Another library's array is added to `sources`."""
        if isinstance(argument, np.generic | bytes):
            return argument if isinstance(argument, bytes) else argument.tobytes()
        if isinstance(argument, int | float):
            raise ArgumentError(
                f"launch: {argument} has no size; give the parameter's type, as in numpy.int32(1)"
            )
        if isinstance(argument, Buffer) and (argument.device != "host" or argument.pinned):
            return struct.pack("P", argument.address)
        source = foreign_array_of(argument, stream)
        if source.is_copy or source.device != self._device:
            raise ArgumentError(
                f"launch: {self.name} needs arrays without gaps on {name_of(self._device)}"
            )
        sources.append(source)
        return struct.pack("P", source.address)

    def close(self) -> None:
        """Gives this reference to the module up."""
        self._function.close()

    def __repr__(self) -> str:
        return f"<cuvis_cuda.Function {self.name}{' closed' * self._function.closed}>"


class Texture(Closing):
    """A texture reference from `Module.texture`. Its binding outlives it."""

    def __init__(self, texture: _core.Texture, name: str) -> None:
        self.name = name
        self._texture = texture

    def bind(self, buffer: Buffer, dtype: ElementType, channels: int = 1) -> None:
        """Binds a whole buffer, as texels of 1, 2 or 4 elements. The module keeps it alive."""
        self._texture.bind(buffer, format_of(dtype), channels)

    def close(self) -> None:
        """Gives this reference to the module up."""
        self._texture.close()

    def __repr__(self) -> str:
        return f"<cuvis_cuda.Texture {self.name}{' closed' * self._texture.closed}>"


class Module(Closing):
    """Code on a GPU: PTX as text, a cubin or fatbin as bytes, or any of them from a `Path`."""

    def __init__(
        self,
        code: str | bytes | os.PathLike[str],
        device: Device = None,
        **options: "Unpack[JitOptions]",
    ) -> None:
        self._device = ordinal_of(device)
        jit = _core.JitOptions(**options)
        if isinstance(code, os.PathLike):
            self._module = _core.load_module_file(self._device, os.fsencode(code), jit)
        else:
            self._module = _core.load_module(self._device, code, jit)

    @property
    def compile_ms(self) -> float:
        """Time in the compiler and linker, as the driver reports it."""
        return self._module.info()[0]

    @property
    def log(self) -> str:
        """What the compiler said."""
        return self._module.info()[1]

    def function(self, name: str) -> Function:
        """Looks up a kernel by its mangled name."""
        return Function(self._module.function(name), name, self._device)

    def variable(self, name: str) -> Buffer:
        """Looks up a global variable, as a buffer of its size."""
        return Buffer(self._module.variable(name))

    def texture(self, name: str) -> Texture:
        """Looks up a texture reference, which PTX declares as `.texref`."""
        return Texture(self._module.texture(name), name)

    def close(self) -> None:
        """Unloads it, once all that was looked up in it is closed too."""
        self._module.close()

    def __repr__(self) -> str:
        state = "closed" if self._module.closed else f"on {name_of(self._device)}"
        return f"<cuvis_cuda.Module {state}>"
