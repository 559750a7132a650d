"""Which variables explain why some trials failed, or got a penalty."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import xlogy

from sagrs.arrays import Array, Mask
from sagrs.report.columns import positions
from sagrs.report.readings import Readings
from sagrs.trial import Trial

MOST_EDGES = 200  # that an interval may have along one variable
EDGE_COST = 2.5  # in log likelihood: what chance gains from a free edge, or from two more options


def failure_columns(readings: Readings) -> list[str]:
    """The columns that explain the failures, best first."""
    failed = np.array([trial.state == "failed" for trial in readings.finished])
    return explaining_columns(readings, readings.finished, failed)


def explaining_columns(readings: Readings, trials: Sequence[Trial], marked: Mask) -> list[str]:
    """The columns that separate the marked trials from the others beyond chance, best first.

    This is a decision list: each column is judged only on the trials that the earlier ones leave
    unexplained. A search crowds its successes together in every variable, so taken alone, any
    column would seem to explain the rest.
    """
    unused = {column: positions(readings, column, trials) for column in readings.space.columns}
    found, rows = [], np.arange(len(trials))
    while unused and 0 < marked[rows].sum() < len(rows):
        splits = {
            column: (_by_option if options else _by_interval)(along[rows], marked[rows])
            for column, (along, options) in unused.items()
        }
        best = max(splits, key=lambda column: splits[column][0])
        gain, explained = splits[best]
        if gain <= 0:
            break
        found.append(best)
        rows = rows[~explained]
        del unused[best]
    return found


def _by_interval(numbers: Array, marked: Mask) -> tuple[float, Mask]:
    """The best split by an interval: its gain in log likelihood, and the trials it explains."""
    numbers = np.nan_to_num(numbers, nan=math.inf)
    edges = np.unique(numbers)
    edges = edges[:: math.ceil(len(edges) / MOST_EDGES)]
    bins = edges.searchsorted(numbers, "right") - 1
    sizes, hits = (np.r_[0, np.bincount(bins, weights).cumsum()] for weights in (None, marked))
    low, high = np.triu_indices(len(sizes), 1)
    size, hit = sizes[high] - sizes[low], hits[high] - hits[low]
    fit = _likelihood(hit, size) + _likelihood(hits[-1] - hit, sizes[-1] - size)
    fit -= EDGE_COST * (1 + (low > 0) * 1.0 + (high < len(edges)))
    within = (low[fit.argmax()] <= bins) & (bins < high[fit.argmax()])
    return fit.max() - _likelihood(hits[-1], sizes[-1]), _purer(within, marked)


def _by_option(options: Array, marked: Mask) -> tuple[float, Mask]:
    """The same for a split into the options with more than their share of marks, and the rest."""
    which = np.unique(options, return_inverse=True)[1]
    sizes, hits = np.bincount(which), np.bincount(which, marked)
    fit = _likelihood(hits, sizes).sum() - EDGE_COST * (len(sizes) + 1) / 2
    risky = (hits / sizes > marked.mean())[which]
    return fit - _likelihood(hits.sum(), sizes.sum()), _purer(risky, marked)


def _likelihood(hits: Any, sizes: Any) -> Any:
    """The binomial log likelihood of so many hits, at its maximum."""
    return xlogy(hits, hits) + xlogy(sizes - hits, sizes - hits) - xlogy(sizes, sizes)


def _purer(side: Mask, marked: Mask) -> Mask:
    """That one of a split's two sides whose trials are more nearly all alike."""
    sides = [each for each in (side, ~side) if each.any()]
    return max(sides, key=lambda each: abs(marked[each].mean() - 0.5))
