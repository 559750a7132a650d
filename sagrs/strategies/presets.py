"""From a user's options to an engine: the strategy, its settings and its plugins."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np

from sagrs.engine.cycle import Cycle
from sagrs.engine.encoding import Encoding
from sagrs.engine.engine import Engine
from sagrs.engine.model import has_prior
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError, unknown
from sagrs.evolution.toolbox import merged, with_crossover
from sagrs.genomes.individual_encoding import IndividualEncoding
from sagrs.genomes.list_encoding import ListEncoding
from sagrs.plugins.registry import accepted, load_plugin
from sagrs.space import Permutation, Space, Subset
from sagrs.strategies.steered import Steered

PRESETS = {
    "default": "adaptive.strategy:Adaptive",
    "pareto": "pareto.strategy:Pareto",
    "genetic": "genetic:Genetic",
    "paper": "paper:Paper",
    "random-recommender": "paper:RandomRecommender",
    "plain-ga": "paper:PlainGA",
    "catalogue": "catalogue:Catalogue",
}

# The least and most of each count.
_LIMITS = {
    "generations": (0, 100_000),
    "batch_size": (1, 10_000),
    "pool_size": (2, 5_000),
    "population_size": (2, 100_000),
}
_PLUGINS = ("surrogate", "islands", "policy", "crossover", "toolbox")
SETTINGS = sorted({"preset", "noisy", "changing", "budget", "reset", *_PLUGINS, *_LIMITS})


def configure(
    space: Space,
    objectives: int = 1,
    /,
    preset: str = "default",
    noisy: bool = False,
    changing: bool = False,
    budget: int | None = None,
    **given: Any,
) -> Engine:
    """The engine for a problem with so many objectives. Any bad option is refused here."""
    encoding = encoding_for(space)
    kind = _strategy(_suited(encoding, objectives) if preset == "default" else preset)
    if space.dtype is object and preset not in ("default", "genetic", "pareto"):
        raise InputError(f"the preset {preset!r} takes a space of variables, not your individuals")
    if objectives > 1 and not kind.several_objectives:
        raise InputError(f"the preset {preset!r} takes one objective, not {objectives}")
    if objectives == 1 and kind.several_objectives:
        raise InputError(f"the preset {preset!r} needs two or more objectives")
    options = _options(preset, kind, given)
    toolbox = _toolbox(options)
    if options.get("toolbox") is not None or options.get("crossover") is not None:
        encoding.check(toolbox, objectives)
    surrogates, policy = _surrogates(options, kind), options.get("policy")
    settings = Settings(
        toolbox,
        noisy=bool(noisy),
        changing=bool(changing),
        budget=budget,
        has_prior=any(map(has_prior, surrogates)),
        **{name: value for name, value in options.items() if name not in _PLUGINS},
    )
    policy = None if policy is None else load_plugin("policy", policy)
    if objectives > 1 and policy is not None and not getattr(policy, "several_objectives", False):
        raise InputError(
            f"the policy {type(policy).__name__} scores one objective, not {objectives}: "
            'leave it out, or give "hypervolume", or one that sets several_objectives = True'
        )
    cycle = Cycle(kind(encoding, settings), surrogates, policy)
    if preset == "default" and isinstance(encoding, IndividualEncoding) and encoding.steered:
        box = Space([(0, 1)] * encoding.reals)
        guide = configure(box, objectives, noisy=noisy, budget=budget, **given)
        return Steered(cycle, guide, encoding.breeder)
    return Engine(cycle)


def encoding_for(space: Space) -> Encoding:
    if space.dtype is object:
        return IndividualEncoding(space)
    lists = any(isinstance(v, Permutation | Subset) for v in space.variables.values())
    return ListEncoding(space) if lists else Encoding(space)


def _suited(encoding: Encoding, objectives: int) -> str:
    """The preset that the default stands for."""
    if objectives > 1:
        return "pareto"
    return "default" if encoding.in_box else "genetic"


def _strategy(name: str) -> type[Strategy[Any]]:
    if name not in PRESETS:
        raise unknown("preset", str(name), PRESETS)
    kind: type[Strategy[Any]] = resolve_name(f"{__package__}.{PRESETS[name]}")
    return kind


def _options(preset: str, kind: type[Strategy[Any]], given: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name not in SETTINGS:
            raise unknown("option", name, SETTINGS)
        if name not in kind.defaults:
            takers = [repr(p) for p in PRESETS if name in _strategy(p).defaults]
            if repr(preset) in takers:  # it stands for another strategy here
                raise InputError(f"the search for this kind of problem has no setting {name!r}")
            others = " or ".join(takers)
            raise InputError(f"the preset {preset!r} has no setting {name!r}; {others} has")
        if name in _LIMITS:
            least, most = _LIMITS[name]
            if not isinstance(value, int | np.integer) or not least <= value <= most:
                raise InputError(
                    f"{name} must be a whole number from {least} to {most:,}, not {value!r}"
                )
    if not isinstance(given.get("reset", False), bool):
        raise InputError(f"reset must be True or False, not {given['reset']!r}")
    return kind.defaults | given


def _toolbox(options: dict[str, Any]) -> Any:
    toolbox, crossover = merged(options.get("toolbox")), options.get("crossover")
    if crossover is None:
        return toolbox
    return with_crossover(toolbox, load_plugin("crossover", crossover))


def _surrogates(options: dict[str, Any], kind: type[Strategy[Any]]) -> list[Any]:
    """The user's surrogates, one for each island."""
    single, islands = options.get("surrogate"), options.get("islands")
    if islands is None:
        specs = [] if single is None else [single]
    elif single is not None:
        raise InputError("give a surrogate or islands, not both: each island names its surrogate")
    else:
        specs = islands.split("+") if isinstance(islands, str) else islands
        most = (options["population_size"] or 14) // 2
        if not isinstance(specs, Sequence) or not 0 < len(specs) <= most:
            raise InputError(f'islands must name 1 to {most} surrogates, as in "gp+rbf"')
    return [
        load_plugin("surrogate", spec, **accepted("surrogate", spec, kind.surrogate_options))
        for spec in specs
    ]
