"""Priors that carry labels go by them."""

import numpy as np
import pandas as pd
import pytest

import mojolearn

MODELS = [name for name in mojolearn.__all__ if name.endswith("NB")]
X = np.arange(20.0).reshape(10, 2) % 3


def priors_of(model, given, y):
    name = "priors" if model == "GaussianNB" else "class_prior"
    fitted = getattr(mojolearn, model)(**{name: given}).fit(X, y)
    return fitted.class_prior_ if model == "GaussianNB" else np.exp(fitted.class_log_prior_)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "labels", [["a", "b"], [0, 1], [False, True], [-3.0, 7.0], pd.to_datetime(["2020", "2021"])]
)
def test_value_counts_and_dicts_go_by_label(model, labels):
    y = pd.Series([labels[1]] * 8 + [labels[0]] * 2)
    shares = y.value_counts(normalize=True)
    for given in (shares, shares.to_dict(), pd.Series([0.2, 0.8])):
        np.testing.assert_allclose(priors_of(model, given, y), [0.2, 0.8], rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("given", [{"a": 1.0}, {"a": 0.5, "c": 0.5}, {0: 0.5, 1: 0.5}])
def test_other_labels_are_refused(model, given):
    with pytest.raises(ValueError, match="but the classes are"):
        priors_of(model, given, ["a", "b"] * 5)
