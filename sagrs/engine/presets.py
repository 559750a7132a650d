"""The named configurations of the cycle, and their settings."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sagrs.engine.adaptive.changing_turns import ChangingTurns
from sagrs.engine.adaptive.noisy_turns import DriftingTurns, NoisyTurns
from sagrs.engine.adaptive.turns import Adaptive
from sagrs.engine.catalogue import Catalogue
from sagrs.engine.cycle import Cycle
from sagrs.engine.fitting import repeatable
from sagrs.engine.paper import Lookup, Paper, PlainGA, paper_toolbox
from sagrs.engine.strategy import Strategy
from sagrs.errors import InputError, unknown
from sagrs.evolution.toolbox import merged, with_crossover
from sagrs.plugins.registry import load_plugin
from sagrs.space import Space

_SEARCH = {"toolbox": None, "crossover": None}
_MODELS = {"surrogate": None, "islands": None}
_SIZES = dict.fromkeys(["batch_size", "pool_size", "population_size"])
_PAPER = {"policy": "best", "batch_size": 4, "pool_size": 100, "population_size": 100}

# What each preset lets a user set, with the defaults. None leaves it to the preset.
PRESETS: dict[str, dict[str, Any]] = {
    "default": _MODELS | _SEARCH | _SIZES | {"policy": "expected-improvement", "generations": 2},
    "paper": _MODELS | _SEARCH | _PAPER | {"generations": 64, "reset": False},
    "random-recommender": {"surrogate": None} | _PAPER,
    "plain-ga": _SEARCH | {"population_size": None},
    "catalogue": {"surrogate": None, "policy": "best"},
}
SETTINGS = sorted({"preset", "noisy", "changing", "budget"}.union(*PRESETS.values()))

# The least and most of each count.
_LIMITS = {
    "generations": (0, 100_000),
    "batch_size": (1, 10_000),
    "pool_size": (2, 5_000),
    "population_size": (2, 100_000),
}
MOST_DIMENSIONS = 500


def configure(
    space: Space,
    preset: str = "default",
    noisy: bool = False,
    changing: bool = False,
    budget: int | None = None,
    **given: Any,
) -> Cycle:
    settings = _settings(preset, given)
    strategy: Strategy
    if preset == "default":
        strategy, surrogate = _adaptive(space, settings, noisy, changing), "gp"
    elif preset == "catalogue":
        if space.size is None:
            raise InputError("the preset 'catalogue' needs a finite space")
        strategy, surrogate = Catalogue(not isinstance(settings["surrogate"], str | None)), "gp"
    elif preset == "plain-ga":
        policy = load_plugin("policy", "generational,every=1")
        return Cycle(_plain_ga(space, settings, budget), [Lookup()], policy)
    else:
        strategy, surrogate = _paper(space, settings, changing), "polynomial"
    return Cycle(
        strategy,
        _surrogates(settings, surrogate, noisy, paper_forms=isinstance(strategy, Paper)),
        load_plugin("policy", settings["policy"]),
        settings.get("generations", 0),
        settings.get("batch_size"),
        bool(noisy),
    )


def _adaptive(space: Space, settings: dict[str, Any], noisy: bool, changing: bool) -> Adaptive:
    if space.dim > MOST_DIMENSIONS:
        raise InputError(
            f"the space has {space.dim:,} dimensions, counting one for each option of a choice; "
            f"the default engine takes up to {MOST_DIMENSIONS}"
        )
    if noisy:
        kind: type[Adaptive] = DriftingTurns if changing else NoisyTurns
    else:
        kind = ChangingTurns if changing else Adaptive
    return kind(_toolbox(settings), settings["pool_size"], settings["population_size"])


def _paper(space: Space, settings: dict[str, Any], changing: bool) -> Paper:
    """With no generations and no `reset` to set, it is the random recommender."""
    pool_size = settings["pool_size"]
    return Paper(
        merged(paper_toolbox(space), _toolbox(settings)),
        settings.get("reset", True),
        pool_size,
        settings["population_size"],
        settings["batch_size"],
        lifetime=pool_size if changing else None,
    )


def _plain_ga(space: Space, settings: dict[str, Any], budget: int | None) -> PlainGA:
    if not (budget or settings["population_size"]):
        raise InputError("the plain GA needs a budget or a population_size")
    size = settings["population_size"] or max(math.isqrt(budget or 0), 2)  # section 4.3
    return PlainGA(merged(paper_toolbox(space), _toolbox(settings)), False, size, size, size)


def _toolbox(settings: dict[str, Any]) -> Any:
    toolbox, crossover = merged(settings.get("toolbox")), settings.get("crossover")
    if crossover is None:
        return toolbox
    return with_crossover(toolbox, load_plugin("crossover", crossover))


def _settings(preset: str, given: dict[str, Any]) -> dict[str, Any]:
    if preset not in PRESETS:
        raise unknown("preset", str(preset), PRESETS)
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name not in SETTINGS:
            raise unknown("option", name, SETTINGS)
        if name not in PRESETS[preset]:
            takers = " or ".join(repr(other) for other in PRESETS if name in PRESETS[other])
            raise InputError(f"the preset {preset!r} has no setting {name!r}; {takers} has")
        if name in _LIMITS:
            least, most = _LIMITS[name]
            if not isinstance(value, int | np.integer) or not least <= value <= most:
                raise InputError(
                    f"{name} must be a whole number from {least} to {most:,}, not {value!r}"
                )
    if not isinstance(given.get("reset", False), bool):
        raise InputError(f"reset must be True or False, not {given['reset']!r}")
    return PRESETS[preset] | given


def _surrogates(
    settings: dict[str, Any], default: str, noisy: bool, paper_forms: bool = False
) -> list[Any]:
    single, islands = settings["surrogate"], settings.get("islands")
    if islands is None:
        specs = [default if single is None else single]
    elif single is not None:
        raise InputError("give a surrogate or islands, not both: each island names its surrogate")
    else:
        specs = islands.split("+") if isinstance(islands, str) else islands
        most = (settings["population_size"] or 14) // 2
        if not isinstance(specs, Sequence) or not 0 < len(specs) <= most:
            raise InputError(f'islands must name 1 to {most} surrogates, as in "gp+rbf"')
    surrogates = []
    for spec in specs:
        from_paper = isinstance(spec, str) and spec.split(",")[0] in ("polynomial", "rbf")
        options = {"form": "paper"} if paper_forms and from_paper else {}
        surrogate = repeatable(load_plugin("surrogate", spec, **options))
        if noisy and getattr(surrogate, "noisy", True) is False:
            surrogate = copy.copy(surrogate)
            surrogate.noisy = True
        surrogates.append(surrogate)
    return surrogates
