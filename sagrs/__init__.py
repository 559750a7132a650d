"""Find good settings when every evaluation is costly.

Each name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sagrs.arrays import Array, Indices
    from sagrs.engine.model import Model
    from sagrs.errors import EvaluationError, InputError, PluginError, SagrsError, StudyError
    from sagrs.evaluation.program import Program
    from sagrs.evolution.generations import Evolved, Scheme, evolve
    from sagrs.evolution.population import Individual, Population, Scores
    from sagrs.evolution.toolbox import default_toolbox
    from sagrs.integration.optuna_sampler import OptunaSampler as OptunaSampler
    from sagrs.integration.scipy_minimize import scipy_method
    from sagrs.integration.sklearn_search import SurrogateSearchCV
    from sagrs.loop.least_squares import least_squares
    from sagrs.loop.minimize import minimize
    from sagrs.loop.optimizer import Optimizer, load_study
    from sagrs.loop.prediction import Prediction
    from sagrs.loop.result import Result
    from sagrs.loop.stopping import Progress
    from sagrs.plugins.protocols import Context, Mate, Objective, Policy, Surrogate
    from sagrs.plugins.registry import load_objective, load_plugin
    from sagrs.results.outcome import Outcome
    from sagrs.results.trial import Trial
    from sagrs.space import Choice, Fixed, Integer, Mixture, Permutation, Real, Rows, Space, Subset

_MODULES = {
    "arrays": ["Array", "Indices"],
    "engine.model": ["Model"],
    "errors": ["EvaluationError", "InputError", "PluginError", "SagrsError", "StudyError"],
    "evaluation.program": ["Program"],
    "evolution.generations": ["Evolved", "Scheme", "evolve"],
    "evolution.population": ["Individual", "Population", "Scores"],
    "evolution.toolbox": ["default_toolbox"],
    "integration.optuna_sampler": ["OptunaSampler"],
    "integration.scipy_minimize": ["scipy_method"],
    "integration.sklearn_search": ["SurrogateSearchCV"],
    "loop.least_squares": ["least_squares"],
    "loop.minimize": ["minimize"],
    "loop.optimizer": ["Optimizer", "load_study"],
    "loop.prediction": ["Prediction"],
    "loop.result": ["Result"],
    "loop.stopping": ["Progress"],
    "results.outcome": ["Outcome"],
    "plugins.protocols": ["Context", "Mate", "Objective", "Policy", "Surrogate"],
    "plugins.registry": ["load_objective", "load_plugin"],
    "space": [
        "Choice",
        "Fixed",
        "Integer",
        "Mixture",
        "Permutation",
        "Real",
        "Rows",
        "Space",
        "Subset",
    ],
    "results.trial": ["Trial"],
}
_SUBPACKAGES = ["algorithms", "experiments", "recommend", "report", "testing"]

# OptunaSampler is left out, so that `import *` works without the extra that it needs.
__all__ = [
    "Array",
    "Choice",
    "Context",
    "EvaluationError",
    "Evolved",
    "Fixed",
    "Indices",
    "Individual",
    "InputError",
    "Integer",
    "Mate",
    "Mixture",
    "Model",
    "Objective",
    "Optimizer",
    "Outcome",
    "Permutation",
    "PluginError",
    "Policy",
    "Population",
    "Prediction",
    "Program",
    "Progress",
    "Real",
    "Result",
    "Rows",
    "SagrsError",
    "Scheme",
    "Scores",
    "Space",
    "StudyError",
    "Subset",
    "Surrogate",
    "SurrogateSearchCV",
    "Trial",
    "default_toolbox",
    "evolve",
    "least_squares",
    "load_objective",
    "load_plugin",
    "load_study",
    "minimize",
    "scipy_method",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"sagrs.{name}")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"sagrs.{module}"), name)
    raise AttributeError(f"module 'sagrs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
