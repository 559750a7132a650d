"""What makes up a kind of problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scoring import Problem, speedup


@dataclass(frozen=True)
class Solver:
    title: str
    package: str  # its runs are stored under this package's version
    solve: Callable[[Problem], object]


@dataclass(frozen=True)
class Kind:
    name: str  # on the command line
    title: str
    problem: Callable[..., Problem]  # of a name, a seed, and a folder for each repository
    names: Sequence
    seeds: int
    with_sagrs: Callable[[Problem], object]
    peer: Solver
    repositories: Sequence[str] = ()  # on GitHub, with the data that the problems read
    speedup: Callable = speedup

    @property
    def ours(self):
        return Solver("sagrs", "sagrs", self.with_sagrs)

    def folders(self, data):
        return [data / repository.partition("/")[2] for repository in self.repositories]
