"""Where trials lie along one column of the space."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import unknown
from sagrs.space import Real, Space

ABSENT = "(does not apply)"


def places(
    space: Space, column: str, table: Sequence[dict[str, Any]]
) -> tuple[Array, list[str] | None]:
    """For flattened settings, the column's numbers; or its options, and each one's place in them.

    A number is NaN where its variable does not apply.
    """
    if column not in space.columns:
        raise unknown("variable", column, space.columns)
    variable, cells = space.variables[space.columns[column][0]], [row[column] for row in table]
    kinds = {type(cell) for cell in cells if cell is not None or not variable.when}
    ranged = isinstance(variable, Real) or getattr(variable, "ordered", False)
    if kinds == {float} or (ranged and kinds and kinds <= {int, float}):
        return np.array(cells, dtype=float), None
    texts = [ABSENT if cell is None and variable.when else str(cell) for cell in cells]
    options, found = np.unique(texts, return_inverse=True)
    return found.astype(float), options.tolist()


def is_logarithmic(space: Space, column: str, numbers: Array) -> bool:
    """As its range says; and for a list of numbers, if they span decades."""
    variable = space.variables[space.columns[column][0]]
    if getattr(variable, "ordered", False):
        return bool(0 < np.nanmin(numbers) < np.nanmax(numbers) / 100)
    return bool(getattr(variable, "log", False))
