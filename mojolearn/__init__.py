"""Fast naive Bayes estimators with scikit-learn's interface.

>>> import mojolearn
>>> model = mojolearn.BernoulliNB().fit([[1, 0], [1, 1], [0, 1]], ["spam", "spam", "ham"])
>>> model.predict([[1, 0]]).tolist()
['spam']
"""

from mojolearn.bernoulli import BernoulliNB
from mojolearn.categorical import CategoricalNB
from mojolearn.complement import ComplementNB
from mojolearn.core.contributions import Contributions
from mojolearn.core.explanation import Explanation
from mojolearn.core.merging import merge
from mojolearn.core.modes import numeric_mode, set_numeric_mode, using_numeric_mode
from mojolearn.engine import num_threads, set_num_threads
from mojolearn.exchange import from_sklearn, to_onnx, to_sklearn
from mojolearn.gaussian import GaussianNB
from mojolearn.mixed import MixedNB
from mojolearn.multinomial import MultinomialNB
from mojolearn.pipelines import contributions, explain
from mojolearn.tables.text.scanning import words_of
from mojolearn.weighted import WeightedNB

__version__ = "0.3.0"

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "Contributions",
    "Explanation",
    "GaussianNB",
    "MixedNB",
    "MultinomialNB",
    "WeightedNB",
    "contributions",
    "explain",
    "from_sklearn",
    "merge",
    "num_threads",
    "numeric_mode",
    "set_num_threads",
    "set_numeric_mode",
    "to_onnx",
    "to_sklearn",
    "using_numeric_mode",
    "words_of",
]
