"""An optimizer's options for its engine, and the engine that they give for a problem."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sagrs.errors import InputError, PluginError, StudyError, unknown
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.study.search import Search, merged_options, names_code, plain_option

if TYPE_CHECKING:
    from sagrs.engine.engine import Engine


class EngineOptions:
    """The options that a caller gave, over those that the study has stored.

    The engine is imported on first use, so that telling a result does not wait for it.
    """

    def __init__(self, seed: int, stored: dict[str, Any], given: dict[str, Any]):
        merged = merged_options(stored, given)
        self.search = Search(seed, {name: plain_option(v) for name, v in merged.items()})
        self._missing_code = [n for n in merged if given.get(n) is None and names_code(merged[n])]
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


def _configured(space: Space, outputs: Outputs, options: dict[str, Any]) -> "Engine":
    from sagrs.strategies.presets import configure

    return configure(space, len(outputs.objectives), **options)
