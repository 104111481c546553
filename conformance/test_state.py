"""A model changes when it is trained, and at no other time."""

import copy
import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from scipy import sparse

from conformance.adapters.subjects import MODES
from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.matrix.seeding import seeded
from conformance.models import MODELS, having, lacking


def refused_calls(estimator, X, y):
    """Calls that must raise ValueError, each as late in its work as can be."""
    last_is_bad = np.vstack([X[:-1], np.full(X.shape[1], np.inf)])
    priors = "priors" if hasattr(estimator, "priors") else "class_prior"

    def with_too_many_priors():
        kept = getattr(estimator, priors)
        setattr(estimator, priors, [0.1] * 10)
        try:
            estimator.fit(X[:, :3], y + 5)
        finally:
            setattr(estimator, priors, kept)

    return [
        lambda: estimator.partial_fit(last_is_bad, y, [0, 1, 2]),
        lambda: estimator.fit(last_is_bad[:, :3], y + 5),
        lambda: estimator.fit(X[:, :3], y + 5, np.zeros(len(y))),
        lambda: estimator.partial_fit(X, np.append(y[:-1], 9), [0, 1, 2]),
        with_too_many_priors,
    ]


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("STATE-1")
def test_refused_call_changes_nothing(subject, model):
    X, y = sample(model)
    estimator = subject.make(model)
    for call in refused_calls(estimator, X, y):
        with pytest.raises(ValueError):  # noqa: PT011
            call()
        assert not hasattr(estimator, "classes_")
    before = snapshot(estimator.fit(X, y), X)
    for call in refused_calls(estimator, X, y):
        with pytest.raises(ValueError):  # noqa: PT011
            call()
        assert hasattr(estimator, "classes_"), "a refused call left the model unfitted"
        require_same_bits(snapshot(estimator, X), before)


@pytest.mark.estimator
@pytest.mark.models(*having("linear"))
@pytest.mark.clause("STATE-1")
def test_refused_small_sparse_batch_adds_nothing(subject, model):
    X, y = sample(model, n_features=300)
    estimator, bad = subject.make(model).fit(X, y), sparse.csr_array(X[:2])
    bad.data[-1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        estimator.partial_fit(bad, y[:2])
    require_same_bits(snapshot(estimator, X), snapshot(subject.make(model).fit(X, y), X))


@pytest.mark.estimator
@pytest.mark.clause("STATE-2")
def test_new_parameters_wait_for_the_next_training_call(subject, model):
    X, y = sample(model)
    changed = subject.make(model).fit(X, y).set_params(**MODELS[model].changed)
    untouched = snapshot(subject.make(model).fit(X, y), X)
    require_same_bits(snapshot(pickle.loads(pickle.dumps(changed)), X), untouched)
    require_same_bits(snapshot(changed, X), untouched)
    require_agreement(
        changed.fit(X, y), tolerances_for(subject, model, X, y, **MODELS[model].changed), X
    )


@pytest.mark.estimator
@pytest.mark.clause("STATE-2")
def test_writing_into_a_parameter_array_waits_too(subject, model):
    X, y = sample(model)
    name, priors = MODELS[model].priors, np.array([0.2, 0.3, 0.5])
    first, second = (subject.make(model, **{name: p}).fit(X, y) for p in (priors, priors.copy()))
    priors[:] = 0.5, 0.3, 0.2
    require_same_bits(snapshot(first, X), snapshot(second, X))


def assign(estimator, name):
    setattr(estimator, name, copy.deepcopy(getattr(estimator, name))[::-1])


def write_into(estimator, name):
    value = getattr(estimator, name)
    value[:] = copy.deepcopy(value)[::-1]


@pytest.mark.estimator
@pytest.mark.clause("STATE-3")
@pytest.mark.parametrize("change", [assign, write_into])
def test_changing_a_fitted_attribute_is_never_ignored(subject, model, change):
    X, y = sample(model)
    unused = {"epsilon_", "n_features_in_", "n_categories_"}  # reversing these changes nothing
    for name in sorted({name for name in MODELS[model].quantities if name.endswith("_")} - unused):
        fitted = subject.make(model).fit(X, y)
        before = fitted.predict(X), fitted.predict_proba(X)
        try:
            change(fitted, name)
        except AttributeError, TypeError, ValueError:
            continue
        same = map(
            np.array_equal, before, (fitted.predict(X), fitted.predict_proba(X)), strict=True
        )
        assert not all(same), f"a change to {name} was silently ignored"


def through_joblib(estimator, folder, **options):
    joblib.dump(estimator, folder / "model")
    return joblib.load(folder / "model", **options)


ROUND_TRIPS = {
    "pickle": lambda estimator, folder: pickle.loads(pickle.dumps(estimator)),
    "deepcopy": lambda estimator, folder: copy.deepcopy(estimator),
    "joblib": through_joblib,
    "memory_mapped": lambda estimator, folder: through_joblib(estimator, folder, mmap_mode="r"),
}


@pytest.mark.estimator
@pytest.mark.clause("STATE-4")
@pytest.mark.parametrize("way", ROUND_TRIPS)
def test_stored_model_has_the_same_bits_and_learns_on(subject, model, way, tmp_path):
    X, y = sample(model)
    weights = np.linspace(0.1, 2, len(y))
    original = subject.make(model).fit(X, y, weights)
    restored = ROUND_TRIPS[way](original, tmp_path)
    require_same_bits(snapshot(restored, X), snapshot(original, X))
    if "one fit" not in MODELS[model].traits:
        restored.partial_fit(X[:3], y[:3])
        require_same_bits(snapshot(restored, X), snapshot(original.partial_fit(X[:3], y[:3]), X))


@pytest.mark.estimator
@pytest.mark.clause("STATE-5")
def test_pickle_names_no_class_but_the_estimator(subject, model):
    """Before its first prediction and after it, which may have left tables of its own behind."""
    X, y = sample(model)
    fitted, imported = subject.make(model).fit(X, y), set()

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            imported.add(name if module.partition(".")[0] != "numpy" else model)
            return super().find_class(module, name)

    Watcher(io.BytesIO(pickle.dumps(fitted))).load()
    snapshot(fitted, X)
    Watcher(io.BytesIO(pickle.dumps(fitted))).load()
    assert imported == {model}, f"its pickle names {', '.join(sorted(imported - {model}))}"


@pytest.mark.clause("STATE-6")
def test_threads_may_share_a_model_from_its_first_prediction(subject, model):
    X, y = sample(model, 600, 40)
    shared, expected = subject.make(model).fit(X, y), subject.make(model).fit(X, y)
    start = threading.Barrier(8)

    def predict(i):
        start.wait()
        return [shared.predict_proba(X[i:]) for _ in range(3)]

    with ThreadPoolExecutor(8) as pool:
        for i, results in enumerate(list(pool.map(predict, range(8)))):
            np.testing.assert_array_equal(results, [expected.predict_proba(X[i:])] * 3)


READERS = {
    "prediction": lambda fitted, row: np.diff(fitted.predict_joint_log_proba(row)),
    "counts": lambda fitted, row: np.diff(fitted.feature_count_, axis=0),
    "pickle": lambda fitted, row: np.diff(pickle.loads(pickle.dumps(fitted)).predict_proba(row)),
    "explain": lambda fitted, row: fitted.explain(row, (0, 1)).contributions,
}
NEEDED = {"prediction": ["predict_joint_log_proba"], "explain": ["explain"]}


@pytest.mark.estimator
@pytest.mark.models(*having("linear"))
@pytest.mark.clause("STATE-7")
@pytest.mark.parametrize(
    "reader",
    [pytest.param(name, marks=pytest.mark.needs(*NEEDED.get(name, ()))) for name in READERS],
)
def test_readers_see_whole_batches(subject, model, reader):
    """Each batch gives both classes the same rows, so no whole model tells them apart."""
    row = sparse.csr_array((np.arange(60_000) % 100 == 0)[None] * 1.0)
    X, y = sparse.vstack([row] * 100, format="csr"), np.arange(100) // 50
    fitted, done = subject.make(model).fit(X, y), threading.Event()
    batches, differences = [], []

    def train():
        while not done.is_set():
            batches.append(fitted.partial_fit(X, y))

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train)
        try:
            while (len(differences) < 30 or len(batches) < 10) and not training.done():
                differences.append(abs(READERS[reader](fitted, row)).max())
        finally:
            done.set()
        training.result()
    assert max(differences) == 0, "a reader saw part of a batch"


@pytest.mark.models(*having("linear"))
@pytest.mark.clause("STATE-7")
def test_counts_that_a_reader_holds_do_not_move(subject, model):
    X, y = sample(model, n_features=300)
    fitted = subject.make(model).fit(X, y)
    held = fitted.feature_count_
    before = held.copy()
    fitted.partial_fit(X[:1] if subject.is_reference else sparse.csr_array(X[:1]), y[:1])
    np.testing.assert_array_equal(held, before)


class Life(RuleBasedStateMachine):
    """Whatever happens to a model, it equals the reference fitted once on what it accepted."""

    batches = st.tuples(
        st.lists(st.integers(0, 39), min_size=1, max_size=12),
        st.sampled_from([1.0, 0.0, 0.3, 4.0]),
        st.booleans(),
    )

    def __init__(self, subject, model):
        super().__init__()
        self.subject, self.model, self.parameters = subject, model, {}
        self.X, self.y = sample(model, 40, 4 if "kinds" in MODELS[model].traits else 23)
        self.estimator, self.default_mode = subject.make(model), subject.mode
        self.set_mode(subject.mode)
        self.refit()

    @rule()
    def refit(self):
        self.estimator.fit(self.X, self.y)
        self.rows, self.weights = list(range(40)), [1.0] * 40
        self.mode, self.fitted_with = self.default_mode, self.parameters

    @rule(batch=batches)
    def learn(self, batch):
        rows, weight, as_sparse = batch
        X = self.X[rows]
        X = sparse.csr_array(X) if as_sparse and not self.subject.is_reference else X
        self.estimator.partial_fit(X, self.y[rows], sample_weight=None if weight == 1 else weight)
        self.rows, self.weights = self.rows + rows, self.weights + [weight] * len(rows)
        self.fitted_with = self.parameters

    @rule(which=st.integers(0, 4))
    def be_refused(self, which):
        with pytest.raises(ValueError):  # noqa: PT011
            refused_calls(self.estimator, self.X, self.y)[which]()

    @rule(value=st.sampled_from([0.01, 3.0]))
    def change_smoothing(self, value):
        name = MODELS[self.model].smoothing
        setattr(self.estimator, name, value)
        self.parameters = {name: value}

    @rule()
    def store_and_load(self):
        self.estimator = pickle.loads(pickle.dumps(self.estimator))

    @rule(mode=st.sampled_from(MODES))
    def set_mode(self, mode):
        if mode and len(self.subject.modes) > 1:
            self.subject.module.set_numeric_mode(mode)
            self.default_mode = mode

    @rule()
    def read_attributes(self):
        require_agreement(self.estimator, self.tolerances(), self.X)

    @invariant()
    def predicts_as_the_reference_does(self):
        # No attribute is read here, since reading may change how the next batch is added.
        proba, bound = self.tolerances().predictions(self.X)["predict_proba"]
        require_within("predict_proba", self.estimator.predict_proba(self.X), proba, bound)
        assert getattr(self.estimator, "numeric_mode_", None) == self.mode

    def tolerances(self):
        data = self.X[self.rows], self.y[self.rows], np.array(self.weights)
        return tolerances_for(self.subject, self.model, *data, **self.fitted_with)


@pytest.mark.once
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("STATE-1", "STATE-2", "STATE-4")
def test_any_sequence_of_calls_follows_the_reference(subject, model):
    quick = settings(seeded, max_examples=10, stateful_step_count=20)
    run_state_machine_as_test(lambda: Life(subject, model), settings=quick)
