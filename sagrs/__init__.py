"""Find good settings when every evaluation is costly.

Each name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sagrs.arrays import Array, Indices
    from sagrs.errors import EvaluationError, InputError, PluginError, SagrsError, StudyError
    from sagrs.evolution.generations import Evolved, Scheme, evolve
    from sagrs.evolution.population import Individual, Population
    from sagrs.evolution.toolbox import default_toolbox
    from sagrs.plugins.protocols import Context, Mate, Objective, Policy, Surrogate
    from sagrs.plugins.registry import load_objective, load_plugin

_HOMES = {
    "arrays": ["Array", "Indices"],
    "errors": ["EvaluationError", "InputError", "PluginError", "SagrsError", "StudyError"],
    "evolution.generations": ["Evolved", "Scheme", "evolve"],
    "evolution.population": ["Individual", "Population"],
    "evolution.toolbox": ["default_toolbox"],
    "plugins.protocols": ["Context", "Mate", "Objective", "Policy", "Surrogate"],
    "plugins.registry": ["load_objective", "load_plugin"],
}
_SUBPACKAGES = ["experiments", "recommend", "report", "testing"]

__all__ = [
    "Array",
    "Context",
    "EvaluationError",
    "Evolved",
    "Indices",
    "Individual",
    "InputError",
    "Mate",
    "Objective",
    "PluginError",
    "Policy",
    "Population",
    "SagrsError",
    "Scheme",
    "StudyError",
    "Surrogate",
    "default_toolbox",
    "evolve",
    "load_objective",
    "load_plugin",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"sagrs.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"sagrs.{home}"), name)
    raise AttributeError(f"module 'sagrs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
