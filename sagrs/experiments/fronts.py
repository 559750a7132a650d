"""Runs with several objectives, scored by hypervolume in a box that a problem's runs share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sagrs.arrays import Array
from sagrs.experiments.runs import Run
from sagrs.hypervolume import hypervolumes


def scored(runs: Sequence[Run]) -> list[Run]:
    """The runs of one problem, each with its hypervolume so far."""
    fronts = [_nondominated(np.array(run.archive)[:, 1:]) for run in runs if run.archive]
    if not fronts:
        return list(runs)
    joint = _nondominated(np.vstack(fronts))
    # The joint front's own box could leave every run of a weak method at 0.
    usual = np.median([front.max(axis=0) for front in fronts], axis=0)
    box = joint.min(axis=0), np.maximum(joint.max(axis=0), usual)
    return [_scored(run, *box) if run.archive else run for run in runs]


def _scored(run: Run, ideal: Array, nadir: Array) -> Run:
    archive = np.array(run.archive)
    rows, volumes = hypervolumes(archive[:, 1:], ideal, nadir)
    changes = list(zip(archive[rows, 0].astype(int).tolist(), volumes.tolist(), strict=True))
    return replace(run, score=changes[-1][1], changes=changes)


def _nondominated(losses: Array) -> Array:
    from moocore import filter_dominated

    return np.asarray(filter_dominated(losses))
