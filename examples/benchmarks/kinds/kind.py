"""What makes up a kind of problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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

    def sample(self, count):
        """This kind with one seed, on `count` problems spread evenly over its own."""
        count = min(count, len(self.names))
        middles = [int((part + 0.5) * len(self.names) / count) for part in range(count)]
        return replace(self, names=[self.names[middle] for middle in middles], seeds=1)

    def folders(self, data):
        """Where the clones of its repositories are."""
        return [data / repository.partition("/")[2] for repository in self.repositories]
