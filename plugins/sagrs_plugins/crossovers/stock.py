"""DEAP's crossovers for real genes, by name, set up for genes in [0, 1]."""

from dataclasses import dataclass
from typing import Any

from deap import tools

from sagrs import InputError


@dataclass(frozen=True)
class Blend:
    """Draws each gene between the parents' or a little beyond (BLX-α).

    Options:
        alpha: how far beyond, as a share of the gap between them.
    """

    alpha: float = 0.5

    def __post_init__(self) -> None:
        if not self.alpha >= 0:
            raise InputError(f"alpha must be 0 or more, not {self.alpha}")

    def __call__(self, first: list[float], second: list[float]) -> Any:
        return tools.cxBlend(first, second, self.alpha)


@dataclass(frozen=True)
class SimulatedBinary:
    """Draws each gene near one parent's (bounded SBX).

    Options:
        eta: the higher, the nearer.
    """

    eta: float = 15.0

    def __post_init__(self) -> None:
        if not self.eta >= 0:
            raise InputError(f"eta must be 0 or more, not {self.eta}")

    def __call__(self, first: list[float], second: list[float]) -> Any:
        return tools.cxSimulatedBinaryBounded(first, second, self.eta, low=0, up=1)


@dataclass(frozen=True)
class Uniform:
    """Swaps each gene by chance.

    Options:
        chance: of each swap.
    """

    chance: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.chance <= 1:
            raise InputError(f"chance must lie between 0 and 1, not {self.chance}")

    def __call__(self, first: list[float], second: list[float]) -> Any:
        return tools.cxUniform(first, second, self.chance)


def one_point(first: list[float], second: list[float]) -> Any:
    """Swaps the genes after a random cut."""
    return tools.cxOnePoint(first, second) if len(first) > 1 else (second, first)


def two_point(first: list[float], second: list[float]) -> Any:
    """Swaps the genes between two random cuts."""
    return tools.cxTwoPoint(first, second) if len(first) > 1 else (second, first)
