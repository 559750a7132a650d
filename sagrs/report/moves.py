"""Changes to one column of a setting, with everything else kept: for slices and for shares."""

from itertools import pairwise
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.space import Mixture, Permutation, Real, Space, Subset

SLICE_POINTS = 80
MAX_ITEMS = 40  # of a permutation, up to which every swap is tried


def movable(space: Space) -> dict[str, tuple[str, int | None]]:
    """The columns that can vary, each with its variable's name and, in a mixture, its index."""
    columns: dict[str, tuple[str, int | None]] = {}
    for name, variable in space.variables.items():
        if isinstance(variable, Mixture) and variable.dim:
            columns |= {f"{name}.{p}": (name, i) for i, p in enumerate(variable.part_names)}
        elif variable.dim and variable.size != 1:
            columns[name] = name, None
    return columns


def redrawn(
    space: Space, name: str, part: int | None, points: Array, rng: np.random.Generator
) -> Array:
    """The points, each with a fresh value in one column."""
    variable = space.variables[name]
    fresh = rng.permutation(variable.snap(variable.sample(len(points), rng)))
    if part is not None:
        return _with_share(space, name, part, points, fresh[:, part])
    return _replaced(space, name, points, fresh)


def swept(space: Space, name: str, part: int | None, point: Array) -> Array:
    """One point, with one column taken through its values in order."""
    variable, units = space.variables[name], np.linspace(0, 1, SLICE_POINTS)
    if part is not None:
        return _with_share(space, name, part, np.tile(point, (SLICE_POINTS, 1)), units)
    if isinstance(variable, Real) and (variable.size or np.inf) > SLICE_POINTS:
        own = np.unique(variable.snap(units[:, None]), axis=0)
    else:
        own = variable.enumerate()
    points = np.tile(point, (len(own), 1))
    points[:, space.slices[name]] = own
    return space.snap(points) if space.conditions else points  # others may lie off their steps


def neighbours(space: Space, name: str, point: Array) -> tuple[list[str], Array]:
    """The names and points of a permutation or subset as it is, and after each small change."""
    variable: Any = space.variables[name]
    own, items = point[space.slices[name]], variable.listed(None)
    changes = {"as it is": own}
    if isinstance(variable, Subset):
        for item, flipped in enumerate(np.abs(np.eye(len(own)) - own)):
            if variable.fewest <= flipped.sum() <= variable.most:
                changes[f"{'+' if flipped[item] else '−'} {items[item]}"] = flipped
    for first, second in _swaps(variable, own):
        changes[f"{items[first]} ↔ {items[second]}"] = swapped = own.copy()
        swapped[[first, second]] = own[[second, first]]
    points = np.tile(point, (len(changes), 1))
    return list(changes), _replaced(space, name, points, np.array(list(changes.values())))


def _swaps(variable: Any, own: Array) -> list[tuple[int, int]]:
    """The pairs of items to swap: all if the list is short, and otherwise only some."""
    order = own.argsort().tolist()
    if isinstance(variable, Subset) and variable.fewest < variable.most:
        return []
    if isinstance(variable, Permutation) and len(own) > MAX_ITEMS:
        return list(pairwise(order))
    order = order[: MAX_ITEMS // 2] + order[MAX_ITEMS // 2 :][-MAX_ITEMS // 2 :]
    return [(a, b) for a in order for b in order if own[a] < own[b]]


def _with_share(space: Space, name: str, part: int, points: Array, units: Array) -> Array:
    """The points with one part of a mixture set; the rest keep their proportions (Cox, 1971)."""
    widths = space.widths[space.slices[name]]
    amounts, own = points[:, space.slices[name]] * widths, units * widths[part]
    others = np.where(np.arange(len(widths)) == part, 0, amounts + 1e-9 * widths)
    shares = others * ((amounts.sum(axis=1) - own) / others.sum(axis=1))[:, None]
    shares[:, part] = own
    return _replaced(space, name, points, shares / np.where(widths > 0, widths, 1))


def _replaced(space: Space, name: str, points: Array, own: Array) -> Array:
    changed = points.copy()
    changed[:, space.slices[name]] = own
    return space.snap(changed)
