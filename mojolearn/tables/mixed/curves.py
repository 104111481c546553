"""A bell curve for each class, of variance (N_cj v_cj + alpha v_j) / (N_cj + alpha)."""

import math
import sys
from functools import cached_property

import numpy as np

from mojolearn.core.contributions import curve_terms
from mojolearn.engine import Encoding, Formula, QuadraticWithGaps, RowFormat, log
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import ANYTHING
from mojolearn.tables.family import Profile
from mojolearn.tables.mixed.numeric import NumericFamily
from mojolearn.tables.reading.table import LARGEST, Table


class BellCurves(NumericFamily):
    name = "gaussian"

    def mean(self) -> FloatArray:
        return np.where(self.weight > 0, self.class_mean, self.column_mean)

    def variance(self) -> FloatArray:
        return self.smoothed(self.class_variance, self.column_variance)

    @cached_property
    def _varies(self) -> BoolArray:
        return np.asarray((self.column_variance > 0) | (np.ptp(self.mean(), axis=0) > 0))

    @cached_property
    def _too_narrow(self) -> list[int]:
        """The columns in which a class's variance has lost its digits."""
        is_narrow = self._varies & (self.variance().min(axis=0) < sys.float_info.min)
        return [int(j) for j in self.columns[is_narrow]]

    @cached_property
    def _curves(self) -> QuadraticWithGaps:
        """A constant column has flat curves, which add nothing."""
        variance = np.maximum(self.variance(), sys.float_info.min)
        scale = np.sqrt(0.5) / np.sqrt(variance)
        height = -0.5 * (log(2 * math.pi) + log(variance))
        return QuadraticWithGaps(self.mean(), scale * self._varies, height * self._varies)

    def formula(self) -> tuple[Encoding, Formula]:
        return Encoding(ANYTHING, RowFormat.WHOLE), self._curves

    @cached_property
    def _range(self) -> tuple[FloatArray, FloatArray]:
        """Beyond it a score would overflow."""
        reach = LARGEST / np.maximum(self._curves.scale.max(axis=0), 1 / LARGEST)
        return self._curves.mean.min(axis=0) - reach, self._curves.mean.max(axis=0) + reach

    def block(self, table: Table, rows: slice) -> AnyArray:
        if self._too_narrow:
            raise ValueError(
                f"Column {table.label(self._too_narrow[0])!r} varies too little for float64 "
                "within a class. Scale it up, or raise alpha."
            )
        block = table.block(self.columns, rows, self.kinds)
        table.require_within(block, self.columns, rows, *self._range)
        return block

    def terms(self, block: AnyArray, compared: IntArray) -> tuple[FloatArray, BoolArray]:
        counts = self._varies & ~np.isnan(block)
        return np.where(counts, curve_terms(self._curves, block, compared), 0), counts

    def is_used(self, i: int) -> bool:
        return bool(self._varies[i])

    def summary(self, i: int) -> str:
        return f"class means {self.span(i, self._curves.mean[:, i])}"

    def profile(self, i: int) -> Profile:
        mean, scale, height = (part[:, [i]] for part in self._curves)
        x = np.unique(mean + np.linspace(-2.5, 2.5, 61) / scale)
        return Profile(x, np.exp(height - ((x - mean) * scale) ** 2), "density")
