"""The cuvis SDK's own consumer, `cuvis_ipc` of its Python package, opens this library's exports."""

import hashlib
import importlib.util
import sys

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, TARGET, output_of, running

pytestmark = pytest.mark.skipif(TARGET != "gpu", reason="the SDK's consumer needs a real GPU")

# It does not import this package, so all that it knows comes from the payload.
CONSUMER = """
import hashlib, sys
import cuvis_ipc
with cuvis_ipc.open(bytes.fromhex(sys.argv[1])) as imported:
    values = imported.to_torch().cpu().numpy()
print(values.shape, values.dtype, hashlib.sha256(values.tobytes()).hexdigest())
"""


@pytest.fixture(autouse=True)
def consumer_is_installed():
    if not importlib.util.find_spec("cuvis_ipc"):
        pytest.skip("needs cuvis_ipc, from the cuvis package of scripts/vendor-requirements.txt")
    if not importlib.util.find_spec("torch"):
        pytest.skip("the SDK's consumer needs PyTorch")
    pytest.importorskip("cuda.bindings", reason="the SDK's consumer needs cuda-bindings")


def check_consumer_reads(payload, expected):
    read = output_of(running(sys.executable, "-c", CONSUMER, payload.hex()), quiet=False)
    digest = hashlib.sha256(expected.tobytes()).hexdigest()
    assert read == f"{expected.shape} {expected.dtype} {digest}"


def random_cube(dtype):
    return np.random.default_rng(7).integers(0, 250, (41, 37, 164)).astype(dtype)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "float32"])
def test_the_sdks_consumer_reads_a_legacy_export(dtype):
    values = random_cube(dtype)
    with cuvis_cuda.image(values, DEVICE, backend="legacy") as image:
        check_consumer_reads(image.export(), values)


def test_the_sdks_consumer_reads_a_legacy_snapshot_of_a_default_image():
    values = random_cube("uint16")
    with cuvis_cuda.image(values, DEVICE) as image:
        check_consumer_reads(image.export("legacy"), values)


def test_the_sdks_consumer_reads_an_image_at_an_offset_in_its_allocation():
    values = random_cube("uint16")
    with cuvis_cuda.allocate_from(
        b"-" * 4096 + values.tobytes(), DEVICE, backend="legacy"
    ) as whole:
        image = cuvis_cuda.as_image(whole.slice(4096, values.nbytes), values.shape, values.dtype)
        check_consumer_reads(image.export(), values)
