"""Plain descriptions and X go in; statistics or scores come out.

The engine picks kernels, packs their weights and shares the work among threads. It knows no model,
and nothing above it knows of tiles, panels or addresses.
"""

from mojolearn.engine.encoding import Encoding
from mojolearn.engine.formulas import (
    ALL,
    Columns,
    Formula,
    LazyTable,
    Linear,
    Quadratic,
    QuadraticWithGaps,
    cells,
    sum_over_columns,
)
from mojolearn.engine.maths import log, long_row_sums, row_sums, sums_of_others
from mojolearn.engine.narrowing import NarrowPredictor, columns_in, narrowed, sorted_distinct
from mojolearn.engine.prediction import Predictor, float_type, predictors_for
from mojolearn.engine.routes import SAMPLED_FROM
from mojolearn.engine.training import (
    Batch,
    add_counts,
    add_counts_at_once,
    add_moments,
    largest_values,
    n_blocks,
    pool_moments,
    targets_of,
)
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import RefusedError
from mojolearn.kernels.score.normalising import Result
from mojolearn.kernels.score.quadratic import FAR
from mojolearn.kernels.simd.arithmetic import two_sum
from mojolearn.kernels.simd.pointers import NOTHING
from mojolearn.kernels.simd.subnormals import keeping_subnormals
from mojolearn.kernels.threads import num_threads, set_num_threads
from mojolearn.kernels.train.accumulating import Sums
