"""What is particular to one model and lies outside the case matrix."""

import numpy as np
import pytest
from scipy import sparse

from conformance.arithmetic import exact
from conformance.arithmetic.bounds import PROMISE, gamma
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import generate, sample
from conformance.models import MODELS, having

bernoulli, gaussian = pytest.mark.models("BernoulliNB"), pytest.mark.models("GaussianNB")

# dtype, binarize, a value that is off, a value that is on
THRESHOLDS = {
    "float32": ("float32", 0.1, 0.1, np.nextafter(np.float32(0.1), np.float32(1))),
    "float16": ("float16", 0.3, 0.3, np.nextafter(np.float16(0.3), np.float16(1))),
    "float64": ("float64", 0.1, 0.1, np.nextafter(0.1, 1)),
    "numpy_scalar": ("float32", np.float64(0.1), 0.1, 0.2),
    "below_float32": ("float64", 0.0, 0.0, 1e-50),
    "long_double": ("longdouble", 0.0, 0.0, np.finfo(np.longdouble).tiny),
    "past_2_to_53": ("int64", 2**53, 2**53, 2**53 + 1),
    "float_past_2_to_53": ("int64", 2.0**60, 2**60, 2**60 + 1),
    "largest_uint64": ("uint64", 2**64 - 2, 2**64 - 2, 2**64 - 1),
    "between_integers": ("int8", 2.5, 2, 3),
    "between_negative_integers": ("int8", -2.5, -3, -2),
    "bool": ("bool", 0.5, False, True),
}


@bernoulli
@pytest.mark.clause("BERN-4")
@pytest.mark.parametrize("kind", THRESHOLDS)
def test_threshold_is_compared_without_a_cast(subject, model, kind):
    dtype, binarize, off, on = THRESHOLDS[kind]
    X = np.array([[off] * 11, [off] * 11, [on] * 11, [on] * 11], dtype=dtype)
    fitted = subject.make(model, binarize=binarize).fit(X, [0, 0, 1, 1])
    np.testing.assert_array_equal(fitted.feature_count_, [[0] * 11, [2] * 11])
    np.testing.assert_array_equal(fitted.predict(X), [0, 0, 1, 1])


@bernoulli
@pytest.mark.clause("BERN-4", "BERN-5")
@pytest.mark.parametrize(("binarize", "count"), [(-1, 2), (-1e30, 2), (255, 0), (1e300, 0)])
def test_threshold_beyond_the_range_of_the_dtype(subject, model, binarize, count):
    X = np.array([[0] * 11, [255] * 11], dtype=np.uint8)
    fitted = subject.make(model, binarize=binarize).fit(X, [0, 0])
    np.testing.assert_array_equal(fitted.feature_count_, [[count] * 11])


@bernoulli
@pytest.mark.clause("BERN-5")
def test_negative_threshold_needs_dense_input(subject, model):
    X, y = sample(model)
    fitted = subject.make(model, binarize=-0.5).fit(X - 1, y)
    require_agreement(fitted, tolerances_for(subject, model, X - 1, y, binarize=-0.5), X - 1)
    with pytest.raises(ValueError, match=r"binarize|dense"):
        fitted.predict(sparse.csr_array(X))
    with pytest.raises(ValueError, match=r"binarize|dense"):
        fitted.fit(sparse.csr_array(X), y)


@bernoulli
@pytest.mark.estimator
@pytest.mark.clause("BERN-6")
def test_fit_transform_fits_and_then_transforms(subject, model):
    X, y = sample(model)
    estimator, weights = subject.make(model, binarize=1), np.full(len(y), 2)
    transformed = estimator.fit_transform(X, y, sample_weight=weights)
    require_agreement(estimator, tolerances_for(subject, model, X, y, weights, binarize=1), X)
    np.testing.assert_array_equal(transformed, estimator.transform(X))


@bernoulli
@pytest.mark.estimator
@pytest.mark.clause("BERN-7")
def test_transform_gives_what_the_model_sees(subject, model):
    X, y = sample(model)
    estimator = subject.make(model, binarize=1)
    dense = estimator.fit_transform(X, y)
    np.testing.assert_array_equal(dense, (X > 1).astype(np.float32), strict=True)
    stays_sparse = estimator.transform(sparse.csc_matrix(X))
    np.testing.assert_array_equal(stays_sparse.toarray(), dense, strict=True)
    with pytest.raises(ValueError, match=r"\by\b"):
        estimator.fit_transform(X)


@pytest.mark.models(*(name for name, own in MODELS.items() if "binarize" not in own.defaults))
@pytest.mark.clause("BERN-7")
def test_only_bernoulli_transforms(subject, model):
    assert not hasattr(subject.make(model), "transform")
    assert not hasattr(subject.make(model), "fit_transform")


@pytest.mark.models("ComplementNB")
@pytest.mark.clause("COMP-4")
def test_one_normed_feature_gives_uniform_probabilities(subject, model):
    fitted = subject.make(model, norm=True).fit([[1], [2], [5]], [0, 0, 1])
    np.testing.assert_array_equal(fitted.predict_proba([[3]]), [[0.5, 0.5]])


@pytest.mark.models(*having("linear", "magnitudes"))
@pytest.mark.clause("MULT-4")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, np.int8])
def test_negative_values_are_scored(subject, model, layout):
    X, y = sample(model)
    queries = X - (np.arange(len(X)) % 3 == 0)[:, None]
    given = queries if subject.is_reference else layout(queries)
    require_agreement(
        subject.make(model).fit(X, y), tolerances_for(subject, model, X, y), queries, given
    )


@pytest.mark.models(*having("linear", "magnitudes"))
@pytest.mark.clause("MULT-4", "ACC-1")
def test_large_values_of_both_signs_may_cancel(subject, model):
    fitted = subject.make(model).fit([[3, 3, 1, 1], [1, 1, 3, 3]], [0, 1])  # odds of 2 a roll
    proba = fitted.predict_proba([[10**8 + 2, -(10**8), 0, 0]])
    require_within("predict_proba", proba, [[0.8, 0.2]], PROMISE)


@pytest.mark.models("CategoricalNB")
@pytest.mark.clause("CAT-5")
@pytest.mark.parametrize("code", [3, 4, 10**15])
def test_unknown_code_leaves_its_feature_out(subject, model, code):
    X, y = sample(model)
    X[:, 2] = np.minimum(X[:, 2], code - 1)
    queries = np.where(np.arange(X.shape[1]) == 2, code, X)
    without = np.delete(X, 2, axis=1)
    proba, bound = tolerances_for(subject, model, without, y).predictions(without)["predict_proba"]
    require_within(
        "predict_proba", subject.make(model).fit(X, y).predict_proba(queries), proba, bound
    )


@pytest.mark.models("CategoricalNB")
@pytest.mark.clause("CAT-2")
def test_categories_cover_every_batch(subject, model):
    estimator = subject.make(model, min_categories=[1, 1, 4])
    estimator.partial_fit([[5, 0, 0]], [0], [0, 1]).partial_fit([[1, 2, 0]], [1])
    np.testing.assert_array_equal(estimator.n_categories_, [6, 3, 4])


@gaussian
@pytest.mark.clause("ERR-5")
def test_gaussian_priors_must_sum_to_one(subject, model):
    with pytest.raises(ValueError, match=r"(?i)prior"):
        subject.make(model, priors=[0.5, 0.6]).fit([[0], [1]], [0, 1])


@gaussian
@pytest.mark.clause("GAUSS-4")
def test_constant_features_give_the_priors(subject, model):
    training = np.array([[0.1, 7e9]] * 4), [0, 1, 1, 0], [0.1, 0.2, 0.4, 0.3]
    proba = subject.make(model).fit(*training).predict_proba([[0.1, 7e9], [5, 0]])
    priors, u = np.array([[0.4, 0.6]] * 2), tolerances_for(subject, model, *training).u
    require_within("predict_proba", proba, priors, gamma(16, u) * priors)  # rule 5's steps


@gaussian
@pytest.mark.clause("GAUSS-5")
def test_zero_variance_is_refused_by_name(subject, model):
    X, y = [[0, 1, 4], [1, 2, 4], [2, 3, 5], [4, 5, 6]], ["wasp", "wasp", "bee", "bee"]
    fitted = subject.make(model, var_smoothing=0).fit(X, y)
    with pytest.raises(ValueError, match=r"(?is)(?=.*feature 2)(?=.*wasp)"):
        fitted.predict_proba(X)


@gaussian
@pytest.mark.clause("GAUSS-5")
def test_constant_features_need_some_smoothing(subject, model):
    fitted = subject.make(model, var_smoothing=0).fit([[7], [7]], [0, 1])
    with pytest.raises(ValueError, match=r"(?i)feature 0"):
        fitted.predict_proba([[7]])


@gaussian
@pytest.mark.clause("GAUSS-6")
def test_class_without_data_needs_no_variance(subject, model):
    estimator = subject.make(model, var_smoothing=0)
    estimator.partial_fit([[1], [2], [4], [6]], [0, 0, 1, 1], [0, 1, 2])
    np.testing.assert_array_equal(estimator.predict_proba([[0], [3]])[:, 2], 0)


@gaussian
@pytest.mark.clause("GAUSS-6")
def test_class_without_data_is_impossible(subject, model):
    estimator = subject.make(model, priors=[0.1, 0.1, 0.8])
    estimator.partial_fit([[1], [2], [4], [6]], [0, 0, 1, 1], [0, 1, 2])
    np.testing.assert_array_equal(estimator.predict_proba([[0], [3]])[:, 2], 0)


@gaussian
@pytest.mark.clause("GAUSS-7")
@pytest.mark.parametrize("size", [1, 7, 90])
def test_timestamps_keep_their_spread(subject, model, size):
    steps = np.arange(90.0) % 9
    X, y = 1.7e9 + np.column_stack([steps, steps / 4]), np.arange(90) % 2
    estimator = subject.make(model, var_smoothing=0)
    for first in range(0, len(y), size):
        estimator.partial_fit(X[first : first + size], y[first : first + size], [0, 1])
    # The mean of nine equally spaced values is the middle one, and their variance is 60 / 9.
    require_within("theta_", estimator.theta_, 1.7e9 + np.array([[4, 1]] * 2), 1e-5)
    variances = np.array([[60 / 9, 60 / 9 / 16]] * 2)
    require_within("var_", estimator.var_, variances, 1e-5 * variances)


@gaussian
@pytest.mark.clause("GAUSS-8")
@pytest.mark.parametrize("sentinel", [-9, -9999, -1e30])
@pytest.mark.parametrize("flags", [(0, 0, 0), (1, 0, 0), (0.1, 0.7, 0.1)], ids=str)
def test_sentinel_in_a_flag_leaves_the_other_features_to_decide(subject, model, flags, sentinel):
    X, y = generate(model, 30, 9, 3)
    X = np.insert(X, 4, np.array(flags)[y], axis=1)
    queries = X[:6].copy()
    queries[1:, 4] = sentinel
    _, truth = exact.posteriors(MODELS[model].exact_score, X, y, None, queries, digits=160)
    assert np.count_nonzero(truth.max(axis=1) < 0.99) >= 2
    fitted = subject.make(model).fit(X, y)
    require_within("predict_proba", fitted.predict_proba(queries), truth, PROMISE)
    np.testing.assert_array_equal(fitted.predict(queries), truth.argmax(axis=1))
