"""`Preselector`, for a script that has a generation loop of its own."""

import pickle
import random
from collections.abc import Iterable
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from sagrs.algorithms.objective import VARIABLE, is_lexicographic, require_fitnesses
from sagrs.engine.engine import Engine
from sagrs.errors import require_whole
from sagrs.evolution.toolbox import require_toolbox, toolbox_of
from sagrs.genomes.codec import genes_of
from sagrs.genomes.kinds import Describer
from sagrs.results.observations import Observations
from sagrs.results.outputs import MAX_OBJECTIVES
from sagrs.space import Space
from sagrs.space.variables.individuals import Genome, Individuals, as_column
from sagrs.strategies.presets import configure


class Preselector:
    """Picks the children that are most worth evaluating, by a model of every fitness it has seen.

        toolbox.register("preselect", Preselector(toolbox))
        children = algorithms.varOr(population, toolbox, 150, cxpb, mutpb)
        children = toolbox.preselect(children, k=10, evaluated=population)

    It draws from `random`, and can be pickled. Of the toolbox it reads only `features`, and
    `select`, which says whether several weights are traded off.
    """

    # With no `__dict__`, `Toolbox.register` makes no copy of these.
    __slots__ = ("_engine", "_examples", "_losses", "_picked", "_state", "_toolbox")

    def __init__(self, toolbox: Any) -> None:
        require_toolbox(toolbox)
        self._toolbox = toolbox
        self._losses: dict[Genome, list[float]] = {}  # lower is better, and NaN is a failure
        self._picked: list[Any] = []  # last time: they may be evaluated, and then not survive
        self._examples: list[Genome] = []
        self._state: dict[str, Any] = {}
        self._engine: Engine | None = None

    def __call__(self, children: Iterable[Any], k: int, evaluated: Iterable[Any] = ()) -> list[Any]:
        """`k` of the very `children`, unchanged. Those with untried genes go before any others.

        It learns from each valid fitness among `evaluated`, `children` and its last picks.
        """
        require_whole(0, k=k)
        children, evaluated = list(children), list(evaluated)
        require_fitnesses(children + evaluated)
        for one in *self._picked, *evaluated, *children:
            if one.fitness.valid:
                self._losses.setdefault(self._genome(one), self._loss(one.fitness))
        genomes = list(map(self._genome, children))
        untried = {g: i for i, g in reversed(list(enumerate(genomes))) if g not in self._losses}
        places = list(untried.values())[::-1]
        if self._losses and 0 < k < len(untried):
            places[:0] = [untried[genome] for genome in self._promising(list(untried), k)]
        places += sorted(range(len(children)), key=lambda i: self._rank(genomes[i]))
        self._picked = [children[place] for place in list(dict.fromkeys(places))[:k]]
        return self._picked.copy()

    def __getstate__(self) -> dict[str, Any]:
        read = {
            slot: f for slot, f in vars(self._toolbox).items() if slot in ("features", "select")
        }
        state = {name: getattr(self, name) for name in self.__slots__}
        return state | {"_engine": None, "_toolbox": cloudpickle.dumps(read)}  # lambdas too

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._toolbox = toolbox_of(**pickle.loads(state["_toolbox"]))

    def _promising(self, candidates: list[Genome], count: int) -> list[Genome]:
        """The cycle's batch from among the candidates."""
        known, losses = as_column(list(self._losses)), np.array(list(self._losses.values()))
        if self._engine is None:
            self._examples = self._examples or [*self._losses, *candidates]
            stored = (lambda g: g.data["features"]) if "features" in known[0, 0].data else None
            describer = Describer(self._examples, stored)
            space = Space({VARIABLE: Individuals(describer.kind.name, describer)})
            self._engine = configure(space, losses.shape[1])
        observations = Observations(known, losses, losses[:, :0], known[:0])
        rng = np.random.default_rng(random.getrandbits(64))
        batch = self._engine.suggest(observations, self._state, count, rng, as_column(candidates))
        return [suggestion.genome[0] for suggestion in batch]

    def _genome(self, individual: Any) -> Genome:
        data = {"genes": genes_of(individual)}
        if hasattr(self._toolbox, "features"):
            data["features"] = np.ravel(self._toolbox.features(individual)).tolist()
        return Genome(data)

    def _loss(self, fitness: Any) -> list[float]:
        """The objectives that a fitness stands for, by the rules of `eaSurrogate`."""
        losses = -np.array(fitness.wvalues, dtype=float).ravel()[np.flatnonzero(fitness.weights)]
        if len(fitness.weights) > MAX_OBJECTIVES:
            losses = losses.sum(keepdims=True)
        elif is_lexicographic(self._toolbox):
            losses = losses[:1]
        return list(losses.tolist()) if np.isfinite(losses).all() else [np.nan] * len(losses)

    def _rank(self, genome: Genome) -> float:
        """The order of the children that fill up: the better known first, and repeats last."""
        return float(np.fmin(self._losses.get(genome, [np.inf])[0], np.inf))
