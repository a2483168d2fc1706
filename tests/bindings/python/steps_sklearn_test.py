"""`steps.from_sklearn`, compared with the models' own answers in float64."""

import numpy as np
import pytest

import cuvis_cuda
import steps_model
from cuvis_cuda import steps
from support import DEVICE

pytest.importorskip("sklearn", reason="needs scikit-learn")

from sklearn import cross_decomposition, decomposition, linear_model, preprocessing, svm
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(2)
LABELS = np.arange(7 * 19) % 4
NAMES = np.array(["PVC", "PET", "wood", "glass"])
SPECTRA = RANDOM.uniform(0.2, 0.8, (4, 23))[LABELS] + RANDOM.normal(0, 0.25, (len(LABELS), 23))
SPECTRA = SPECTRA.astype("float32").astype("float64")
AMOUNTS = SPECTRA @ RANDOM.normal(size=(23, 2)) + 5


def converted(model):
    cube = SPECTRA.reshape(7, 19, -1).astype("float32")
    return cuvis_cuda.convert(cube, DEVICE, steps=[steps.from_sklearn(model)])


@pytest.mark.parametrize(
    ("model", "targets"),
    [
        (preprocessing.StandardScaler(copy=False), None),
        (preprocessing.StandardScaler(with_mean=False), None),
        (preprocessing.MinMaxScaler((-1, 3)), None),
        (preprocessing.MaxAbsScaler(), None),
        (preprocessing.RobustScaler(), None),
        (decomposition.PCA(5, whiten=True), None),
        (decomposition.TruncatedSVD(3), None),
        (cross_decomposition.PLSRegression(4), AMOUNTS),
        (cross_decomposition.PLSRegression(4, scale=False), AMOUNTS[:, 0]),
        (cross_decomposition.PLSSVD(2), AMOUNTS),
        (linear_model.LinearRegression(), AMOUNTS),
        (linear_model.Lasso(0.01, fit_intercept=False), AMOUNTS[:, 0]),
        (svm.LinearSVR(dual=True), AMOUNTS[:, 0]),
        (svm.SVR(kernel="linear"), AMOUNTS[:, 0]),
        (make_pipeline(preprocessing.Normalizer(), "passthrough", decomposition.PCA(4)), None),
        (make_pipeline(LinearDiscriminantAnalysis(), "passthrough"), LABELS),
        (make_pipeline(make_pipeline(decomposition.PCA(6)), linear_model.Ridge()), AMOUNTS),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_model_gives_its_prediction_or_else_its_transform(model, targets):
    model = clone(model).fit(SPECTRA.copy(), targets)
    method = model.predict if hasattr(model, "predict") else model.transform
    exact = method(SPECTRA.copy()).reshape(7, 19, -1)
    single = steps_model.run(steps.from_sklearn(model), SPECTRA.reshape(7, 19, -1).astype("f4"))
    np.testing.assert_allclose(single, exact, atol=1e-5 * abs(exact).max())
    steps_model.assert_as_precise_as_numpy(converted(model).numpy(), exact, single)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [
        LinearDiscriminantAnalysis(),
        LinearDiscriminantAnalysis(solver="lsqr"),
        linear_model.LogisticRegression(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(random_state=0),
        svm.LinearSVC(dual=False),
        make_pipeline(
            preprocessing.StandardScaler(), decomposition.PCA(3), LinearDiscriminantAnalysis()
        ),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_classifier_gives_the_index_into_its_classes_which_name_them(model, classes):
    model = clone(model).fit(SPECTRA, NAMES[LABELS % classes])
    image = converted(model)
    assert np.array_equal(model.classes_[image.numpy().ravel()], model.predict(SPECTRA))
    assert image.metadata["class names"] == "{" + ", ".join(sorted(NAMES[:classes])) + "}"


def test_a_linear_svc_of_two_classes_keeps_its_sign():
    model = svm.SVC(kernel="linear").fit(SPECTRA, np.where(LABELS == 1, -7, 3))
    assert np.array_equal(model.classes_[converted(model).numpy().ravel()], model.predict(SPECTRA))


def test_a_pipeline_is_one_matrix_with_its_components_names():
    model = make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(2)).fit(SPECTRA)
    (step,) = steps.from_sklearn(model)
    assert np.shape(step.values) == (2, 23)
    assert converted(model).metadata["band names"] == "{pca0, pca1}"


@pytest.mark.parametrize(
    ("model", "targets", "words"),
    [
        (DecisionTreeClassifier(), LABELS, "DecisionTreeClassifier is not supported: give a"),
        (svm.SVC(), LABELS, "SVC .* its kernel is 'rbf', and only 'linear'"),
        (svm.SVC(kernel="linear"), LABELS, "4 classes vote in pairs; use LinearSVC"),
        (linear_model.PoissonRegressor(), LABELS, r"predict\(\) is not linear"),
        (linear_model.RidgeClassifier(), np.eye(4)[LABELS], "several labels"),
        (preprocessing.MinMaxScaler(clip=True), None, r"transform\(\) is not linear"),
        (preprocessing.Normalizer("max"), None, "its norm is 'max'"),
        (
            make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()),
            LABELS,
            r"PolynomialFeatures \(the pipeline's step 'polynomialfeatures'\)",
        ),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_model_that_is_not_linear_is_refused_by_name(model, targets, words):
    with pytest.raises(cuvis_cuda.UnsupportedError, match=words):
        steps.from_sklearn(clone(model).fit(SPECTRA, targets))


def test_a_model_that_is_not_fitted_or_not_wrapped_or_of_other_bands_is_refused():
    with pytest.raises(cuvis_cuda.ArgumentError, match=r"PCA \(.*'pca'\) is not fitted"):
        steps.from_sklearn(make_pipeline(decomposition.PCA()))
    with pytest.raises(cuvis_cuda.ArgumentError, match="PCA is a class"):
        steps.from_sklearn(decomposition.PCA)
    model = decomposition.PCA(2).fit(SPECTRA[:, :20])
    with pytest.raises(cuvis_cuda.ArgumentError, match="pass it to steps.from_sklearn"):
        cuvis_cuda.convert(SPECTRA[None], DEVICE, steps=[model])
    with pytest.raises(cuvis_cuda.ArgumentError, match=r"matrix.* 20 .* 23"):
        converted(model)
