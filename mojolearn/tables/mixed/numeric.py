"""What bell curves and rates share."""

from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.tables.family import Family
from mojolearn.tables.mixed.summaries import Summaries


class NumericFamily(Family):
    """A family that follows from the weight, mean and variance of each class and column."""

    def __init__(self, statistics: Summaries, columns: IntArray, alpha: float) -> None:
        super().__init__(statistics, columns)
        moments, overall = statistics.moments, statistics.over_all_classes()
        self.weight = statistics.by_class(moments.class_count)[:, columns]
        self.class_mean = statistics.by_class(moments.mean)[:, columns]
        self.class_variance = statistics.by_class(moments.variance)[:, columns]
        self.column_mean = overall.mean[columns, 0]
        self.column_variance = overall.variance[columns, 0]
        self.alpha = alpha

    def smoothed(self, of_class: FloatArray, of_column: FloatArray) -> FloatArray:
        """The average over a class's rows and alpha imaginary ones, which are like the column."""
        total = self.weight + self.alpha
        return self.weight / total * of_class + self.alpha / total * of_column
