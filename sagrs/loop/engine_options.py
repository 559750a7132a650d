"""The seed and the engine's options, as given and as stored, and the engine that they make."""

import inspect
import secrets
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.arrays import Seed
from sagrs.errors import InputError, PluginError, StudyError, unknown
from sagrs.results.outputs import Outputs
from sagrs.space import Space
from sagrs.study.store import Search, Store

if TYPE_CHECKING:
    from sagrs.engine.engine import Engine

_MODELS = {"surrogate", "islands"}  # either takes the place of the other


class EngineOptions:
    """The options that a caller gave, over those that the study has stored.

    The engine is imported on first use, so that telling a result does not wait for it.
    """

    def __init__(self, seed: int, stored: dict[str, Any], given: dict[str, Any]):
        merged = _merged_options(stored, given)
        self.search = Search(seed, {name: _plain_option(v) for name, v in merged.items()})
        # A stored option with a colon names an object or a file, which a study never loads.
        self._missing_code = [n for n in merged if given.get(n) is None and ":" in str(merged[n])]
        self._options = {name: v for name, v in merged.items() if name not in self._missing_code}
        self.noisy = bool(self._options.get("noisy"))
        self._engine: tuple[Space, Outputs, Engine] | None = None

    def require_code(self, store: Store) -> None:
        """Refuse to search without the rules, objects or files that a study can only name."""
        if rules := store.problem.missing_rules:
            raise StudyError(
                f"{store.name} has rules written in Python ({', '.join(rules)}), which a study "
                "cannot hold. Give them again, with Optimizer(space, rules=..., study=...), or "
                "go on without them, with rules=[]"
            )
        for name in self._missing_code:
            raise StudyError(
                f"{store.name} was run with {name}={self.search.options[name]}, which is code "
                f"that a study cannot hold. Give {name} again, or another in its place"
            )

    def engine(self, space: Space, outputs: Outputs, plugins_optional: bool = False) -> "Engine":
        """The engine, which is made anew when the problem changes. A bad option is refused.

        With `plugins_optional`, the default plugins stand in for any that are not installed.
        """
        if self._engine is None or self._engine[:2] != (space, outputs):
            from sagrs.strategies.presets import configure

            make = partial(configure, space, len(outputs.objectives), **self._options)
            try:
                self._engine = space, outputs, make()
            except (InputError, PluginError):
                if not plugins_optional:
                    raise
                return make(surrogate=None, islands=None, policy=None, crossover=None)
        return self._engine[2]


def option_names(*takers: Any) -> set[str]:
    """The engine's options, and the keywords of the functions or classes that pass them on."""
    from sagrs.strategies.presets import SETTINGS

    return set(SETTINGS).union(*(inspect.getfullargspec(taker).kwonlyargs for taker in takers))


def require_known(options: Iterable[str], known: set[str]) -> None:
    """Refuse a misspelt option. The outermost caller does, since only it knows all the names."""
    if misspelt := set(options) - known:
        raise unknown("option", min(misspelt), known)


def whole_seed(seed: Seed) -> int:
    """A seed as a number that can be stored. For None, it is drawn at random."""
    if seed is None:
        return secrets.randbits(32)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**32))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed is a whole number from 0, or a NumPy Generator, not {seed!r}")
    return int(seed)


def _merged_options(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored options, updated with those given. Another preset drops the old one's."""
    given = {name: option for name, option in given.items() if option is not None}
    if "preset" in given and given["preset"] != stored.get("preset", "default"):
        stored = {name: stored[name] for name in stored.keys() & {"noisy", "changing"}}
    if given.keys() & _MODELS:
        stored = {name: option for name, option in stored.items() if name not in _MODELS}
    return stored | given


def _plain_option(option: Any) -> Any:
    """An option as a study keeps it. Of an object, that is the name of its class."""
    if isinstance(option, list | tuple):
        return list(map(_plain_option, option))
    option = option.item() if isinstance(option, np.generic) else option
    if isinstance(option, str | int | float):
        return option
    kind = option if isinstance(option, type) else type(option)
    return f"{kind.__module__}:{kind.__name__}"
