"""Small ENVI files, and the other programs that read them."""

import json
import shutil
import subprocess

import pytest

from support import sample


def write_cube(header, more="", values=None):
    """Writes uint16 values by pixel, and a header that ends with `more`."""
    values = sample() if values is None else values
    lines, samples, bands = values.shape
    sizes = f"samples = {samples}\nlines = {lines}\nbands = {bands}\n"
    encoding = "data type = 12\ninterleave = bip\nbyte order = 0\n"
    header.write_bytes(f"ENVI\n{sizes}{encoding}{more}".encode(errors="surrogateescape"))
    values.tofile(header.with_suffix(".raw"))
    return header


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def spectral_envi():
    return pytest.importorskip("spectral.io.envi", reason="needs Spectral Python")


def gdal_info(data):
    if not shutil.which("gdalinfo"):
        pytest.skip("needs GDAL's programs")
    return json.loads(subprocess.check_output(["gdalinfo", "-json", "-mdd", "ENVI", data]))
