"""What the tests share: the target, sample cubes, other processes and patient waits."""

import contextlib
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CUVIS_CUDA_BUILD_DIR", ROOT / "build")).resolve()
TARGET = os.environ.get("CUVIS_CUDA_TEST_TARGET", "host")
DEVICE = "host" if TARGET == "host" else "cuda:0"
PATIENCE = 60
SHAPE = (5, 7, 3)
BACKENDS = ["host"] if TARGET == "host" else ["vmm", "pool", "legacy"]
# Lines that divide no page. A ring of 32 slots, rounded up to a GPU's page, holds 69 of them.
LINE = (3, 5000)
DTYPES = ["uint8", "uint16", "uint32", "float32", "int16", "int32", "float64", "float16"]


def only_on(*targets):
    reason = f"needs the {' or '.join(targets)} target"
    return pytest.mark.skipif(TARGET not in targets, reason=reason)


def sample(start=0, dtype="uint16", shape=SHAPE):
    return (np.arange(np.prod(shape)) + start).astype(dtype).reshape(shape)


def lines(first, count):
    """The lines from sequence number `first` on. Each value tells its line and its place."""
    return sample(first * np.prod(LINE), shape=(count, *LINE))


def same(image, expected):
    array = image.numpy()
    return array.dtype == expected.dtype and np.array_equal(array, expected)


def built(path):
    if not (BUILD / path).exists():
        pytest.skip(f"needs {path} in the build folder")
    return BUILD / path


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


@contextlib.contextmanager
def running(*command, environment=None, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # The driver starts one context at a time, and one with a single work queue starts sooner.
    variables = os.environ | {"CUDA_DEVICE_MAX_CONNECTIONS": "1"} | (environment or {})
    with subprocess.Popen(command, text=True, env=variables, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def python(code, *arguments, **options):
    """Starts code that has `sys`, `np`, `cuvis_cuda` and `DEVICE`."""
    prelude = f"import sys, numpy as np, cuvis_cuda\nDEVICE = {DEVICE!r}\n"
    return running(sys.executable, "-uc", prelude + textwrap.dedent(code), *arguments, **options)


def output_of(started, *, quiet=True):
    """Waits for a process that must succeed, and if `quiet` write nothing to stderr."""
    with started as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0 and not (quiet and errors), (process.returncode, errors)
    return output.strip()


class Foreign:
    """Another library's array, which speaks DLPack alone."""

    def __init__(self, array):
        self.array = array
        self.streams = []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream)


class ForeignGpuArray:
    """A view of an image that speaks __cuda_array_interface__ alone."""

    def __init__(self, image, offset=0, **changes):
        self.image = image
        data = {"data": (image.address + offset, False)}
        self.__cuda_array_interface__ = image.__cuda_array_interface__ | data | changes
