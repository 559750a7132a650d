"""The seed and the engine's options, as given and as stored, and the engine that they make."""

import inspect
import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.arrays import Seed
from sagrs.errors import InputError, PluginError, StudyError, unknown
from sagrs.results.outputs import Outputs
from sagrs.space import Space
from sagrs.study.store import Search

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
        self._missing_code = [n for n in merged if given.get(n) is None and _names_code(merged[n])]
        self._options = {name: v for name, v in merged.items() if name not in self._missing_code}
        self._engine: tuple[Space, Outputs, Engine] | None = None

    @property
    def noisy(self) -> bool:
        return bool(self._options.get("noisy"))

    def require_code(self, study: str) -> None:
        """Refuse to search without an object or a file that the study was run with."""
        if self._missing_code:
            name = self._missing_code[0]
            raise StudyError(
                f"{study} was run with {name}={self.search.options[name]}, which is code "
                f"that a study cannot hold. Give {name} again, or another in its place"
            )

    def engine(self, space: Space, outputs: Outputs) -> "Engine":
        """The engine, which is made anew when the problem changes. A bad option is refused."""
        if self._engine is None or self._engine[:2] != (space, outputs):
            self._engine = space, outputs, _configured(space, outputs, self._options)
        return self._engine[2]

    def engine_for_reading(self, space: Space, outputs: Outputs) -> "Engine":
        """The engine, or one with the default plugins where the study's are not installed."""
        try:
            return self.engine(space, outputs)
        except (InputError, PluginError):
            defaults = dict.fromkeys(["surrogate", "islands", "policy", "crossover"])
            return _configured(space, outputs, self._options | defaults)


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


def _names_code(option: Any) -> bool:
    """Whether a stored option stands for an object or a file. A study never loads one."""
    return ":" in str(option)


def _plain_option(option: Any) -> Any:
    """An option as a study keeps it. Of an object, that is the name of its class."""
    if isinstance(option, list | tuple):
        return list(map(_plain_option, option))
    option = option.item() if isinstance(option, np.generic) else option
    if isinstance(option, str | int | float):
        return option
    kind = option if isinstance(option, type) else type(option)
    return f"{kind.__module__}:{kind.__name__}"


def _configured(space: Space, outputs: Outputs, options: dict[str, Any]) -> "Engine":
    from sagrs.strategies.presets import configure

    return configure(space, len(outputs.objectives), **options)
