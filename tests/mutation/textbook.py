"""The five classic models, as one might write them from a textbook in an afternoon.

All arithmetic is in REAL, which may be float32 too. The tests plant bugs in this text.
"""

import numpy as np

REAL = np.float64


def dense(X):
    return np.array(X.toarray() if hasattr(X, "toarray") else X, dtype=REAL)


class NaiveBayes:
    classes_ = None

    def fit(self, X, y, sample_weight=None):
        self.classes_ = None
        return self.partial_fit(X, y, y, sample_weight)

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        X = dense(X)
        if self.classes_ is None:
            self.classes_ = np.unique(classes)
            _, self.n_features_in_ = X.shape
            self.class_count_ = np.zeros(len(self.classes_), REAL)
            self.reset((len(self.classes_), self.n_features_in_))
        weights = np.ones(len(X), REAL) if sample_weight is None else np.array(sample_weight, REAL)
        for c, label in enumerate(self.classes_):
            rows = y == label
            if rows.any():
                self.add(c, X[rows], weights[rows])
                self.class_count_[c] += weights[rows].sum()
        with np.errstate(all="ignore"):  # a class may have no rows yet
            self.estimate()
        return self

    def predict_joint_log_proba(self, X):
        return self.scores(dense(X))

    def predict_log_proba(self, X):
        scores = self.predict_joint_log_proba(X)
        scores = scores - scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def predict_proba(self, X):
        return np.exp(self.predict_log_proba(X))

    def predict(self, X):
        return self.classes_[self.predict_joint_log_proba(X).argmax(axis=1)]

    def score(self, X, y):
        return np.mean(self.predict(X) == y)


class Counting(NaiveBayes):
    def __init__(self, alpha=1.0, fit_prior=True, class_prior=None):
        self.alpha, self.fit_prior, self.class_prior = alpha, fit_prior, class_prior

    def reset(self, shape):
        self.feature_count_ = np.zeros(shape, REAL)

    def add(self, c, X, weights):
        self.feature_count_[c] += weights @ X

    def estimate(self):
        shares = self.class_count_ if self.fit_prior else np.ones_like(self.class_count_)
        given = self.class_prior
        self.class_log_prior_ = np.log(shares / shares.sum() if given is None else REAL(given))
        self.feature_log_prob_ = self.table()


class MultinomialNB(Counting):
    def table(self):
        smoothed = self.feature_count_ + self.alpha
        return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))

    def scores(self, X):
        return X @ self.feature_log_prob_.T + self.class_log_prior_


class ComplementNB(Counting):
    def __init__(self, norm=False, **shared):
        super().__init__(**shared)
        self.norm = norm

    def table(self):
        self.feature_all_ = self.feature_count_.sum(axis=0)
        others = self.feature_all_ - self.feature_count_ + self.alpha
        weights = -np.log(others / others.sum(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True) if self.norm else weights

    def scores(self, X):
        return X @ self.feature_log_prob_.T


class BernoulliNB(Counting):
    def __init__(self, binarize=0.0, **shared):
        super().__init__(**shared)
        self.binarize = binarize

    def on(self, X):
        return X if self.binarize is None else (X > self.binarize).astype(REAL)

    def add(self, c, X, weights):
        super().add(c, self.on(X), weights)

    def table(self):
        self.p = (self.feature_count_ + self.alpha) / (self.class_count_[:, None] + 2 * self.alpha)
        return np.log(self.p)

    def scores(self, X):
        X = self.on(X)
        return X @ np.log(self.p).T + (1 - X) @ np.log(1 - self.p).T + self.class_log_prior_


class CategoricalNB(Counting):
    def __init__(self, min_categories=None, **shared):
        super().__init__(**shared)
        self.min_categories = min_categories

    def reset(self, shape):
        n_classes, n_features = shape
        sizes = np.broadcast_to(
            self.min_categories if np.any(self.min_categories) else 0, n_features
        )
        self.category_count_ = [np.zeros((n_classes, size), REAL) for size in sizes]

    def add(self, c, X, weights):
        for j, codes in enumerate(X.astype(int).T):
            table = self.category_count_[j]
            counts = np.bincount(codes, weights, minlength=len(table.T))
            self.category_count_[j] = np.pad(table, [(0, 0), (0, len(counts) - len(table.T))])
            self.category_count_[j][c] += counts

    def table(self):
        smoothed = [counts + self.alpha for counts in self.category_count_]
        return [np.log(each / each.sum(axis=1, keepdims=True)) for each in smoothed]

    def scores(self, X):
        terms = (self.feature_log_prob_[j].T[codes] for j, codes in enumerate(X.astype(int).T))
        return sum(terms) + self.class_log_prior_


class GaussianNB(NaiveBayes):
    def __init__(self, priors=None, var_smoothing=1e-9):
        self.priors, self.var_smoothing = priors, var_smoothing

    def reset(self, shape):
        self.sums, self.squares = np.zeros(shape, REAL), np.zeros(shape, REAL)

    def add(self, c, X, weights):
        self.sums[c] += weights @ X
        self.squares[c] += weights @ X**2

    def estimate(self):
        n, total = self.class_count_[:, None], self.class_count_.sum()
        overall = self.squares.sum(axis=0) / total - (self.sums.sum(axis=0) / total) ** 2
        self.epsilon_ = self.var_smoothing * overall.max()
        self.theta_ = self.sums / n
        self.var_ = self.squares / n - self.theta_**2 + self.epsilon_
        self.class_prior_ = self.class_count_ / total if self.priors is None else REAL(self.priors)

    def scores(self, X):
        terms = (X[:, None] - self.theta_) ** 2 / self.var_ + np.log(2 * np.pi * self.var_)
        return np.log(self.class_prior_) - terms.sum(axis=2) / 2
