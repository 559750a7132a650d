"""Calibration: every second one of Moré and Wild's least-squares problems of up to 12 variables."""

import numpy as np
from scipy.optimize import least_squares

import sagrs
from kind import Kind, Solver
from restarts import restart
from scoring import Problem, log_score

HUGE = 1e30  # stands for a residual that overflowed or is undefined


class Calibration(Problem):
    """Residuals on the unit box. The score is how far the start's excess error has shrunk."""

    def __init__(self, number, seed):
        from optimagic.benchmarking.more_wild import MORE_WILD_PROBLEMS

        published = [p for p in MORE_WILD_PROBLEMS.values() if len(p["start_x"]) <= 12][number]
        start = np.array(published["start_x"], dtype=float)
        super().__init__(seed, budget=15 * (len(start) + 1))
        self.residuals, self.optimum = published["fun"], published["solution_criterion"]
        self.first_excess = np.square(self.residuals(start)).sum() - self.optimum
        self.low, self.high = box_around(start, solution_of(published), seed=number)
        self.start = (start - self.low) / (self.high - self.low)

    def evaluate(self, x):
        residuals = self.residuals(self.low + np.clip(x, 0, 1) * (self.high - self.low))
        residuals = np.nan_to_num(residuals, nan=HUGE).clip(-HUGE, HUGE)
        return residuals, residuals @ residuals

    def score(self, loss):
        return log_score((loss - self.optimum) / self.first_excess, zero_at=1, one_at=1e-8)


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


def with_sagrs(problem):
    box = [(0, 1)] * len(problem.start)
    sagrs.least_squares(problem, box, x0=problem.start, budget=problem.budget, seed=problem.seed)


def with_dfo_ls(problem):
    import dfols

    def descend(start):
        box = np.zeros_like(start), np.ones_like(start)
        dfols.solve(problem, start, bounds=box, rhobeg=0.1, rhoend=1e-10, do_logging=False)

    np.random.seed(problem.seed)  # noqa: NPY002, DFO-LS draws from the global generator
    restart(descend, problem.start, np.random.default_rng(problem.seed))


KIND = Kind(
    "calibration",
    "Calibration",
    Calibration,
    names=range(0, 52, 2),
    seeds=1,
    with_sagrs=with_sagrs,
    peer=Solver("DFO-LS", "dfo-ls", with_dfo_ls),
)
