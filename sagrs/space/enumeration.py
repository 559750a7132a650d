"""Listing a finite space by branch and prune: a box in which a rule cannot hold is never split.

A box is a range of value numbers for each variable, from `low` to `high`, both included.
"""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.rules import as_operand
from sagrs.rules.intervals import UNKNOWN, Boxes
from sagrs.rules.operands import is_numeric
from sagrs.space.region import Region
from sagrs.space.variables.ranges import Real

BRANCHES = 32  # the most parts that a box is split into
BATCH = 2**15  # coordinates handled at once


class TooMany(Exception):
    """Listing the space would take too many boxes."""


def allowed_points(region: Region, max_boxes: float) -> Iterator[Array]:
    """Every allowed point once, in batches. Raises TooMany after `max_boxes` boxes."""
    for low, _ in _boxes(region, region.names, max_boxes, prune=bool(region.text_rules)):
        points = region.at(low)
        yield points[region.allows(points)]


def count_settings(region: Region, max_boxes: float) -> int:
    """How many distinct settings there are, rules aside. Only conditions' parents are listed."""
    parents = {parent for each in region.conditions.parents.values() for parent in each}
    sizes = np.array([v.size for v in region.variables.values()], dtype=object)
    total = 0
    for low, _ in _boxes(region, parents, max_boxes, prune=False):
        absent, nowhere = _absent(region, low), np.zeros(len(low), dtype=bool)
        settled = [absent.get(name, nowhere) | (name in parents) for name in region.names]
        total += np.where(np.transpose(settled), 1, sizes).prod(axis=1).sum()
    return total


def _boxes(
    region: Region, names: Collection[str], max_boxes: float, prune: bool
) -> Iterator[tuple[Indices, Indices]]:
    """Boxes in which each of `names` has one value, depth first."""
    if not all(region.variables[name].listable for name in names):
        raise TooMany
    product = math.prod(region.variables[name].size or 1 for name in names)
    if product > max_boxes and not (prune or region.conditions):
        raise TooMany
    conditional = region.conditions.rules
    order = [name for name in region.names if name not in conditional] + list(conditional)
    places = [region.names.index(name) for name in order if name in names]
    last = [(v.size or 1) - 1 if name in names else 0 for name, v in region.variables.items()]
    stack = [(0, np.zeros((1, len(last)), dtype=int), np.array([last]))]
    batch = max(BATCH // max(region.dim, len(last)), BRANCHES)
    while stack:
        depth, low, high = stack.pop()
        if depth == len(places):
            yield low, high
            continue
        place = places[depth]
        if (name := region.names[place]) in conditional:  # whose parents are settled by now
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


def _operand(region: Region, column: str, indices: Indices) -> Any:
    name, part = region.columns[column]
    variable = region.variables[name]
    return variable.operand(variable.at(indices[:, region.names.index(name)]), part)


def _absent(region: Region, low: Indices) -> dict[str, Mask]:
    operands = {column: _operand(region, column, low) for column in region.conditions.columns}
    return region.conditions.absent(operands, len(low))


def _may_hold(region: Region, low: Indices, high: Indices) -> Mask:
    """False for each box in which some text rule is proved to hold nowhere."""
    values, settled, intervals = {}, {}, {}
    for column in region.rule_columns:
        name, _ = region.columns[column]
        variable, place = region.variables[name], region.names.index(name)
        values[column] = value = _operand(region, column, low)
        settled[column] = (low[:, place] == high[:, place]) & (variable.when is None)
        if variable.when is not None or not is_numeric(value):
            intervals[column] = UNKNOWN
        elif isinstance(variable, Real):
            intervals[column] = value, _operand(region, column, high)
        else:
            listed = as_operand(region.listed(column) or [0.0, math.inf])  # or a mixture's share
            ends = listed.min(), listed.max()
            intervals[column] = tuple(np.where(settled[column], value, end) for end in ends)
    boxes, possible = Boxes(values, settled, intervals), np.ones(len(low), dtype=bool)
    for rule in region.text_rules:
        possible &= rule.may_hold(boxes)
    return possible
