"""Choose the weights of the measures, and the class offsets, by leave-one-out log loss."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels import threads
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.arithmetic import EXP_SERIES, exp, scalar_log
from mojolearn.kernels.simd.lanes import Vector, convert, fma, load, splat, store, sum_lanes
from mojolearn.kernels.simd.pointers import Doubles, Floats
from mojolearn.tables.optimiser import minimum

USUAL_WEIGHTS = np.tile([1, 0, 0, 1, 0.5, 0.25, 0, 0.5], 3)  # for words, stems and pairs alike
N_WEIGHTS = 24
LEAST_PULL, FEW_TEXTS = 0.05, 200  # with fewer texts, the usual weights are the better guess
BLOCK_CELLS = 1 << 14  # Blocks depend on the shapes alone, and so does each sum.
TILE_CELLS = 256
TOLERANCE = 1e-6
UNLIKELY = 0.002  # such a class adds little to the curvature, which need only be rough


class LeftOut(NamedTuple):
    """Training texts that have a known word, each measured without itself."""

    measures: Floats  # (texts, classes, N_WEIGHTS)
    targets: Doubles  # (texts, classes): the weight of each text in each class
    log_prior: Doubles
    n_classes: int


def best_weights(texts: LeftOut) -> tuple[FloatArray, FloatArray, float]:
    """Those that minimise the log loss plus a pull towards the usual weights and no offsets.

    Also the offsets, and how much lower the log loss then is than that of the priors.
    """
    n_texts, n_classes = texts.targets.shape
    pull = LEAST_PULL + FEW_TEXTS / max(n_texts, 1)
    usual = np.append(USUAL_WEIGHTS, np.zeros(n_classes))
    pulls = np.append(np.full(N_WEIGHTS, pull), np.ones(n_classes))
    blocks = threads.split(0, n_texts, 1 + texts.targets.size // BLOCK_CELLS)
    chances = np.empty(texts.targets.shape)

    def summed(add: Callable[..., None], values: FloatArray, size: int) -> FloatArray:
        sums = np.zeros((len(blocks), size + N_WEIGHTS))  # the spare room also parts two threads
        threads.run(
            lambda i: add(texts, values, *blocks[i], chances, sums[i]),
            [[i] for i in range(len(blocks))],
            threads.threads_for(texts.measures.size),
        )
        return np.asarray(sums.sum(axis=0)[:size])

    # The measures are much alike, so L-BFGS needs many times fewer steps along axes that part them.
    summed(_add_loss, usual, len(usual) + 1)
    curvature = summed(_add_curvature, texts.targets.sum(axis=1), N_WEIGHTS**2 + n_classes)
    axes = _parted(curvature[:-n_classes].reshape(N_WEIGHTS, -1) + pull * np.eye(N_WEIGHTS))
    diagonal = np.append(np.ones(N_WEIGHTS), curvature[-n_classes:] + 1)

    def point_at(along: FloatArray) -> FloatArray:
        step = np.append((axes * along[:N_WEIGHTS]).sum(axis=1), along[N_WEIGHTS:])
        return np.asarray(usual + step)

    def objective(along: FloatArray) -> tuple[float, FloatArray]:
        point = point_at(along)
        sums, step = summed(_add_loss, point, len(point) + 1), point - usual
        gradient = sums[:-1] + pulls * step
        gradient[:N_WEIGHTS] = (axes * gradient[:N_WEIGHTS, None]).sum(axis=0)
        return sums[-1] + (pulls * step**2).sum() / 2, gradient

    start, endless = np.zeros(len(usual)), np.full(len(usual), np.inf)
    point = point_at(minimum(objective, start, -endless, endless, diagonal, TOLERANCE))
    before, after = (summed(_add_loss, each, len(point) + 1)[-1] for each in (0 * point, point))
    return point[:N_WEIGHTS], point[N_WEIGHTS:], before - after


def _parted(curvature: FloatArray) -> FloatArray:
    """Axes, as columns, along which the curvature is the identity: Gram and Schmidt's."""
    axes, rest = np.eye(len(curvature)), curvature.copy()
    for k in range(len(axes)):
        size = np.sqrt(max(rest[k, k], 1e-12 * curvature[k, k]))  # rounding may leave nothing
        axes[:, k] /= size
        overlap = rest[k, k + 1 :] / size
        axes[:, k + 1 :] -= axes[:, k, None] * overlap
        rest[k + 1 :, k + 1 :] -= overlap[:, None] * overlap
    return axes


@inlined
def _eight(measures: Floats, k: int) -> Vector:
    return convert(load(measures + k, 8), np.float64)


@entry
def _add_loss(
    texts: LeftOut, point: Doubles, first: int, last: int, chances: Doubles, out: Doubles
) -> None:
    """`out` gets the gradient, then the loss. `chances` is left with each text's probabilities."""
    n_classes, loss = texts.n_classes, 0.0
    words = stems = pairs = splat(0.0, 8)
    tile = 1 + TILE_CELLS // n_classes
    for start in range(first, last, tile):
        rows = range(start, min(start + tile, last))
        for row in rows:
            scores, best = chances + row * n_classes, -np.inf
            for c in range(n_classes):
                measures = texts.measures + (row * n_classes + c) * N_WEIGHTS
                total = _eight(measures, 0) * load(point, 8)
                total = fma(_eight(measures, 8), load(point + 8, 8), total)
                total = fma(_eight(measures, 16), load(point + 16, 8), total)
                scores[c] = sum_lanes(total) + (point[N_WEIGHTS + c] + texts.log_prior[c])
                best = max(best, scores[c])
            for c in range(n_classes):
                scores[c] -= best
                target = texts.targets[row * n_classes + c]
                loss -= target * scores[c] if target else 0.0
        for cell in range(rows.start * n_classes, rows.stop * n_classes):
            chances[cell] = exp(chances[cell], EXP_SERIES)
        for row in rows:
            cells, odds, weight = range(row * n_classes, (row + 1) * n_classes), 0.0, 0.0
            for cell in cells:
                odds, weight = odds + chances[cell], weight + texts.targets[cell]
            loss += weight * scalar_log(odds)
            for cell in cells:
                chances[cell] *= 1 / odds
                slope = weight * chances[cell] - texts.targets[cell]
                measures = texts.measures + cell * N_WEIGHTS
                words = fma(_eight(measures, 0), slope, words)
                stems = fma(_eight(measures, 8), slope, stems)
                pairs = fma(_eight(measures, 16), slope, pairs)
                out[N_WEIGHTS + cell - cells.start] += slope
    store(out, words)
    store(out + 8, stems)
    store(out + 16, pairs)
    out[N_WEIGHTS + n_classes] = loss


@entry
def _add_curvature(
    texts: LeftOut, weights: Doubles, first: int, last: int, chances: Doubles, out: Doubles
) -> None:
    """`out` gets the Hessian of the weights, then its diagonal for the offsets."""
    n_classes, offsets = texts.n_classes, out + N_WEIGHTS * N_WEIGHTS
    apart = offsets + n_classes  # a class's measures, less their mean over the classes
    for row in range(first, last):
        cells = range(row * n_classes, (row + 1) * n_classes)
        words = stems = pairs = splat(0.0, 8)
        for cell in cells:
            measures = texts.measures + cell * N_WEIGHTS
            words = fma(_eight(measures, 0), chances[cell], words)
            stems = fma(_eight(measures, 8), chances[cell], stems)
            pairs = fma(_eight(measures, 16), chances[cell], pairs)
        for cell in cells:
            share, measures = weights[row] * chances[cell], texts.measures + cell * N_WEIGHTS
            offsets[cell - cells.start] += share * (1 - chances[cell])
            if chances[cell] < UNLIKELY:
                continue
            store(apart, _eight(measures, 0) - words)
            store(apart + 8, _eight(measures, 8) - stems)
            store(apart + 16, _eight(measures, 16) - pairs)
            for k in range(0, N_WEIGHTS, 8):
                part = load(apart + k, 8) * share
                for j in range(N_WEIGHTS):
                    place = out + (j * N_WEIGHTS + k)
                    store(place, fma(part, apart[j], load(place, 8)))
