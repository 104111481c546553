"""Eight measures of how much a term speaks for a class. `reference/weighted_text.py` explains them.

They take no log of a count, so they are cheap enough to work out anew for each text left out.
"""

import math
from typing import NamedTuple

from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.arithmetic import scalar_log
from mojolearn.kernels.simd.pointers import Doubles, Floats, Int64s
from mojolearn.tables.text.cells import Cells
from mojolearn.tables.text.terms import Bags

N_MEASURES = 8


class Counted(NamedTuple):
    """One kind of term in the training texts."""

    counts: Cells  # the weight of each class's texts that have the term
    term_totals: Doubles
    class_totals: Doubles
    n_terms: int
    n_classes: int
    weight: float  # of all the texts


class Term(NamedTuple):
    """What the measures need of a term, in whichever class."""

    total: float
    over_1: float
    over_10: float
    root_over_1: float
    root_over_weight: float
    rarity: float


@inlined
def _term(total: float, weight: float) -> Term:
    over_1, rarity = 1 / (total + 1), scalar_log((weight + 1) / (total + 1)) / 5
    return Term(total, over_1, 1 / (total + 10), math.sqrt(over_1), 1 / math.sqrt(weight), rarity)


@inlined
def _measures(count: float, term: Term, up: float, others_up: float) -> tuple[float, ...]:
    """`up` is 1 over the class's share of the counts, and `others_up` 1 over the rest."""
    scaled, purity = count * up, count * term.over_1
    root = math.sqrt(scaled)
    return (
        purity * purity,
        count * term.over_10,
        scaled / (scaled + (term.total - count) * others_up + 10),
        scaled / (scaled + 10),
        scaled / (scaled + 100),
        root * term.root_over_1,
        root * term.root_over_weight,
        root * term.root_over_weight * term.rarity,
    )


@inlined
def _fill_ups(kind: Counted, own: Doubles, size: int, ups: Doubles) -> None:
    """Without a text that has `size` terms, and the weight `own` in each class."""
    total = 0.0
    for c in range(kind.n_classes):
        total += kind.class_totals[c] - own[c] * size
    for c in range(kind.n_classes):
        part = kind.class_totals[c] - own[c] * size
        ups[2 * c] = total / part if part > 0 else 0.0
        ups[2 * c + 1] = total / (total - part) if total > part else 0.0


@entry
def fill_left_out(
    kind: Counted,
    sizes: Int64s,
    bags: Bags,
    rows: Int64s,
    n_rows: int,
    own: Doubles,
    scales: Doubles,
    spare: Doubles,
    stride: int,
    out: Floats,
) -> None:
    """Each measure's sum over each of these texts, with the text taken out of the counts.

    `own` is (n_rows, classes), and `out` (n_rows, classes, stride). `sizes` and `scales` hold,
    for every text, how many of its terms were counted, and what its sums are multiplied by.
    """
    n_classes, counts = kind.n_classes, kind.counts
    ups, sums = spare, spare + 2 * n_classes
    for r in range(n_rows):
        row, weight = rows[r], 0.0
        for c in range(n_classes):
            weight += own[c]
        for k in range(N_MEASURES * n_classes):
            sums[k] = 0.0
        _fill_ups(kind, own, sizes[row], ups)
        for i in range(bags.starts[row], bags.starts[row + 1]):
            j, strength = bags.terms[i], bags.strengths[i]
            if kind.term_totals[j] == weight:  # no other text has it
                continue
            term = _term(kind.term_totals[j] - weight, kind.weight - weight)
            for cell in range(counts.starts[j], counts.starts[j + 1]):
                c = counts.classes[cell]
                found = _measures(counts.values[cell] - own[c], term, ups[2 * c], ups[2 * c + 1])
                for k in range(N_MEASURES):
                    sums[N_MEASURES * c + k] += strength * found[k]
        for c in range(n_classes):
            for k in range(N_MEASURES):
                out[stride * c + k] = sums[N_MEASURES * c + k] * scales[row]
        own, out = own + n_classes, out + stride * n_classes


@entry
def fill_evidence(
    kind: Counted, weights: Doubles, zeros: Doubles, ups: Doubles, out: Doubles
) -> None:
    """Fold the weighted measures into one number for each count."""
    _fill_ups(kind, zeros, 0, ups)
    for j in range(kind.n_terms):
        term = _term(kind.term_totals[j], kind.weight)
        for cell in range(kind.counts.starts[j], kind.counts.starts[j + 1]):
            c, total = kind.counts.classes[cell], 0.0
            found = _measures(kind.counts.values[cell], term, ups[2 * c], ups[2 * c + 1])
            for k in range(N_MEASURES):
                total += weights[k] * found[k]
            out[cell] = total
