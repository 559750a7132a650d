"""Listing a finite space by branch and prune: a box in which a rule cannot hold is never split.

A box is a range of value numbers for each variable, from `low` to `high`, both included.
"""

import math
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.rules import as_operand
from sagrs.rules.intervals import Boxes
from sagrs.rules.operands import is_numeric
from sagrs.space.region import Region
from sagrs.space.variables.ranges import Real

BRANCHES = 32  # the most parts that a box is split into
BATCH = 2**15  # coordinates handled at once


class TooMany(Exception):
    """Listing the space would take too many boxes."""


def allowed_points(region: Region, max_boxes: float) -> Iterator[Array]:
    """Every allowed point once, in batches. Raises TooMany after `max_boxes` boxes."""
    for low in _boxes(region, region.names, max_boxes, prune=bool(region.text_rules)):
        points = region.at(low)
        yield points[region.allows(points)]


def count_settings(region: Region, max_boxes: float) -> int:
    """How many distinct settings there are, rules aside. Only conditions' parents are listed."""
    parents = set(region.conditions.columns.values())
    sizes = np.array([v.size for v in region.variables.values()], dtype=object)
    total = 0
    for low in _boxes(region, parents, max_boxes, prune=False):
        absent, nowhere = _absent(region, low), np.zeros(len(low), dtype=bool)
        settled = [absent.get(name, nowhere) | (name in parents) for name in region.names]
        total += np.where(np.transpose(settled), 1, sizes).prod(axis=1).sum()
    return total


def _boxes(
    region: Region, names: Collection[str], max_boxes: float, prune: bool
) -> Iterator[Indices]:
    """The low corners of the boxes in which each of `names` has one value, depth first."""
    if not all(region.variables[name].listable for name in names):
        raise TooMany
    product = math.prod(region.variables[name].size or 1 for name in names)
    if product > max_boxes and not (prune or region.conditions):
        raise TooMany
    places = [region.names.index(name) for name in region.conditions.order if name in names]
    last = [(v.size or 1) - 1 if name in names else 0 for name, v in region.variables.items()]
    stack = [(0, np.zeros((1, len(last)), dtype=int), np.array([last]))]
    batch = max(BATCH // max(region.dim, len(last)), BRANCHES)
    while stack:
        depth, low, high = stack.pop()
        if depth == len(places):
            yield low
            continue
        place = places[depth]
        if (name := region.names[place]) in region.conditions.rules:  # its parents are settled
            high[_absent(region, low)[name], place] = 0
        low, high = _split(low, high, place)
        if (max_boxes := max_boxes - len(low)) < 0:
            raise TooMany
        depth += bool((low[:, place] == high[:, place]).all())
        for start in reversed(range(0, len(low), batch)):
            part = low[start : start + batch], high[start : start + batch]
            if (kept := _may_hold(region, *part) if prune else np.ones(len(part[0]), bool)).any():
                stack.append((depth, part[0][kept], part[1][kept]))


def _split(low: Indices, high: Indices, place: int) -> tuple[Indices, Indices]:
    """Each box, cut along the variable at `place`."""
    lengths = high[:, place] - low[:, place] + 1
    strides = -(-lengths // BRANCHES)
    boxes, pieces = np.nonzero(np.arange(BRANCHES) * strides[:, None] < lengths[:, None])
    low, high = low[boxes], high[boxes]
    low[:, place] += pieces * strides[boxes]
    high[:, place] = np.minimum(high[:, place], low[:, place] + strides[boxes] - 1)
    return low, high


def _operands(region: Region, corners: Indices, columns: Collection[str]) -> dict[str, Any]:
    """As `Region.operands_at`, for the numbers of the variables' values."""
    operands = {}
    for column in columns:
        name, part = region.columns[column]
        variable = region.variables[name]
        operands[column] = variable.operand(variable.at(corners[:, region.names.index(name)]), part)
    return operands


def _absent(region: Region, low: Indices) -> dict[str, Mask]:
    return region.conditions.absent(partial(_operands, region), low)


def _may_hold(region: Region, low: Indices, high: Indices) -> Mask:
    """False for each box in which some text rule is proved to hold nowhere."""
    values, settled, intervals = _operands(region, low, region.rule_columns), {}, {}
    for column, value in values.items():
        name, _ = region.columns[column]
        variable, place = region.variables[name], region.names.index(name)
        settled[column] = (low[:, place] == high[:, place]) & (variable.when is None)
        if variable.when is not None or not is_numeric(value):
            continue
        if isinstance(variable, Real):
            intervals[column] = value, _operands(region, high, [column])[column]
        else:
            listed = as_operand(region.listed(column) or [0.0, math.inf])  # or a mixture's share
            ends = listed.min(), listed.max()
            intervals[column] = tuple(np.where(settled[column], value, end) for end in ends)
    boxes, possible = Boxes(values, settled, intervals), np.ones(len(low), dtype=bool)
    for rule in region.text_rules:
        possible &= rule.may_hold(boxes)
    return possible
