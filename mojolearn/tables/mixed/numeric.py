"""What bell curves and rates share."""

from typing import ClassVar

from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.tables.family import ColumnFamily
from mojolearn.tables.mixed.summaries import Summaries
from mojolearn.tables.reading.table import LARGEST


class NumericFamily(ColumnFamily):
    """A family that follows from the weight, mean and variance of each class and column."""

    lowest: ClassVar[float] = -LARGEST  # of the numbers that it learns from

    def __init__(self, statistics: Summaries, columns: IntArray, alpha: float) -> None:
        self.statistics, self.columns = statistics, columns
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
