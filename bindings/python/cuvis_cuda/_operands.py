"""A conversion's sources, targets and references as memory that the library takes."""

import os

import numpy as np

from . import _core
from ._base import backend_number
from ._buffer import Buffer
from ._containers import container_format
from ._devices import HOST, name_of
from ._errors import ArgumentError
from ._file_options import PathLike
from ._files import load
from ._geometry import Geometry, Layout, is_element_type
from ._image import Image
from ._making import copy_to_image, view_of
from ._selection import Numbers, numbers_in
from ._sources import ForeignArray, foreign_array_of, host_array, is_jax_array, is_tensor


def _operand_of(
    array: ForeignArray, geometry: Geometry, upload_to: int | None = None
) -> _core.Memory:
    """Makes a plain buffer of an array, on the device `upload_to` if that is given.

    An array with the wrong geometry becomes an image, so that the library's error names both
    geometries.
    """
    given = Geometry.of(array.shape, array.dtype, geometry.layout_name)
    if given != geometry:
        description = given.described(None, None)
        if upload_to is None:
            return view_of(array)._as_image(description)
        return copy_to_image(array, description, upload_to)
    if upload_to is not None:
        return _core.allocate_from(upload_to, array.address, array.nbytes, backend_number("auto"))
    return view_of(array)


def source_on(device: int, data: object, geometry: Geometry, stream: int) -> _core.Memory:
    """Returns the source as memory, and uploads host data to a GPU. The library checks the rest."""
    if isinstance(data, Buffer):
        return data.copy(device) if device != HOST and data._device() == HOST else data
    source = foreign_array_of(data, stream)
    if source.device not in (HOST, device):
        raise ArgumentError(
            f"the source is on {name_of(source.device)}, and the conversion on {name_of(device)}"
        )
    must_upload = source.is_on_host and device != HOST
    return _operand_of(source, geometry, device if must_upload else None)


def target_of(out: object, geometry: Geometry, stream: int) -> _core.Memory:
    if isinstance(out, _core.Memory):
        return out
    if not is_tensor(out) or is_jax_array(out):
        raise ArgumentError(f"out is a {type(out).__name__}; give an image or a writable tensor")
    target = foreign_array_of(out, stream)
    if target.is_copy:
        raise ArgumentError("out has gaps, or is not stored as its type usually is")
    return _operand_of(target, geometry)


def _shape_as_image(shape: tuple[int, ...], scene: Geometry) -> tuple[int, ...]:
    """Adds the missing axes to the shape of a reference that is a spectrum or a line."""
    if len(shape) == 1:
        return scene._replace(width=1, height=1, channels=shape[0]).shape
    if len(shape) != 2:
        return shape
    width, channels = shape if scene.layout_name == "bip" else shape[::-1]
    if scene.channels == 1 and (width, channels) != (scene.width, 1):
        return shape  # not a line, but an image of one band
    return scene._replace(width=width, height=1, channels=channels).shape


def path_of(data: object) -> bytes | None:
    return os.fsencode(data) if isinstance(data, str | bytes | os.PathLike) else None


def loaded_if_container(data: object, device: int, layout: Layout = "bip") -> object:
    """Loads a .npz, .mat or HDF5 file, which the library cannot read. All else stays as it is."""
    if (path := path_of(data)) is None or container_format(path) is None:
        return data
    return load(path, device, layout=layout)


def loaded_reference(data: object, scene: Geometry) -> object:
    """A container's array with two axes is a line, as it would be if it were given as an array."""
    loaded = loaded_if_container(data, HOST)
    if loaded is not data and isinstance(loaded, Image) and loaded.channels == 1 < scene.channels:
        return loaded.numpy()[:, :, 0]
    return loaded


def reference_on(device: int, data: object, scene: Geometry) -> _core.Memory | None:
    """Returns a dark or white reference as memory. None for a file, which the library reads."""
    if data is None or isinstance(data, _core.Memory):
        return data
    if path_of(data) is not None:
        return None
    if isinstance(data, np.ndarray) or not is_tensor(data):
        array = host_array(data)
        if array.dtype.kind in "biu" and not is_element_type(array.dtype):
            array = array.astype(np.float64)
        data = np.full(scene.channels, array) if array.ndim == 0 else array
    source = foreign_array_of(data)
    geometry = Geometry.of(_shape_as_image(source.shape, scene), source.dtype, scene.layout_name)
    return copy_to_image(source, geometry.described(None, None), device)


def references_on(
    device: int,
    scene: Geometry,
    images: tuple[object, object, object],
    white_reflectance: Numbers | PathLike | None,
    exposure_ratio: Numbers | None,
) -> _core.References:
    """Gathers a calibration's options. The `images` are the dark, the white and its dark."""
    dark, white, white_dark = (loaded_reference(each, scene) for each in images)
    fractions: Numbers | None = None
    if not isinstance(white_reflectance, str | bytes | os.PathLike):
        fractions = white_reflectance
    for name, numbers in {"white_reflectance": fractions, "exposure_ratio": exposure_ratio}.items():
        if numbers is not None and sum(n > 1 for n in host_array(numbers).shape) > 1:
            raise ArgumentError(f"{name} is a table; give one number, or one for each band")
    return _core.References(
        dark=reference_on(device, dark, scene),
        white=reference_on(device, white, scene),
        white_dark=reference_on(device, white_dark, scene),
        dark_path=path_of(dark),
        white_path=path_of(white),
        white_dark_path=path_of(white_dark),
        white_reflectance=numbers_in("white_reflectance", fractions),
        white_reflectance_path=path_of(white_reflectance),
        exposure_ratio=numbers_in("exposure_ratio", exposure_ratio),
    )
