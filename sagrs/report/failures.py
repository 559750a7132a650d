"""Where in the space trials fail."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import xlogy

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.loop.result import Result
from sagrs.report.columns import is_logarithmic, places
from sagrs.report.labels import label
from sagrs.report.style import (
    RED,
    dress,
    legend,
    logarithmic,
    name_options,
    new_axes,
    whole_numbers,
)
from sagrs.space import Space
from sagrs.trial import Trial

MOST_OPTIONS = 15
MOST_EDGES = 200  # that an interval may have along one variable
EDGE_COST = 2.5  # in log likelihood: what chance gains from a free edge, or from two more options


def plot_failures(result: Result, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """Failed and other trials along a variable; by default the one that best parts them."""
    space, (finished, failed) = result.space, _finished(result)
    variable = variable or next(iter(failure_columns(result) or space.columns))
    along, options = places(space, variable, [space.flatten(t.setting) for t in finished])
    ax = dress(new_axes(ax), label(variable), "trials")
    if options is None:
        failed, along = failed[np.isfinite(along)], along[np.isfinite(along)]
        edges = np.histogram_bin_edges(along, 20)
        if is_logarithmic(space, variable, along):
            edges = np.geomspace(along.min() * (1 - 1e-9), along.max() * (1 + 1e-9), 21)
            logarithmic(ax.xaxis)
        elif not (along % 1).any() and np.ptp(along) < 40:
            edges = np.arange(along.min() - 0.5, along.max() + 1)
            whole_numbers(ax.xaxis)
    else:
        order = np.argsort(-np.bincount(along.astype(int), failed), kind="stable")  # most first
        along = order.argsort()[along.astype(int)].astype(float)
        edges = np.arange(min(len(order), MOST_OPTIONS) + 1) - 0.5
        name_options(ax, [options[place] for place in order[:MOST_OPTIONS]])
    look: Any = {"color": [RED, "#b9d7ea"], "label": ["failed", "did not fail"], "rwidth": 0.9}
    ax.hist([along[failed], along[~failed]], edges.tolist(), stacked=True, **look)
    whole_numbers(ax.yaxis)
    legend(ax)
    return ax


def failure_columns(result: Result) -> list[str]:
    return telling_columns(result.space, *_finished(result))


def telling_columns(space: Space, trials: Sequence[Trial], marked: Mask) -> list[str]:
    """The columns that tell the marked trials from the others beyond chance, best first.

    A search crowds its successes together in every variable, so that each looks telling alone.
    Hence a later column must tell apart the trials that the earlier ones leave unexplained.
    """
    table = [space.flatten(trial.setting) for trial in trials]
    keys = {column: places(space, column, table) for column in space.columns}
    found, rows = [], np.arange(len(trials))
    while keys and 0 < marked[rows].sum() < len(rows):
        splits = {
            column: (_by_option if options else _by_interval)(along[rows], marked[rows])
            for column, (along, options) in keys.items()
        }
        gain, explained = splits[best := max(splits, key=lambda column: splits[column][0])]
        if gain <= 0:
            break
        found.append(best)
        rows = rows[~explained]
        del keys[best]
    return found


def _by_interval(numbers: Array, marked: Mask) -> tuple[float, Mask]:
    """The gain from the best interval with a rate of its own, and the trials on its purer side."""
    numbers = np.nan_to_num(numbers, nan=math.inf)
    edges = np.unique(numbers)
    edges = edges[:: -(-len(edges) // MOST_EDGES)]
    bins = edges.searchsorted(numbers, "right") - 1
    sizes, hits = (np.r_[0, np.bincount(bins, weights).cumsum()] for weights in (None, marked))
    low, high = np.triu_indices(len(sizes), 1)
    size, hit = sizes[high] - sizes[low], hits[high] - hits[low]
    fit = _likelihood(hit, size) + _likelihood(hits[-1] - hit, sizes[-1] - size)
    fit -= EDGE_COST * (1 + (low > 0) * 1.0 + (high < len(edges)))
    within = (low[fit.argmax()] <= bins) & (bins < high[fit.argmax()])
    return fit.max() - _likelihood(hits[-1], sizes[-1]), _purer(within, marked)


def _by_option(options: Array, marked: Mask) -> tuple[float, Mask]:
    which = np.unique(options, return_inverse=True)[1]
    sizes, hits = np.bincount(which), np.bincount(which, marked)
    fit = _likelihood(hits, sizes).sum() - EDGE_COST * (len(sizes) + 1) / 2
    risky = (hits / sizes > marked.mean())[which]
    return fit - _likelihood(hits.sum(), sizes.sum()), _purer(risky, marked)


def _likelihood(hits: Any, sizes: Any) -> Any:
    """The log likelihood of so many hits, at the rate that they suggest."""
    return xlogy(hits, hits) + xlogy(sizes - hits, sizes - hits) - xlogy(sizes, sizes)


def _purer(side: Mask, marked: Mask) -> Mask:
    """That one of a split's two sides whose trials are more nearly all alike."""
    sides = [each for each in (side, ~side) if each.any()]
    return max(sides, key=lambda each: abs(marked[each].mean() - 0.5))


def _finished(result: Result) -> tuple[list[Trial], Mask]:
    finished = [trial for trial in result.history if trial.finished]
    if not finished:
        raise InputError("there are no results yet")
    return finished, np.array([trial.state == "failed" for trial in finished])
