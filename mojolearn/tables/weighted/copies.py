"""Tell copies of a row from separate observations that happen to be equal.

Leave-one-out judges a row by the others, so a copy would vouch for it and noise would win. But in a
table of frequencies, equal rows are separate observations. `reference/copies.py` explains the rule.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import Batch
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray

MANY_POOLS = 20  # what so many have in common is no accident
UNLIKELY = 0.05
FEW_POOLS = 10  # copying befalls many rows alike, so the very largest pools are real
LIGHTEST = 1e-100  # of a class's heaviest weight; a lighter row's bin would underflow
MIXER, SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)

type Keys = Callable[[int], AnyArray]  # a column as numbers, which are equal where its cells are


class Observations(NamedTuple):
    """One row for each pool of equal rows with equal labels. None stands for all ones."""

    rows: slice | IntArray
    weighted: Batch  # each class's weights add up to its number of observations
    repeats: FloatArray | None  # how many observations each stands for
    class_count: FloatArray


def observations(keys: Keys, batch: Batch, n_classes: int) -> Observations:
    """Whole weights repeat rows. Any others only say how much each row matters."""
    weights, n_columns = batch.weights, batch.X.shape[1]
    kept = np.arange(len(batch.labels)) if weights is None else np.flatnonzero(weights)
    digests = _digests(keys, n_columns, batch.labels)[kept]
    ordered = np.sort(digests)
    if weights is None and (ordered[1:] != ordered[:-1]).all():
        class_count = np.bincount(batch.labels, minlength=n_classes).astype(np.float64)
        return Observations(slice(None), batch, None, class_count)

    _, firsts, pool_of = np.unique(digests, return_index=True, return_inverse=True)
    pool_of = firsts.argsort().argsort()[pool_of]  # in the order of the rows
    rows, amounts = kept[np.sort(firsts)], np.ones(len(kept)) if weights is None else weights[kept]
    are_whole = not (amounts % 1).any() and amounts.sum() < 2**53
    labels, sizes = batch.labels[rows], np.bincount(pool_of, amounts if are_whole else None)
    repeats = _n_observations(sizes.astype(np.int64), labels, lambda j: keys(j)[rows], n_columns)

    heaviest = np.zeros(n_classes)
    np.maximum.at(heaviest, batch.labels[kept], amounts)
    shares = np.bincount(pool_of, np.maximum(amounts / heaviest[batch.labels[kept]], LIGHTEST))
    class_count = np.bincount(labels, repeats, n_classes)
    shares *= class_count[labels] / np.bincount(labels, shares)[labels]
    return Observations(rows, Batch(batch.X, labels, shares), repeats, class_count)


def _digests(keys: Keys, n_columns: int, labels: NDArray[np.int32]) -> NDArray[np.uint64]:
    """Equal for equal rows. Two that differ share one by a chance of 2**-64."""
    digests = labels.astype(np.uint64)
    for j in range(n_columns):
        digests += np.uint64(1)
        digests *= MIXER
        digests ^= digests >> SHIFT
        key = keys(j)
        bits = key.view(np.uint64) if key.dtype.kind == "f" else key.astype(np.uint64)
        digests ^= bits ^ bits >> SHIFT  # a round number has only high bits
    return digests


def _n_observations(
    sizes: IntArray, labels: NDArray[np.int32], keys: Keys, n_columns: int
) -> FloatArray:
    found, n_pools = sizes.astype(np.float64), np.bincount(labels)
    by_class = np.split(labels.argsort(kind="stable"), n_pools.cumsum()[:-1])
    for pools in by_class:
        if len(pools) >= MANY_POOLS:
            found[pools] /= np.gcd.reduce(sizes[pools])
    if found.max() == 1:
        return found
    is_unlikely = _is_unlikely(keys, n_columns, n_pools[labels])
    for pools in by_class if is_unlikely.sum() >= MANY_POOLS else ():
        if len(telling := np.sort(found[pools[is_unlikely[pools]]])):
            usual = telling[(len(telling) - 1) // 2]
            most = max(usual, telling[-min(FEW_POOLS, len(telling))])
            if most == 2 and np.count_nonzero(telling > 1) < 2 * UNLIKELY * len(telling):
                most = usual  # chance alone makes so many pairs
            found[pools] = np.maximum(found[pools] / np.where(is_unlikely[pools], most, usual), 1)
    return found


def _is_unlikely(keys: Keys, n_columns: int, n_pools: IntArray) -> BoolArray:
    """Whether another of its class's pools would seldom equal each one by chance."""
    expected = n_pools.astype(np.float64)
    for j in range(n_columns):
        _, values, counts = np.unique(keys(j), return_inverse=True, return_counts=True)
        expected *= counts[values] / len(values)
        if expected.max() < UNLIKELY:
            break
    return expected < UNLIKELY
