"""The variable whose values are a DEAP script's own individuals, which have no coordinates."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import objects
from sagrs.errors import InputError
from sagrs.space.variables.base import Variable

NEEDS_ITS_SCRIPT = "only the script that calls eaSurrogate can make this study's individuals"


class Genome:
    """One individual as JSON data: its "genes", any "attributes", and any "text" to show for it.

    `individual` is the object itself, once it has been made or rebuilt in this process. If
    `evaluate` changed it, the data is "evaluated", and has any other genes that it was "bred" with.
    """

    def __init__(self, data: dict[str, Any], individual: Any = None) -> None:
        self.data, self.individual = data, individual
        self._bred = Genome(data["bred"]) if "bred" in data else None

    @cached_property
    def key(self) -> str:
        """What individuals with the same genes have in common."""
        return repr(self.data["genes"])

    @property
    def bred(self) -> "Genome":
        """The genome before `evaluate` repaired it, which is what the surrogate learns from."""
        return self._bred or self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Genome) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return _text(self.data)


class Individuals(Variable):
    """Whatever a user's operators make. It stands alone, and its one coordinate is a `Genome`.

    Args:
        kind: what the genomes are, in words. A study of another kind is refused.
        breeder: the script's examples and any operators, which a study cannot hold.
    """

    dim, size, dtype = 1, None, object
    steps = widths = np.ones(1)

    def __init__(self, kind: str, breeder: Any = None) -> None:
        self.family, self.breeder = str(kind), breeder
        self._written: dict[str, Genome] = {}  # a study reads them back, and JSON cannot hold all

    def prepare(self) -> None:
        """There is nothing to check."""

    def clean(self, value: Any) -> Genome:
        if not isinstance(value, Genome):
            raise InputError(NEEDS_ITS_SCRIPT)
        return value

    def encode(self, values: Sequence[Any]) -> NDArray[Any]:
        return as_column(values)

    def decode(self, units: NDArray[Any]) -> NDArray[Any]:
        return units[:, 0]

    def sample(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        raise InputError(NEEDS_ITS_SCRIPT)

    def describe(self) -> dict[str, Any]:
        return {"kind": self.family}

    def listed(self, part: str | None) -> list[Any]:
        return []

    def plain(self, value: Any) -> Any:
        if value.individual is not None:
            self._written.setdefault(repr(value.data), value)
        return value.data

    def restore(self, plain: Any) -> Genome:
        return (self._written and self._written.get(repr(plain))) or Genome(plain)

    def canonical(self, value: Any) -> str:
        return str(value.key)

    def cell(self, plain: Any) -> str:
        return _text(plain)


def as_column(genomes: Sequence[Genome]) -> NDArray[Any]:
    """The genomes as a table of one column."""
    return objects(genomes)[:, None]


def _text(data: dict[str, Any]) -> str:
    return str(data.get("text") or json.dumps(data["genes"], ensure_ascii=False))
