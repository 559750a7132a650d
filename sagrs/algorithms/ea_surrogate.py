"""`eaSurrogate`, which stands where DEAP's `eaSimple` does."""

import logging
import math
import random
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.algorithms.objective import VARIABLE, MappedWorkers, ToolboxObjective, require_fitnesses
from sagrs.algorithms.records import Records
from sagrs.errors import InputError, StudyError, require_count
from sagrs.evolution.toolbox import require_toolbox
from sagrs.genomes.breeder import Breeder
from sagrs.genomes.kinds import difference
from sagrs.loop.engine_options import option_names, require_known
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer, load_study
from sagrs.loop.stopping import GIVE_UP, Progress
from sagrs.results.trial import Trial
from sagrs.space.variables.individuals import Individuals

if TYPE_CHECKING:
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)

MIN_RECORDS = 10  # in the logbook, when no number of generations is given
_DECIDED_BY_THE_SCRIPT = {"crossover", "maximize", "objectives", "residuals", "rules", "x0"}


def eaSurrogate(
    population: list[Any],
    toolbox: Any,
    cxpb: float = 0.5,
    mutpb: float = 0.2,
    ngen: int | None = None,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = __debug__,
    *,
    budget: int | None = None,
    mu: int | None = None,
    lambda_: int | None = None,
    **options: Any,
) -> tuple[list[Any], Any]:
    """Evolve a DEAP population, evaluating only the individuals that a surrogate finds promising.

        evaluate a few of the population
        until the budget is spent:
            fit a surrogate to the features of the evaluated individuals
            breed candidates with toolbox.mate and toolbox.mutate, and score them on it
            evaluate the most promising

    Returns the best individuals that were measured, which also replace those in `population`,
    and a `deap.tools.Logbook`.

    Args:
        population, toolbox, cxpb, mutpb, stats, halloffame, verbose: as for `eaSimple`.
        ngen: the logbook's last generation. With no budget, it sets the one that DEAP would spend.
        budget: the number of evaluations, a resumed study's included.
        mu, lambda_: as for `eaMuPlusLambda`: the individuals kept, and bred in a generation.
        options: those of `sagrs.minimize`: study, workers, surrogate, policy, target, noisy, ...
    """
    _require_usable(population, toolbox, cxpb, mutpb)
    _require_records(stats, halloffame)
    require_count(budget=budget, mu=mu, lambda_=lambda_, ngen=None if ngen == 0 else ngen)
    if budget is None:
        budget = _as_deap_would_spend(population, ngen, lambda_, cxpb, mutpb)
    if ngen is None:
        ngen = max(budget // (lambda_ or len(population)), MIN_RECORDS) - 1
    breeder = Breeder(population, toolbox, cxpb, mutpb)
    objective = ToolboxObjective(breeder, population[0].fitness.weights, halloffame)
    records = Records(objective, mu or len(population), budget, ngen, stats, halloffame, verbose)
    users_callback, users_prepare = options.pop("callback", None), options.pop("prepare", None)
    if users_callback is not None and not callable(users_callback):
        raise InputError(f"callback must be a function, not {users_callback!r}")
    run = _Run(population, objective, records, users_prepare, users_callback)
    settings = _implied(breeder, objective, options) | options
    if (mapped := MappedWorkers.of(objective, options)) is not None:
        settings["executor"] = mapped
    choices: list[Trial] = []
    try:
        result = minimize(
            objective,
            {VARIABLE: Individuals(breeder.kind.name, breeder)},
            budget=budget,
            prepare=run.prepare,
            callback=run.callback,
            **settings,
        )
        choices = run.choices_under_noise(result)
    finally:  # an interrupted script still has what was found
        population[:] = records.close(choices) or population
    if result.nfev < budget:
        logger.warning(
            "Stopped after %d of %d evaluations: %s.", result.nfev, budget, result.message
        )
    return population, records.logbook


class _Run:
    """The hooks by which one call of `minimize` fills a script's records."""

    def __init__(
        self,
        population: list[Any],
        objective: ToolboxObjective,
        records: Records,
        users_prepare: Any,
        users_callback: Any,
    ) -> None:
        self._population, self._objective, self._records = population, objective, records
        self._users_prepare, self._users_callback = users_prepare, users_callback
        self._has_earlier_results = False

    def prepare(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        if not optimizer.check_due:
            self._add_known_fitnesses()
        if self._users_prepare:
            self._users_prepare(optimizer)
        self._read_earlier_results()

    def callback(self, progress: Progress) -> Any:
        if self._has_earlier_results:
            self._records.add(progress.trial)
        else:
            self._read_earlier_results()
        return self._users_callback and self._users_callback(progress)

    def choices_under_noise(self, result: "Result") -> list[Trial]:
        """The model's best trial or its front. It is empty if the readings decide."""
        breeder, front = self._objective.breeder, result.front
        if not result.noisy:
            return []
        if not breeder.codec.opaque_types:
            # `sagrs show` has no script to take features from, and must choose the same.
            self._optimizer.change_space({VARIABLE: Individuals(breeder.kind.name)})
            front = self._optimizer.result().front or front
        with_individuals = {trial.number: trial for trial in result.history}
        return [with_individuals[trial.number] for trial in front]

    def _read_earlier_results(self) -> None:
        if not self._optimizer.check_due:  # after an edit to `evaluate`, it may outdate them
            self._add_known_fitnesses()
            self._records.add(*self._optimizer.trials)
            self._has_earlier_results = True

    def _add_known_fitnesses(self) -> None:
        """Add the individuals that have a valid fitness, unless the study has their genes."""
        stored = {trial.setting[VARIABLE] for trial in self._optimizer.trials}
        stored |= {genome.bred for genome in stored}
        for genome, individual in zip(self._objective.breeder.first, self._population, strict=True):
            if individual.fitness.valid and genome not in stored:
                stored.add(genome)
                outcome = self._objective.outcome(individual.fitness.values)
                self._optimizer.add({VARIABLE: genome}, outcome)


def _require_usable(population: Any, toolbox: Any, cxpb: Any, mutpb: Any) -> None:
    require_toolbox(toolbox)
    if not isinstance(population, list) or not population:
        raise InputError("population must be a list of individuals, as toolbox.population(n) gives")
    require_fitnesses(population)
    for name, chance in ("cxpb", cxpb), ("mutpb", mutpb):
        if not (isinstance(chance, int | float | np.number) and 0 <= chance <= 1):
            raise InputError(
                f"{name} must lie between 0 and 1, not {chance!r}. The arguments are eaSimple's; "
                "give eaMuPlusLambda's first two by name, as mu= and lambda_="
            )
    if not cxpb and not mutpb:
        raise InputError("cxpb and mutpb are both 0, so nothing new can be made")
    single = len(population[0].fitness.weights) == 1
    for slot, needed in {"evaluate": True, "mate": cxpb, "mutate": mutpb, "select": single}.items():
        if needed and not callable(getattr(toolbox, slot, None)):
            raise InputError(f'the toolbox has no {slot}: add toolbox.register("{slot}", ...)')


def _require_records(stats: Any, halloffame: Any) -> None:
    if stats and not hasattr(stats, "compile"):
        raise InputError(f"stats must be a deap.tools.Statistics, not {stats!r}")
    if halloffame is not None and not hasattr(halloffame, "update"):
        raise InputError(f"halloffame must be a deap.tools.HallOfFame, not {halloffame!r}")


def _as_deap_would_spend(
    population: list[Any], ngen: int | None, lambda_: int | None, cxpb: float, mutpb: float
) -> int:
    """The evaluations that DEAP's own algorithm makes in `ngen` generations, on average."""
    if ngen is None:
        raise InputError("say how many evaluations to spend, as in budget=300, or give ngen")
    changed = min(cxpb + mutpb, 1) if lambda_ else cxpb + mutpb - cxpb * mutpb  # varOr, or varAnd
    unevaluated = sum(not individual.fitness.valid for individual in population)
    return max(unevaluated + math.floor(ngen * (lambda_ or len(population)) * changed), 1)


def _implied(
    breeder: Breeder, objective: ToolboxObjective, options: dict[str, Any]
) -> dict[str, Any]:
    """The options of `minimize` that follow from the script."""
    if given := options.keys() & _DECIDED_BY_THE_SCRIPT:
        raise InputError(
            f"eaSurrogate takes no {min(given)}: the population and the toolbox say all that"
        )
    if options.get("related") is not None:
        raise InputError("eaSurrogate takes no related: put earlier individuals in the population")
    require_known(options, option_names(minimize, Optimizer) - _DECIDED_BY_THE_SCRIPT)
    study = options.get("study")
    resumed = study is not None and Path(study).expanduser().exists()
    if study is not None:
        _require_suitable_study(breeder, study)
    return {
        "objectives": objective.objectives,
        "progress": False,  # the logbook shows it
        "give_up": max(GIVE_UP, len(breeder.first)),  # infinity is a common penalty
        "seed": None if resumed else random.getrandbits(32),
    }


def _require_suitable_study(breeder: Breeder, study: Any) -> None:
    """Refuse genes that a study cannot hold, and a study of individuals unlike the script's."""
    if breeder.codec.opaque_types:
        raise InputError(
            f"a study cannot hold genes of type {', '.join(sorted(breeder.codec.opaque_types))}: "
            "it stores numbers, text, lists, sets, dicts, arrays and trees, and never a pickle"
        )
    if not (path := Path(study).expanduser()).is_file() or not path.stat().st_size:
        return
    with load_study(study) as stored:
        if isinstance(stored.space.variables.get(VARIABLE), Individuals):
            genes = [trial.setting[VARIABLE].bred.data["genes"] for trial in stored.trials]
            if unlike := difference([g.data["genes"] for g in breeder.examples], genes):
                raise StudyError(f"{study} holds another problem: {unlike}. Name a new study.")
