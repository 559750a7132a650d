"""The named configurations of the cycle, and their settings."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.engine.adaptive.turns import Adaptive
from sagrs.engine.catalogue import Catalogue
from sagrs.engine.paper import Lookup, Paper, PlainGA, paper_toolbox
from sagrs.engine.strategy import Strategy
from sagrs.errors import InputError, unknown
from sagrs.evolution.toolbox import merged, with_crossover
from sagrs.plugins.registry import load_plugin
from sagrs.space import Space

_SEARCH = {"toolbox": None, "crossover": None}
_MODELS = {"surrogate": None, "islands": None}
_PAPER = {"policy": "best", "batch_size": 4, "pool_size": 100, "population_size": 100}

# What each preset lets a user set, with the defaults. None leaves it to the preset.
PRESETS: dict[str, dict[str, Any]] = {
    "default": _MODELS
    | _SEARCH
    | dict.fromkeys(["policy", "generations", "batch_size", "pool_size", "population_size"]),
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


@dataclass(frozen=True)
class Configuration:
    strategy: Strategy
    surrogates: list[Any]  # one for each island
    policy: Any
    generations: int = 0
    batch_size: int | None = None


def configure(
    space: Space,
    preset: str = "default",
    noisy: bool = False,
    changing: bool = False,
    budget: int | None = None,
    **given: Any,
) -> Configuration:
    settings = _settings(preset, given)
    policy = settings.get("policy")
    if preset == "catalogue":
        if space.size is None:
            raise InputError("the preset 'catalogue' needs a finite space")
        return Configuration(Catalogue(), _surrogates(settings, "gp", noisy), _policy(policy))

    toolbox = merged(settings.get("toolbox"))
    if settings.get("crossover") is not None:
        toolbox = with_crossover(toolbox, load_plugin("crossover", settings["crossover"]))
    population, batch = settings["population_size"], settings.get("batch_size")
    if preset == "default":
        if space.dim > MOST_DIMENSIONS:
            raise InputError(
                f"the space has {space.dim:,} dimensions, counting one for each option of a "
                f"choice; the default engine takes up to {MOST_DIMENSIONS}"
            )
        surrogates = _surrogates(settings, "gp", noisy)
        strategy = Adaptive(toolbox, settings["pool_size"], population, noisy, changing)
        generations = 2 if settings["generations"] is None else settings["generations"]
        policy = _policy("expected-improvement" if policy is None else policy)
        return Configuration(strategy, surrogates, policy, generations, batch)

    toolbox = merged(paper_toolbox(space), toolbox)
    if preset == "plain-ga":
        if not (budget or population):
            raise InputError("the plain GA needs a budget or a population_size")
        size = population or max(math.isqrt(budget or 0), 2)
        plain = PlainGA(toolbox, False, size, size, size)
        return Configuration(plain, [Lookup()], _policy("generational,every=1"))

    # The random recommender is the paper's system at rate 0, with reset.
    reset, pool = settings.get("reset", True), settings["pool_size"]
    paper = Paper(toolbox, reset, pool, population, settings["batch_size"], pool * changing or None)
    surrogates = _surrogates(settings, "polynomial", noisy, paper_forms=True)
    return Configuration(paper, surrogates, _policy(policy), settings.get("generations", 0), batch)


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


def _policy(spec: Any) -> Any:
    return load_plugin("policy", spec)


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
        most = (settings["population_size"] or 16) // 2
        if not isinstance(specs, Sequence) or not 0 < len(specs) <= most:
            raise InputError(f'islands must name 1 to {most} surrogates, as in "gp+rbf"')
    surrogates = []
    for spec in specs:
        from_paper = isinstance(spec, str) and spec.split(",")[0] in ("polynomial", "rbf")
        options = {"form": "paper"} if paper_forms and from_paper else {}
        surrogate = _repeatable(load_plugin("surrogate", spec, **options))
        if noisy and getattr(surrogate, "noisy", True) is False:
            surrogate = copy.copy(surrogate)
            surrogate.noisy = True
        surrogates.append(surrogate)
    return surrogates


def _repeatable(surrogate: Any) -> Any:
    """A scikit-learn estimator with no seed would draw from NumPy's global state: seed a copy."""
    parameters = surrogate.get_params() if hasattr(surrogate, "get_params") else {}
    unseeded = [k for k, v in parameters.items() if k.endswith("random_state") and v is None]
    if not unseeded:
        return surrogate
    return copy.deepcopy(surrogate).set_params(**dict.fromkeys(unseeded, 0))
