"""A conversion's sources, targets and references as memory that the library takes."""

import os

import numpy as np

from . import _core
from ._base import backend_number
from ._buffer import Buffer
from ._devices import HOST, name_of
from ._errors import ArgumentError
from ._geometry import Geometry, is_element_type
from ._making import copied, seen
from ._sources import Source, host_array, is_jax_array, is_tensor, source_of


def _operand_of(array: Source, form: Geometry, upload_to: int | None = None) -> _core.Memory:
    """An array has no description, so it is a plain buffer, which the plan describes.

    One of another form becomes an image, so that the library's refusal names both forms.
    """
    given = Geometry.of(array.shape, array.dtype, form.layout_name)
    if given != form:
        description = given.described(None, None)
        if upload_to is None:
            return seen(array, description)
        return copied(array, description, upload_to)
    if upload_to is not None:
        return _core.allocate_from(upload_to, array.address, array.nbytes, backend_number("auto"))
    memory = _core.wrap(array.device, array.address, array.nbytes, array.owner)
    if array.read_only:
        memory._make_read_only()
    return memory


def source_on(device: int, data: object, form: Geometry, stream: int) -> _core.Memory:
    """Data on the host is uploaded to a GPU. Whatever else is amiss, the library names."""
    if isinstance(data, Buffer):
        return data.copy(device) if device != HOST and data._device() == HOST else data
    source = source_of(data, stream)
    if source.device not in (HOST, device):
        raise ArgumentError(
            f"the source is on {name_of(source.device)}, and the conversion on {name_of(device)}"
        )
    must_upload = source.is_on_host and device != HOST
    return _operand_of(source, form, device if must_upload else None)


def target_of(out: object, form: Geometry, stream: int) -> _core.Memory:
    if isinstance(out, _core.Memory):
        return out
    if not is_tensor(out) or is_jax_array(out):
        raise ArgumentError(f"out is a {type(out).__name__}; give an image or a writable tensor")
    target = source_of(out, stream)
    if target.is_copy:
        raise ArgumentError("out has gaps, or is not stored as its type usually is")
    return _operand_of(target, form)


def _shape_as_image(shape: tuple[int, ...], scene: Geometry) -> tuple[int, ...]:
    """Gives a spectrum or a line the axes that it lacks."""
    if len(shape) == 1:
        return scene._replace(width=1, height=1, channels=shape[0]).shape
    if len(shape) != 2:
        return shape
    width, channels = shape if scene.layout_name == "bip" else shape[::-1]
    if scene.channels == 1 and (width, channels) != (scene.width, 1):
        return shape  # no line, but the one band
    return scene._replace(width=width, height=1, channels=channels).shape


def path_of(data: object) -> bytes | None:
    return os.fsencode(data) if isinstance(data, str | bytes | os.PathLike) else None


def reference_on(device: int, data: object, scene: Geometry) -> _core.Memory | None:
    """None for a file too, which the library reads itself."""
    if data is None or isinstance(data, _core.Memory):
        return data
    if path_of(data) is not None:
        return None
    if isinstance(data, np.ndarray) or not is_tensor(data):
        array = host_array(data)
        if array.dtype.kind in "biu" and not is_element_type(array.dtype):
            array = array.astype(np.float64)
        data = np.full(scene.channels, array) if array.ndim == 0 else array
    source = source_of(data)
    form = Geometry.of(_shape_as_image(source.shape, scene), source.dtype, scene.layout_name)
    return copied(source, form.described(None, None), device)
