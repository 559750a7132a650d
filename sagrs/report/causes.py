"""Which variables explain why some trials failed, or got a penalty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from sagrs.arrays import Array, Mask
from sagrs.report.readings import Readings, positions
from sagrs.results.trial import Trial

MAX_EDGES = 200  # that an interval may have along one variable
# The log likelihood that a split must gain: in any case, and for each further option or one edge.
# With the logs of the numbers of columns and of intervals' places, chance passes about once in 30.
BASE_COST, OPTION_COST, EDGE_COST = 4.0, 1.25, 1.5
MIN_MARKED = 3  # trials on the risky side of a split; fewer may be accidents wherever they lie


@dataclass(frozen=True)
class Cause:
    """A column that splits trials into a side where many are marked, and one where few are."""

    column: str
    cells: list[Any]  # of each trial that was split
    marked: Mask
    risky: Mask  # which of the trials lie on the side with many


def failure_columns(readings: Readings) -> list[str]:
    """The columns that explain the failed trials, best first."""
    return [cause.column for cause in find_causes(readings, readings.finished, readings.failed)]


def find_causes(readings: Readings, trials: Sequence[Trial], marked: Mask) -> list[Cause]:
    """The splits that separate the marked trials from the others beyond chance, best first.

    This is a decision list: each column is judged only on the trials that the earlier ones leave
    unexplained. A search crowds its successes together in every variable, so taken alone, any
    column would seem to explain the rest.
    """
    if marked.sum() < MIN_MARKED:
        return []
    cells = {column: readings.cells(column, trials) for column in readings.space.columns}
    unused = {column: positions(readings.space, column, cells[column]) for column in cells}
    found, rows = [], np.arange(len(trials))
    while unused and 0 < (own := marked[rows]).sum() < len(rows):
        splits = {
            column: (_by_option if options else _by_interval)(along[rows], own)
            for column, (along, options) in unused.items()
        }
        best = max(splits, key=lambda column: splits[column][0])
        gain, side = splits[best]
        if gain <= BASE_COST + math.log(len(unused)):
            break
        risky = side if own[side].mean() > own.mean() else ~side
        if own[risky].sum() < MIN_MARKED:
            break
        found.append(Cause(best, [cells[best][row] for row in rows], own, risky))
        # The side whose trials are more nearly all alike is explained, and the other is left.
        rows = rows[min(~risky, risky, key=lambda each: abs(own[each].mean() - 0.5))]
        del unused[best]
    return found


def _by_interval(numbers: Array, marked: Mask) -> tuple[float, Mask]:
    """The best split by an interval: its gain in log likelihood, and the trials within it."""
    numbers = np.nan_to_num(numbers, nan=math.inf)
    edges = np.unique(numbers)
    edges = edges[:: math.ceil(len(edges) / MAX_EDGES)]
    bins = edges.searchsorted(numbers, "right") - 1
    sizes, hits = (np.r_[0, np.bincount(bins, weights).cumsum()] for weights in (None, marked))
    low, high = np.triu_indices(len(sizes), 1)
    size, hit = sizes[high] - sizes[low], hits[high] - hits[low]
    fit = _likelihood(hit, size) + _likelihood(hits[-1] - hit, sizes[-1] - size)
    fit -= np.where((low > 0) & (high < len(edges)), math.log(len(edges)), EDGE_COST)
    within = (low[fit.argmax()] <= bins) & (bins < high[fit.argmax()])
    return fit.max() - _likelihood(hits[-1], sizes[-1]), within


def _by_option(options: Array, marked: Mask) -> tuple[float, Mask]:
    """The same for a split into the options with more than their share of marks, and the rest."""
    which = np.unique(options, return_inverse=True)[1]
    sizes, hits = np.bincount(which), np.bincount(which, marked)
    fit = _likelihood(hits, sizes).sum() - OPTION_COST * (len(sizes) - 1)
    risky = (hits / sizes > marked.mean())[which]
    return fit - _likelihood(hits.sum(), sizes.sum()), risky


def _likelihood(hits: Any, sizes: Any) -> Any:
    """The binomial log likelihood of so many hits, at its maximum."""
    return xlogy(hits, hits) + xlogy(sizes - hits, sizes - hits) - xlogy(sizes, sizes)
