"""From one file to another, in bounded memory."""

import contextlib
import os
from typing import Any

from . import _core
from ._base import each_message_once
from ._conversion import Conversion
from ._devices import Device
from ._errors import ArgumentError
from ._file_info import open_any, would_replace
from ._file_options import Axes, Compression, PathLike, Progress, axes_text, compression_number
from ._files import Measurement
from ._operands import path_of
from ._windows import Window


def convert_file(
    source: PathLike,
    target: PathLike,
    device: Device = None,
    *,
    key: str | None = None,
    axes: Axes | None = None,
    target_axes: Axes | None = None,
    compression: Compression = None,
    flags: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Converts a file that `load` reads into one that `Image.save` writes.

    ENVI, TIFF and .npy pass through a few lines at a time, so they may be larger than memory. The
    `options` are those of a `Conversion`. `key` and `axes` are for the source, as in `load`, and
    `target_axes` and `compression` for the target. With `flags`, those of `Conversion.flags` are
    saved beside an ENVI target.

    A target that would replace the source or a reference is refused. A failure leaves the folder as
    it was.
    """
    inputs = {"input": source} | {
        name: options.get(name) for name in ("dark", "white", "white_dark")
    }
    for role, given in inputs.items():
        if (path := path_of(given)) is not None and would_replace(target, path):
            raise ArgumentError(
                f"writing {os.fsdecode(target)} could replace the {role} {os.fsdecode(path)}; "
                "name another output"
            )
    with each_message_once():
        file = open_any(source, key, axes)
        with contextlib.closing(file), Conversion(file.info()[0], device, **options) as conversion:
            if isinstance(file, _core.File):
                how = compression_number(compression), axes_text(target_axes), bool(flags)
                conversion._plan.convert_file(file, os.fsencode(target), *how, progress)
                return
            cube = file.read(conversion._ordinal, Window(), None)
            with Measurement({"cube": conversion(cube)}) as result:
                if flags:
                    result["cube_info_layer"] = conversion.flags(cube)
                result.save(target, compression=compression, axes=target_axes, progress=progress)
