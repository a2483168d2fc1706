"""Seeded chains of steps, compared with NumPy and SciPy in float64."""

import numpy as np
import pytest

import cuvis_cuda
import steps_model as model
from cuvis_cuda import steps
from support import DEVICE, TARGET

AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
BANDS = [1, 2, 3, 5, 7, 16, 31, 32, 33, 64, 97, 164, 224, 257, 580, 1000]
# The simulated driver runs each kernel a thread after another.
SEEDS = range({"host": 96, "simulated": 32, "gpu": 320}[TARGET])


def by_pixel(image):
    return image.numpy().transpose(np.argsort(AXES[image.layout]))


class Scene:
    """Random counts of an odd shape in any layout, with or without a line of each reference."""

    def __init__(self, random, bands):
        shapes = [(1, 67), (67, 1), (3, 37), (13, 9), (35, 3), (2, 131)]
        height, width = shapes[random.integers(len(shapes))]
        self.wavelengths = 400 + np.cumsum(random.uniform(0.5, 1.5, bands)) * 600 / bands
        dtype = random.choice(["uint16", "uint16", "float32", "int16"])
        self.counts = random.integers(400, 3600, (height, width, bands)).astype(dtype)
        self.options = {"layout": random.choice(list(AXES))}
        if random.integers(4):
            self.options["dark"] = random.integers(50, 150, (1, width, bands), np.uint16)
            self.options["white"] = random.integers(3800, 4096, (1, width, bands), np.uint16)
        self.layout = random.choice(list(AXES))

    def spectra(self, dtype):
        x = self.counts.astype(dtype)
        if "white" not in self.options:
            return x
        dark, white = (self.options[name].astype(dtype) for name in ("dark", "white"))
        return (x - dark) / (white - dark)

    def converted(self, chain):
        def stored(array):
            return np.ascontiguousarray(array.transpose(AXES[self.layout]))

        raw = cuvis_cuda.image(
            stored(self.counts), DEVICE, layout=self.layout, wavelengths=self.wavelengths
        )
        options = {k: v if k == "layout" else stored(v) for k, v in self.options.items()}
        return by_pixel(cuvis_cuda.convert(raw, steps=chain, **options))

    def expected(self, chain):
        return [model.run(chain, self.spectra(kind), self.wavelengths) for kind in ("f8", "f4")]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chain_is_as_precise_as_numpy(seed):
    random = np.random.default_rng(seed)
    scene = Scene(random, BANDS[seed % len(BANDS)])
    chain = model.random_chain(random, scene.spectra("f8"), scene.wavelengths)
    print(scene.counts.shape, scene.layout, list(scene.options), chain)
    exact, single = scene.expected(chain)
    model.assert_as_precise_as_numpy(scene.converted(chain), exact, single)

    if seed % 2 and exact.shape[-1] <= 254:
        tolerance = 8 * abs(single - exact).max() + 2 * np.spacing(np.float32(abs(exact).max()))
        last, sign = [(steps.argmax(), 1), (steps.argmin(), -1)][random.integers(2)]
        model.assert_same_classes(scene.converted([chain, last]), sign * exact, tolerance)


@pytest.mark.parametrize("bands", [5, 164, 1000])
@pytest.mark.parametrize("then", ["nothing", "scores", "filter"])
def test_snv_of_large_counts_that_differ_little_is_as_precise_as_numpy(bands, then):
    random = np.random.default_rng(bands)
    counts = (30000 + random.integers(0, 101, (5, 23, bands))).astype("uint16")
    chain = {
        "nothing": [steps.snv()],
        "scores": [steps.snv(), steps.matrix(random.uniform(0, 1, (8, bands)))],
        "filter": [steps.savitzky_golay(5, 2), steps.snv()],
    }[then]
    exact, single = (model.run(chain, counts.astype(kind)) for kind in ("f8", "f4"))
    found = cuvis_cuda.convert(counts, DEVICE, steps=chain).numpy()
    model.assert_as_precise_as_numpy(found, exact, single)


@pytest.mark.parametrize("results", [1, 8, 40])
def test_a_long_weighted_sum_loses_few_digits(results):
    """Added in one run, a sum of this many like terms is off by over ten roundings."""
    random = np.random.default_rng(results)
    x = random.uniform(1, 2, (2, 33, 1000)).astype("float32")
    weights = random.uniform(1, 2, (results, 1000)).astype("float32")
    found = cuvis_cuda.convert(x, DEVICE, steps=steps.matrix(weights)).numpy()
    np.testing.assert_allclose(found, x.astype("f8") @ weights.T.astype("f8"), rtol=4e-7)


def test_a_matrix_uses_all_of_float32s_digits():
    """TF32 and half precision would round each of these values and weights to 1."""
    values = np.full((4, 64, 128), 1 + 2.0**-13, "float32")
    weights = np.full((32, 128), 1 + 2.0**-14)
    found = cuvis_cuda.convert(values, DEVICE, steps=[steps.matrix(weights)]).numpy()
    np.testing.assert_allclose(found, values.astype("f8") @ weights.T, rtol=2e-6)


@pytest.mark.parametrize(
    ("bands", "window", "order", "derivative"),
    [(1, 1, 0, 0), (5, 5, 2, 0), (40, 15, 3, 1), (40, 7, 4, 2), (33, 31, 6, 3), (200, 51, 2, 1)],
)
def test_savitzky_golay_is_scipys_at_the_ends_too(bands, window, order, derivative):
    signal = pytest.importorskip("scipy.signal", reason="needs SciPy")
    x = np.random.default_rng(window).uniform(0, 1, (3, 29, bands)).astype("float32")
    step = steps.savitzky_golay(window, order, derivative)
    exact = signal.savgol_filter(x.astype("f8"), window, order, derivative)
    found = cuvis_cuda.convert(x, DEVICE, steps=step).numpy()
    model.assert_as_precise_as_numpy(found, exact, model.run([step], x))
