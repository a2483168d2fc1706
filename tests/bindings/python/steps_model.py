"""The spectral steps in plain NumPy, one pass after another, in the precision of the spectra."""

import numpy as np

from cuvis_cuda import steps


def savitzky_golay_weights(bands, window, order, derivative):
    """Each row fits a polynomial to the window around its band, or to the first or last window."""
    half = window // 2
    scale = max(half, 1)
    fit = np.linalg.pinv(
        np.polynomial.legendre.legvander(np.arange(-half, half + 1) / scale, order)
    )
    derived = np.polynomial.legendre.legder(fit, derivative) / scale**derivative
    weights = np.zeros((bands, bands))
    for band in range(bands):
        centre = min(max(band, half), bands - 1 - half)
        row = np.polynomial.legendre.legval((band - centre) / scale, derived)
        weights[band, centre - half : centre + half + 1] = row
    return weights


def resample_weights(wavelengths, step):
    units = np.eye(len(wavelengths))
    weights = np.array([np.interp(step.wavelengths, wavelengths, unit) for unit in units]).T
    for row, (centre, fwhm) in enumerate(zip(step.wavelengths, step.fwhm, strict=False)):
        is_near = abs(wavelengths - centre) <= 1.5 * fwhm
        if is_near.sum() >= 2:
            response = 0.5 ** ((2 * (wavelengths - centre) / fwhm) ** 2)
            response *= np.gradient(wavelengths) * is_near
            weights[row] = response / response.sum()
    return weights


def apply(step, x, wavelengths):
    """Returns the step's result for spectra along the last axis, and its wavelengths or None."""
    each = {"axis": -1, "keepdims": True}
    bands = x.shape[-1]
    match step.kind:
        case "absorbance":
            return -np.log10(x), wavelengths
        case "matrix":
            bias = np.array(step.bias or 0, x.dtype)
            return x @ np.array(step.values, x.dtype).T + bias, None
        case "bin":
            bins = [slice(first, first + step.window) for first in range(0, bands, step.window)]
            if wavelengths is not None:
                wavelengths = np.array([wavelengths[part].mean() for part in bins])
            return np.stack([x[..., part].mean(-1) for part in bins], -1), wavelengths
        case "resample":
            weights = resample_weights(wavelengths, step)
            return x @ weights.T.astype(x.dtype), np.array(step.wavelengths)
        case "savitzky_golay":
            weights = savitzky_golay_weights(bands, step.window, step.order, step.derivative)
            return x @ weights.T.astype(x.dtype), wavelengths
        case "snv":
            return (x - x.mean(**each)) / x.std(ddof=1, **each), wavelengths
        case "l2":
            return x / np.linalg.norm(x, **each), wavelengths
        case "min_max":
            return (x - x.min(**each)) / np.ptp(x, **each), wavelengths
        case "normalized_difference":
            a, b = (x[..., [abs(wavelengths - nm).argmin()]] for nm in step.wavelengths)
            return (a - b) / (a + b), None
        case "spectral_angle":
            spectra = np.array(step.values, x.dtype)
            lengths = np.linalg.norm(x, **each) * np.linalg.norm(spectra, axis=-1)
            return np.arccos(np.clip(x @ spectra.T / lengths, -1, 1)), None
    raise AssertionError(step)


def run(chain, x, wavelengths=None):
    for step in chain:
        x, wavelengths = apply(step, x, wavelengths)
    return x


def random_step(random, x, wavelengths):
    """A step that suits these spectra: none that would amplify rounding errors without bound."""
    bands = x.shape[-1]
    is_positive = x.min() > 0.02 * x.max() > 0
    rows = int(random.choice([1, 2, 3, 8, 13, 32, 40]))
    window = int(random.integers((min(bands, 31) + 1) // 2)) * 2 + 1
    order = int(random.integers(min(window, 5)))
    choices = [
        steps.matrix(random.normal(size=(rows, bands)), random.normal(size=rows)),
        steps.bin(int(random.integers(1, min(bands, 9) + 1))),
        steps.savitzky_golay(window, order, int(random.integers(min(order, 2) + 1))),
    ]
    if is_positive:
        choices += [steps.absorbance()] * 2
    if (np.ptp(x, axis=-1) > 0.05 * np.ptp(x, axis=-1).max() + 1e-3 * abs(x).max()).all():
        choices += [steps.l2()]
        if bands >= 5:
            spectra = random.normal(size=(rows, bands))
            choices += [steps.snv(), steps.snv(), steps.min_max(), steps.spectral_angle(spectra)]
    if wavelengths is not None and bands >= 2:
        centres = np.sort(random.uniform(wavelengths[0], wavelengths[-1], rows))
        choices += [steps.resample(centres), steps.resample(centres, random.uniform(2, 60, rows))]
        if is_positive:
            choices += [steps.normalized_difference(*random.choice(wavelengths, 2, replace=False))]
    return choices[random.integers(len(choices))]


def random_chain(random, x, wavelengths):
    chain = []
    for _ in range(random.integers(1, 6)):
        chain.append(random_step(random, x, wavelengths))
        x, wavelengths = apply(chain[-1], x, wavelengths)
    return chain


def assert_as_precise_as_numpy(found, exact, single):
    """At most four times float32 NumPy's error, which counts as at least the last rounding."""
    assert found.shape == exact.shape and single.dtype == np.float32
    rounding = np.spacing(np.float32(abs(exact).max())) / 2
    assert abs(found - exact).max() <= 4 * max(abs(single - exact).max(), rounding)


def assert_same_classes(found, scores, tolerance):
    """The found class has the greatest score, or one within the tolerance of that."""
    assert found.dtype == np.uint8 and found.max() < scores.shape[-1]
    assert (scores.max(-1) - np.take_along_axis(scores, found, -1)[..., 0] <= tolerance).all()
