"""Steps and references on line channels."""

import re
import sys

import numpy as np
import pytest

import cuvis_cuda
import steps_model as model
from cuvis_cuda import steps
from support import DEVICE, PATIENCE, ROOT, only_on, output_of, running

BANDS, PIXELS = 12, 7
RANDOM = np.random.default_rng(0)
RAW = {"shape": (None, BANDS, PIXELS), "dtype": "uint16", "layout": "bil"}
SCENE, DARK, WHITE = (
    RANDOM.integers(least, greatest, (6, BANDS, PIXELS), np.uint16)
    for least, greatest in [(400, 3600), (50, 150), (3800, 4096)]
)
SCORES = [steps.absorbance(), steps.snv(), steps.matrix(RANDOM.normal(size=(3, BANDS)))]
REFLECTANCE = (SCENE - DARK.mean(0)) / (WHITE.mean(0) - DARK.mean(0))
EXPECTED = model.run(SCORES, REFLECTANCE.swapaxes(1, 2)).swapaxes(1, 2)


def test_a_line_publisher_classifies_blocks_of_any_height(name):
    chain = [SCORES, steps.argmax(names=list("abc"))]
    plan = cuvis_cuda.Conversion(RAW, DEVICE, dark=DARK, white=WHITE, steps=chain)
    with (
        cuvis_cuda.Publisher(name, **RAW, slots=32, conversion=plan) as belt,
        cuvis_cuda.Subscriber(name, "every", window=6) as sorter,
    ):
        belt.publish(SCENE[0])
        belt.publish(SCENE[1:])
        window = sorter.receive(PATIENCE)
        assert window.numpy()[:, 0].tolist() == EXPECTED.argmax(1).tolist()
        assert window.metadata["class names"] == "{a, b, c}"


@pytest.mark.parametrize("references", ["arrays", "windows", "means"])
def test_a_windows_references_are_averaged_even_if_they_are_as_tall(name, references):
    with (
        cuvis_cuda.Publisher(name, **RAW, device=DEVICE, slots=64) as camera,
        cuvis_cuda.Subscriber(name, "every", window=6, quota=3) as subscriber,
    ):
        camera.publish(np.concatenate([DARK, WHITE, SCENE]))
        if references == "means":
            dark, white = (subscriber.mean(1, PATIENCE) for _ in range(2))
        else:
            dark, white = (subscriber.receive(PATIENCE) for _ in range(2))
        source = subscriber.receive(PATIENCE)
        if references == "arrays":
            dark, white = DARK, WHITE
        else:
            source = source.copy()
        scores = cuvis_cuda.convert(source, dark=dark, white=white, steps=SCORES)
        np.testing.assert_allclose(scores.numpy(), EXPECTED, atol=2e-5)


def test_a_line_publisher_takes_new_references_between_lines(name):
    plan = cuvis_cuda.Conversion(RAW, DEVICE, dark=DARK, white=DARK + 4000, steps=SCORES)
    with (
        cuvis_cuda.Publisher(name, **RAW, slots=32, conversion=plan) as belt,
        cuvis_cuda.Subscriber(name, "every", window=6) as subscriber,
    ):
        belt.publish(SCENE)
        assert abs(subscriber.receive(PATIENCE).numpy() - EXPECTED).max() > 0.01
        plan.set_references(white=WHITE)
        belt.publish(SCENE)
        np.testing.assert_allclose(subscriber.receive(PATIENCE).numpy(), EXPECTED, atol=2e-5)


@only_on("host")
def test_the_example_classifies_a_real_cubes_lines_as_scikit_learn_does(real_files, tmp_path):
    pytest.importorskip("sklearn", reason="needs scikit-learn")
    (cube,) = (path for path in real_files if path.stem == "corn-kernel-hyperspectral")
    program = ROOT / "examples/python/classify_lines.py"
    output = output_of(running(sys.executable, program, cube, tmp_path), quiet=False)
    assert float(re.search(r"([0-9.]+)% of 1333 pixels", output)[1]) > 99.5
    assert set(cuvis_cuda.load(tmp_path / "classes.hdr", DEVICE).numpy().flat) == {0, 1, 2}
    assert (tmp_path / "classes.png").read_bytes().startswith(b"\x89PNG")
