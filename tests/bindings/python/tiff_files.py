"""TIFF files as GDAL and tifffile write them, and with tags that neither would write."""

import contextlib
import ctypes
import functools
import shutil
import struct
import subprocess

import numpy as np
import pytest

from windows import write_envi


@functools.cache
def libtiff():
    for name in ("libtiff.so.6", "libtiff.so.5"):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name)
    return None


def need_libtiff():
    if libtiff() is None:
        pytest.skip("needs libtiff")


def need_libtiffs_messages():
    if not hasattr(libtiff(), "TIFFClientOpenExt"):
        pytest.skip("needs libtiff 4.5, which gives its messages to their caller")


def tifffile():
    return pytest.importorskip("tifffile", reason="needs tifffile")


def need_codecs():
    need_libtiff()
    pytest.importorskip("imagecodecs", reason="needs imagecodecs")


def gdal(program, *arguments):
    """Runs one of GDAL's programs, which must have no complaint."""
    if not shutil.which(program):
        pytest.skip("needs GDAL's programs")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def by_gdal(path, cube, options="", *arguments, keys=""):
    """Writes the cube with gdal_translate. `options` are its creation options."""
    need_libtiff()
    source = write_envi(path.with_name("source.hdr"), cube, more=keys).with_suffix(".raw")
    creation = [word for option in options.split() for word in ("-co", option)]
    gdal("gdal_translate", "-q", *creation, *arguments, source, path)
    return path


def by_tifffile(path, cube, form="contig", **options):
    """The form is "contig" or "separate" for one page, or "pages"."""
    if options.get("compression"):
        need_libtiff()
    array = cube if form == "contig" else cube.transpose(2, 0, 1)
    if cube.shape[2] == 1:
        array = cube[:, :, 0]
    elif form != "pages":
        options["planarconfig"] = form
    tifffile().imwrite(path, array, **{"photometric": "minisblack"} | options)
    return path


def by_hand(path, blocks, changes=None, following=0):
    """A page of 16 x 16 bytes in the given strips. `changes` give tags other values, or None."""
    sizes = [len(block) for block in blocks]
    offsets = (8 + np.cumsum([0, *sizes[:-1]])).tolist()
    tags = {256: 16, 257: 16, 258: 8, 262: 1, 273: offsets, 279: sizes} | (changes or {})
    data, fields = b"".join(blocks), []
    for tag, values in sorted(tags.items()):
        if values is not None:
            packed = np.array(values, "<u4").tobytes()
            inline = packed if len(packed) == 4 else struct.pack("<I", 8 + len(data))
            fields.append(struct.pack("<HHI", tag, 4, len(packed) // 4) + inline)
            data += packed
    start = 8 + len(data)
    end = struct.pack("<I", start if following == "itself" else following)
    directory = struct.pack("<H", len(fields)) + b"".join(fields) + end
    path.write_bytes(b"II*\0" + struct.pack("<I", start) + data + directory)
    return path
