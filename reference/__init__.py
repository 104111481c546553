"""Naive Bayes in plain float64 NumPy, written to be read.

Start with ``bayes.py`` (Bayes' rule), then any one model. ``classifier.py`` is the training
and prediction loop that the models share, and ``pooling.py`` joins the means and variances of
batches. The rest can wait: ``checks.py`` keeps bad input out of the maths, ``rollback.py`` undoes
a refused batch, and ``far_rows.py`` deals with one limit of float64.

For tables with words and missing cells, read ``mixed.py`` with its three kinds of column
(``nominal.py``, ``normal.py``, ``poisson.py``), then ``weighted.py`` and ``histogram.py``.

Shapes use one letter per dimension: N rows, D features, C classes, K categories.
"""

from reference.bernoulli import BernoulliNB
from reference.categorical import CategoricalNB
from reference.complement import ComplementNB
from reference.gaussian import GaussianNB
from reference.mixed import MixedNB
from reference.multinomial import MultinomialNB
from reference.weighted import WeightedNB

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "MixedNB",
    "MultinomialNB",
    "WeightedNB",
]
