"""What a study keeps of its search: the seed, and the engine's options and state."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sagrs.arrays import Seed
from sagrs.errors import InputError

_MODELS = {"surrogate", "islands"}  # either takes the place of the other


@dataclass(frozen=True)
class Search:
    """With the trials, this decides the next suggestion."""

    seed: int
    options: dict[str, Any]  # the engine's, as plain data
    state: dict[str, Any] = field(default_factory=dict)  # the engine changes it in place

    def continuing(self, earlier: "Search") -> "Search":
        """This search with the state of an earlier one, unless their options differ."""
        if earlier.options is self.options:
            return earlier
        same = {**earlier.options, "budget": None} == {**self.options, "budget": None}
        return Search(self.seed, self.options, earlier.state if same else {})


def whole_seed(seed: Seed) -> int:
    """A seed as a number that can be stored. For None, it is drawn at random."""
    if seed is None:
        return secrets.randbits(32)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**32))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed is a whole number from 0, or a NumPy Generator, not {seed!r}")
    return int(seed)


def merged_options(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored options, updated with those given. Another preset drops the old one's."""
    given = {name: option for name, option in given.items() if option is not None}
    if "preset" in given and given["preset"] != stored.get("preset", "default"):
        stored = {name: stored[name] for name in stored.keys() & {"noisy", "changing"}}
    if given.keys() & _MODELS:
        stored = {name: option for name, option in stored.items() if name not in _MODELS}
    return stored | given


def names_code(option: Any) -> bool:
    """Whether a stored option stands for an object or a file. A study never loads one."""
    return ":" in str(option)


def plain_option(option: Any) -> Any:
    """An option as a study keeps it. Of an object, that is the name of its class."""
    if isinstance(option, list | tuple):
        return list(map(plain_option, option))
    option = option.item() if isinstance(option, np.generic) else option
    if isinstance(option, str | int | float):
        return option
    kind = option if isinstance(option, type) else type(option)
    return f"{kind.__module__}:{kind.__name__}"
