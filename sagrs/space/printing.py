"""How many digits of a setting a person needs to reproduce its result."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from sagrs.results.outputs import Outputs
from sagrs.results.trial import Trial
from sagrs.space.region import Region

Digits: TypeAlias = bool | Mapping[str, int]  # more than usual, by column; True for every digit

ALL_DIGITS = 17  # which tell any two floats apart
# Usual printing moves a setting by up to 1e-5 of its range. That is taken to be safe for a margin
# of this share of the constraint's widest, and each tenth of it needs one more digit.
SAFE_MARGIN = 1e-3


def digits_near_limits(
    region: Region, roles: Outputs, history: Sequence[Trial], trials: Sequence[Trial]
) -> list[dict[str, int]]:
    """For each trial, the further digits that its columns need to meet the constraints as printed.

    A constraint on variables alone concerns only those. A measured one may depend on any.
    """
    digits: list[dict[str, int]] = [{} for _ in trials]
    complete = [trial for trial in history if trial.state == "complete"]
    for place, margins in enumerate(np.abs([trial.constraints for trial in complete]).T):
        written = place < len(roles.margin_rules)
        names = roles.read_by(roles.margin_rules[place]) if written else []
        measured = set(names) - region.columns.keys()
        safe = SAFE_MARGIN * np.nan_to_num(margins, posinf=0).max()
        # An output that moves in steps, such as a count, stays at its limit for nearby settings.
        in_steps = (margins == 0).sum() > 1 or (bool(measured) and _are_whole(complete, measured))
        only_variables = written and not measured
        for trial, more in zip(trials, digits, strict=True):
            if not trial.feasible or (margin := -trial.constraints[place]) > safe:
                continue
            if margin or only_variables or not in_steps:
                needed = int(np.ceil(np.log10(safe) - np.log10(margin))) if margin else ALL_DIGITS
                for column in names if only_variables else region.columns:
                    more[column] = max(more.get(column, 0), min(needed, ALL_DIGITS))
    return digits


def _are_whole(trials: Sequence[Trial], names: set[str]) -> bool:
    """Whether none of these outputs ever has a fraction."""
    outputs = (trial.outputs.get(name) for trial in trials for name in names)
    return not any(isinstance(output, float) and output % 1 > 0 for output in outputs)
