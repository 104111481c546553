"""What is left of a count when rows are forgotten.

In float64, 0.1 + 0.2 - 0.1 - 0.2 is 2.8e-17 and not 0. Beside a tiny alpha, that trace would look
like a real count. Each addition rounds by at most 2**-53 of the sum, so after n rows, a remainder
below about n * 2**-52 of the count's peak may be nothing but rounding.
"""

import numpy as np

from reference import checks
from reference.bayes import Array


def without_trace(remainder: Array, peak: Array, n_rows: int) -> Array:
    """The remainder, with 0 where rounding can explain it.

    >>> without_trace(np.array([0.1 + 0.2 - 0.1 - 0.2, 0.25]), np.array([0.3, 0.3]), n_rows=4)
    array([0.  , 0.25])
    """
    rounding = (n_rows + 2) * 2.0**-52 * peak
    rounding = np.where(peak < 2**53, np.minimum(rounding, 0.5), rounding)  # whole sums are exact
    checks.learned(remainder >= -rounding)
    return np.where(remainder <= rounding, 0.0, remainder)
