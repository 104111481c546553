"""Ordinary bugs, each a few changes to the text of a right implementation."""

import re

from tests.conftest import ROOT

TEXTBOOK = (ROOT / "tests/mutation/textbook.py").read_text()
ADD, SCORES = "self.feature_count_[c] += weights @ X", "return self.scores(dense(X))"
DENSE = 'return np.array(X.toarray() if hasattr(X, "toarray") else X, dtype=REAL)'
LOOP, LABEL = "for c, label in enumerate(self.classes_):", "self.classes_ = np.unique(classes)"
CODES = "for j, codes in enumerate(X.astype(int).T):"

# Model, the clause that must be charged, and changes to the text.
BUGS = {
    "a refit of the same shape keeps the sums": (
        "GaussianNB",
        "TRAIN-4",
        {
            "    def reset(self, shape):\n        self.sums,": (
                "    def reset(self, shape):\n"
                "        if np.shape(getattr(self, 'sums', 0)) != shape: self.sums,"
            )
        },
    ),
    "a refit keeps the old classes": (
        "ComplementNB",
        "TRAIN-4",
        {LABEL: "self.classes_ = self.ever = np.union1d(classes, getattr(self, 'ever', classes))"},
    ),
    "a batch after fit starts afresh": (
        "MultinomialNB",
        "TRAIN-2",
        {
            "return self.partial_fit(X, y, y, sample_weight)": (
                "self.partial_fit(X, y, y, sample_weight).was_fit = True; return self"
            ),
            "        if self.classes_ is None:\n": (
                "        if vars(self).pop('was_fit', 0): self.classes_, classes = None, y\n"
                "        if self.classes_ is None:\n"
            ),
        },
    ),
    "priors are cached at the first prediction": (
        "CategoricalNB",
        "STATE-8",
        {
            "sum(terms) + self.class_log_prior_": (
                "sum(terms) + vars(self).setdefault('cached', self.class_log_prior_)"
            )
        },
    ),
    "alpha belongs to the class": (
        "MultinomialNB",
        "STATE-8",
        {
            "self.alpha, self.fit_prior, self.class_prior =": (
                "Counting.alpha, self.fit_prior, self.class_prior ="
            ),
            "self.feature_log_prob_ = self.table()": "pass",
            SCORES: ("self.feature_log_prob_ = self.table(); " + SCORES),
        },
    ),
    "predict gives positions": (
        "BernoulliNB",
        "IN-4",
        {
            "self.classes_[self.predict_joint_log_proba(X).argmax(axis=1)]": (
                "self.predict_joint_log_proba(X).argmax(axis=1)"
            )
        },
    ),
    "-1 means no label": ("GaussianNB", "IN-4", {"y == label": "(y == label) & (y != -1)"}),
    "labels are cut to eight letters": (
        "MultinomialNB",
        "IN-4",
        {
            LABEL: LABEL
            + "; self.classes_ = self.classes_.astype('U8' if y.dtype.kind == 'U' else int)"
        },
    ),
    "squares stay in X's type": (
        "GaussianNB",
        "IN-1",
        {
            "        X = dense(X)\n": "        self.type, X = X.dtype, dense(X)\n",
            "@ X**2": ("@ X.astype(self.type) ** 2"),
        },
    ),
    "whole counts have 31 bits": (
        "ComplementNB",
        "COMP-1",
        {ADD: ADD + "; self.feature_count_ %= 2**31"},
    ),
    "codes have 8 bits": (
        "CategoricalNB",
        "CAT-1",
        {
            CODES: CODES.replace("(int)", "(int).astype(np.uint8)"),
            "in enumerate(X.astype(int).T))": "in enumerate(X.astype(int).T % 256))",
        },
    ),
    "only 256 classes are trained": (
        "BernoulliNB",
        "TRAIN-1",
        {LOOP: LOOP.replace("classes_", "classes_[:256]")},
    ),
    "only 65,536 rows are read": (
        "CategoricalNB",
        "TRAIN-1",
        {"rows = y == label": "rows = (y == label) & (np.arange(len(y)) < 2**16)"},
    ),
    "a long query repeats its first chunk": (
        "GaussianNB",
        "GAUSS-3",
        {SCORES: "return self.scores(dense(X)[np.arange(X.shape[0]) % 50_000])"},
    ),
    "columns past 2^16 are ignored": (
        "MultinomialNB",
        "MULT-3",
        {SCORES: "return self.scores(dense(X) * (np.arange(X.shape[1]) < 2**16))"},
    ),
    "one row's answer is squeezed": (
        "ComplementNB",
        "PRED-1",
        {
            "np.exp(self.predict_log_proba(X))": (
                "np.exp(self.predict_log_proba(X)).squeeze(0 if X.shape[0] == 1 else ())"
            )
        },
    ),
    "tiny values count as 0": (
        "BernoulliNB",
        "BERN-1",
        {"X > self.binarize": "X > self.binarize + 1e-5"},
    ),
    "the threshold is an integer": (
        "BernoulliNB",
        "BERN-1",
        {"X > self.binarize": "X > int(self.binarize)"},
    ),
    "values are clipped": ("GaussianNB", "GAUSS-1", {DENSE: DENSE + ".clip(-1e9, 1e9)"}),
}
# An adapter's arrays are its own, and so is the reading of attributes.
BUGS_OF_A_MODULE = {
    "weights are normalised in place": (
        "MultinomialNB",
        "IN-5",
        {
            "        return self\n": (
                "        if sample_weight is not None: sample_weight /= sample_weight.sum()\n"
                "        return self\n"
            )
        },
    ),
    "prediction binarizes the caller's X": (
        "BernoulliNB",
        "IN-5",
        {SCORES: "scores = self.scores(dense(X)); X *= 0; return scores"},
    ),
    "answers share one buffer": (
        "GaussianNB",
        "STATE-8",
        {
            "np.exp(self.predict_log_proba(X))": (
                "np.exp(s := self.predict_log_proba(X), vars(self).setdefault(str(s.shape), s))"
            )
        },
    ),
    "a property has a typo": (
        "ComplementNB",
        "COMP-1",
        {
            "self.feature_all_ =": "total =",
            "self.feature_all_ -": "total -",
            "self.norm = norm\n": "self.norm = norm\n    feature_all_ = property(lambda m: m.al)\n",
        },
    ),
    "weights raise a TypeError inside": (
        "GaussianNB",
        "TRAIN-4",
        {"np.array(sample_weight, REAL)": "float(sample_weight)"},
    ),
}


def textbook(model=None, changes=None):
    source = TEXTBOOK
    for old, new in (changes or {}).items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    others = set(re.findall(r"class (\w+NB)", source)) - {model} if model else ()
    return source + "".join(f"del {name}\n" for name in others)
