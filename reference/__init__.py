"""Naive Bayes in plain float64 NumPy, written to be read.

Start with ``bayes.py`` (Bayes' rule), then any one model. ``classifier.py`` is the training
and prediction loop that the models share, and ``pooling.py`` joins the means and variances of
batches. The rest can wait: ``checks.py`` keeps bad input out of the maths, ``rollback.py`` undoes
a refused batch, and ``far_rows.py`` deals with one limit of float64.

Shapes use one letter per dimension: N rows, D features, C classes, K categories.
"""

from reference.bernoulli import BernoulliNB
from reference.categorical import CategoricalNB
from reference.complement import ComplementNB
from reference.gaussian import GaussianNB
from reference.multinomial import MultinomialNB

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]
