"""Calibration: every second one of Moré and Wild's least-squares problems of up to 12 variables."""

from functools import partial

import numpy as np
from optimagic.benchmarking.more_wild import MORE_WILD_PROBLEMS
from scipy.optimize import least_squares

from sagrs.experiments import Problem

HUGE = 1e30  # stands for a residual that overflowed or is undefined


def residuals(function, low, high, x):
    with np.errstate(all="ignore"):
        return np.nan_to_num(function(low + x * (high - low)), nan=HUGE).clip(-HUGE, HUGE)


def calibration():
    """The targets shrink the start's excess sum of squares by up to eight decades."""
    small = [(name, p) for name, p in MORE_WILD_PROBLEMS.items() if len(p["start_x"]) <= 12]
    for number in range(1, 52, 2):
        name, published = small[number]
        start, optimum = np.array(published["start_x"], float), published["solution_criterion"]
        excess = np.square(published["fun"](start)).sum() - optimum
        low, high = box_around(start, solution_of(published), seed=number)
        yield Problem(
            partial(residuals, published["fun"], low, high),
            bounds=[(0, 1)] * len(start),
            budget=15 * (len(start) + 1),
            name=name,
            residuals=True,
            x0=(start - low) / (high - low),
            targets=(optimum + excess * np.geomspace(1, 1e-8, 101)[1:]) / 2,
        )


def solution_of(published):
    """The best point. A variable that is best at infinity stays at its start."""
    start, solution = np.array(published["start_x"], dtype=float), published["solution_x"]
    if solution is None:
        solution = least_squares(published["fun"], start).x
    return np.where(np.isfinite(solution), solution, start)


def box_around(start, solution, seed):
    """Bounds that hold both points. Random margins keep the centre from being a hint."""
    widest = abs(solution - start) + 0.3 * abs(solution) + 0.01
    margins = widest * np.random.default_rng(seed).uniform(0.3, 1, (2, len(start)))
    return np.minimum(start, solution) - margins[0], np.maximum(start, solution) + margins[1]
