"""Naive Bayes in plain float64 NumPy, written to be read.

Start with ``bayes.py`` (Bayes' rule), then any one model. ``classifier.py`` is the training
and prediction loop that the models share, and ``checks.py`` keeps bad input out of the maths.

Shapes use one letter per dimension: N rows, D features, C classes, K categories.
"""

from reference.bernoulli import BernoulliNB
from reference.categorical import CategoricalNB
from reference.complement import ComplementNB
from reference.gaussian import GaussianNB
from reference.multinomial import MultinomialNB

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]
