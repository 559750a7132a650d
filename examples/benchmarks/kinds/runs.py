"""One solver on one problem: making the run, and keeping its result in a file."""

import json
import logging
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from kind import Kind, Solver
from sagrs.experiments.keys import Keys
from scoring import Stop

_warmed_up = set()  # the kinds and solvers that this process has run


@dataclass(frozen=True)
class Run:
    kind: Kind
    solver: Solver
    name: str | int
    seed: int

    def path(self, out):
        package = self.solver.package
        folder = out / self.kind.name / f"{package}-{version(package)}"
        return folder / f"{self.name}-{self.seed}.json"

    def read(self, out):
        return json.loads(self.path(out).read_bytes())


@cache
def version(package):
    """For sagrs, a digest of its source, so that no change to it goes unmeasured."""
    return Keys(["sagrs"]).of_terms(None)[:12] if package == "sagrs" else metadata.version(package)


def make(run, path, data):
    """Make the run, and write its scores and the solver's own CPU time to `path`."""
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    arguments = run.name, run.seed, *run.kind.folders(data)
    if (key := (run.kind.name, run.solver.title)) not in _warmed_up:  # imports are not timed
        _warmed_up.add(key)
        problem = run.kind.problem(*arguments)
        problem.limit //= 4
        _solve(run.solver, problem)
    problem = run.kind.problem(*arguments)
    seconds = _solve(run.solver, problem)
    result = {"scores": problem.curve(), "evaluations": len(problem.losses), "seconds": seconds}
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(result))
    draft.replace(path)


def _solve(solver, problem):
    """Returns the CPU seconds spent outside the objective."""
    start = time.process_time()
    with suppress(Stop):
        solver.solve(problem)
    return time.process_time() - start - problem.cpu_seconds
