"""Fitted scikit-learn models as steps, without importing scikit-learn.

A model's matrix is measured from its own answers to unit spectra. Unlike its attributes, whose
names and conventions differ between models and releases, those always include the centring,
scaling and whitening.
"""

import dataclasses
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._chain import Step
from ._errors import ArgumentError, UnsupportedError

_Array = NDArray[np.float64]

_SCALERS = {"MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler"}
_PROJECTIONS = {"FactorAnalysis", "FastICA", "IncrementalPCA", "PCA", "TruncatedSVD"}
_OTHER_MODELS = {"LinearDiscriminantAnalysis", "Normalizer"}
_LINEAR_PACKAGES = ("sklearn.cross_decomposition.", "sklearn.linear_model.", "sklearn.svm.")
_SUPPORTED = "give a scaler, PCA, PLS, LDA, linear model or linear SVM, or a Pipeline of those"


class _Affine(NamedTuple):
    """`weights @ spectrum + bias`, with the results' names if the model gives any."""

    weights: _Array
    bias: _Array
    names: tuple[str, ...] = ()

    def then(self, other: "_Affine") -> "_Affine":
        bias = other.weights @ self.bias + other.bias
        return _Affine(other.weights @ self.weights, bias, other.names)

    def as_step(self) -> Step:
        rows = tuple(map(tuple, self.weights.tolist()))
        return Step("matrix", rows, tuple(self.bias.tolist()), names=self.names)


@dataclasses.dataclass
class _Stage:
    """One model of a pipeline, and its name for messages."""

    model: Any
    name: str

    def is_a(self, *names: str) -> bool:
        return any(kind.__name__ in names for kind in self._sklearn_classes())

    def check(self) -> None:
        is_linear = any(k.__module__.startswith(_LINEAR_PACKAGES) for k in self._sklearn_classes())
        if not is_linear and not self.is_a(*_SCALERS, *_PROJECTIONS, *_OTHER_MODELS):
            is_search = hasattr(self.model, "best_estimator_")
            raise self.unsupported("give its best_estimator_" if is_search else _SUPPORTED)
        if (kernel := getattr(self.model, "kernel", "linear")) != "linear":
            raise self.unsupported(f"its kernel is {kernel!r}, and only 'linear' is")
        if self.is_a("Normalizer"):
            if self.model.norm != "l2":
                raise self.unsupported(f"its norm is {self.model.norm!r}, and only 'l2' is")
        elif not hasattr(self.model, "n_features_in_"):
            raise ArgumentError(f"from_sklearn: {self.name} is not fitted; call its fit() first")

    def unsupported(self, reason: str) -> UnsupportedError:
        return UnsupportedError(f"from_sklearn: {self.name} is not supported: {reason}")

    def _sklearn_classes(self) -> list[type]:
        return [each for each in type(self.model).__mro__ if each.__module__.startswith("sklearn.")]


def _stages_of(model: Any, place: str = "") -> Iterator[_Stage]:
    if isinstance(model, type):
        raise ArgumentError(f"from_sklearn: {model.__name__} is a class; give a fitted model")
    stage = _Stage(model, type(model).__name__ + place)
    if not stage.is_a("Pipeline"):
        stage.check()
        yield stage
        return
    for name, part in model.steps:
        if part is not None and part != "passthrough":
            yield from _stages_of(part, f" (the pipeline's step {name!r})")


def _answers(method: Callable[[_Array], Any], spectra: _Array) -> _Array:
    # A model with copy=False works in place.
    return np.asarray(method(spectra.copy()), np.float64).reshape(len(spectra), -1)


def _probes(bands: int) -> _Array:
    """Spectra of all magnitudes, on which a model that clips or bends shows that it does."""
    magnitudes = np.logspace(-3, 9, 25)[:, None]
    return np.random.default_rng(0).standard_normal((25, bands)) * magnitudes


def _affine_of(stage: _Stage, method_name: str) -> _Affine:
    method, bands = getattr(stage.model, method_name), stage.model.n_features_in_
    # A large unit keeps the bias from swallowing the weights' last digits.
    unit = 2.0**20
    probes = _probes(bands)
    try:
        bias = _answers(method, np.zeros((1, bands)))[0]
        weights = (_answers(method, np.eye(bands) * unit) - bias).T / unit
        error = np.abs(_answers(method, probes) - (probes @ weights.T + bias))
    except ValueError as refusal:
        raise stage.unsupported(f"its {method_name}() fails: {refusal}") from refusal
    if not np.all(error <= 1e-5 * (np.abs(probes) @ np.abs(weights.T) + np.abs(bias)) + 1e-30):
        raise stage.unsupported(f"its {method_name}() is not linear in the spectrum")
    has_names = method_name == "transform" and hasattr(stage.model, "get_feature_names_out")
    if not has_names or stage.is_a(*_SCALERS):
        return _Affine(weights, bias)
    names = tuple(map(str, stage.model.get_feature_names_out()))
    return _Affine(weights, bias, names if len(names) == len(bias) else ())


def _scores_of(stage: _Stage) -> _Affine:
    """A score for each class, of which the greatest is the classifier's `predict`."""
    classes = stage.model.classes_
    if stage.is_a("SVC", "NuSVC") and len(classes) > 2:
        raise stage.unsupported(f"its {len(classes)} classes vote in pairs; use LinearSVC")
    if np.ndim(stage.model.predict(np.zeros((1, stage.model.n_features_in_)))) != 1:
        raise stage.unsupported("it gives several labels for a spectrum, and a class map has one")
    weights, bias, _ = _affine_of(stage, "decision_function")
    if len(bias) == 1:
        # One score tells two classes apart: the second wins where it is above 0.
        return _Affine(np.vstack([np.zeros_like(weights), weights]), np.append(0, bias))
    return _Affine(weights, bias)


def _parts_of(stage: _Stage, is_last: bool) -> list[_Affine | Step]:
    if stage.is_a("Normalizer"):
        return [Step("l2")]
    if not is_last or not hasattr(stage.model, "predict"):
        return [_affine_of(stage, "transform")]
    if not hasattr(stage.model, "classes_"):
        return [_affine_of(stage, "predict")]
    return [_scores_of(stage), Step("argmax", names=tuple(map(str, stage.model.classes_)))]


def _ends_in_passthrough(model: Any) -> bool:
    """Such a pipeline only transforms, even with a model before the end that could predict."""
    if model is None or isinstance(model, str):
        return True
    return _Stage(model, "").is_a("Pipeline") and _ends_in_passthrough(model.steps[-1][1])


def steps_of_model(model: object) -> list[Step]:
    """Neighbouring matrices are multiplied here, so that a saved scaler takes no square matrix."""
    stages = list(_stages_of(model))
    parts: list[_Affine | Step] = []
    # The probes lack a table's column names, and overflow a model that is not linear.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for stage in stages:
            for part in _parts_of(stage, stage is stages[-1] and not _ends_in_passthrough(model)):
                last = parts[-1] if parts else None
                if not (isinstance(part, _Affine) and isinstance(last, _Affine)):
                    parts.append(part)
                elif len(last.bias) == part.weights.shape[1]:
                    parts[-1] = last.then(part)
                else:
                    raise ArgumentError(
                        f"from_sklearn: {stage.name} takes {part.weights.shape[1]} values, "
                        f"and the step before it gives {len(last.bias)}"
                    )
    return [part.as_step() if isinstance(part, _Affine) else part for part in parts]
