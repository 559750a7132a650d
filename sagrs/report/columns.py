"""Where trials lie along one column of the space."""

from collections.abc import Sequence

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import unknown
from sagrs.report.readings import Readings
from sagrs.space import Real, Space
from sagrs.trial import Trial

ABSENT = "(does not apply)"


def positions(
    readings: Readings, column: str, trials: Sequence[Trial]
) -> tuple[Array, list[str] | None]:
    """Each trial's position along a column, and the column's options if it is not numeric.

    A position is the trial's number there, NaN if it has none, or the index of its option.
    """
    space = readings.space
    if column not in space.columns:
        raise unknown("variable", column, space.columns)
    variable = space.variables[space.columns[column][0]]
    cells = [readings.cells(trial)[column] for trial in trials]
    kinds = {type(cell) for cell in cells if cell is not None or not variable.when}
    ranged = isinstance(variable, Real) or getattr(variable, "ordered", False)
    if kinds == {float} or (ranged and kinds and kinds <= {int, float}):
        return np.array(cells, dtype=float), None
    texts = [ABSENT if cell is None and variable.when else str(cell) for cell in cells]
    options, found = np.unique(texts, return_inverse=True)
    return found.astype(float), options.tolist()


def is_logarithmic(space: Space, column: str, numbers: Array) -> bool:
    """Whether a column needs a log scale: its range has one, or its options span decades."""
    variable = space.variables[space.columns[column][0]]
    if getattr(variable, "ordered", False):
        return bool(0 < np.nanmin(numbers) < np.nanmax(numbers) / 100)
    return bool(getattr(variable, "log", False))
