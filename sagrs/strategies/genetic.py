"""The genetic strategy: every candidate is bred, by the encoding's own operators.

Most steps are a local search: a few generations from the best results, on the acquisition. The
longer that has stalled, the more steps go to the plain genetic algorithm, on a population of
measured results, among whose children the surrogate only preselects (Jin, 2011). While the
surrogate forecasts no better than chance, both take one child at random.

Once the population is spent, it starts again apart: only its own children join it, so that it can
settle in another basin. For real genes, whose local search is far greedier, it is always apart.
"""

import zlib
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.incumbent import incumbent
from sagrs.engine.state import SearchState, State
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.evolution.generations import Scheme
from sagrs.genomes.encoding import GeneticEncoding
from sagrs.genomes.screening import Candidates, skill


@dataclass(frozen=True)
class Tuning:
    """The genetic strategy's tuned constants."""

    design: int = 5  # of the first population, before the first fit
    archive: float = 0.4  # the share of the pool that goes to the best; the newest fill the rest
    # The local search
    parents: tuple[int, ...] = 0, 0, 0, 1, 2  # by rank
    alone: int = 12  # results after an improvement, in which the best is the only parent
    mating: float = 0.2
    brood: int = 60  # children in each generation
    boldness: float = 3  # a greedy pool understates the deviations
    plateau: float = 2  # more of it for each recent tie with the best: small steps do nothing there
    rugged_boldness: float = 1.5
    real_boldness: float = 1  # on `gp`, whose trend makes its deviations wide
    shortlist: int = 12  # candidates that a policy picks from
    lenience: float = 0.3  # the share of the steps that may try what is predicted to be infeasible
    # The plain genetic algorithm
    patience: int = 50  # results with no improvement, before the population gets a turn
    max_plain: float = 0.75  # the share of the steps that it gets in the end
    real_patience: int = 300  # trials, after which it gets that share of those on real genes
    preselection: int = 20  # children, of which one is evaluated
    founders: int = 10  # of a new population, before it breeds
    spent: int = 300  # members in a row that did not beat its best, after which it starts again
    # The test of the surrogate's skill
    test_from: int = 20  # results
    test_every: int = 10
    forgetting: float = 0.4  # the weight of the newest test
    min_skill: float = 0.15


TUNING = Tuning()
PLAIN = "population"  # the origin of the plain algorithm's trials
MAX_OFFERED = 500


@dataclass
class Population(State):
    """The plain algorithm's population, as rows."""

    members: list[int] = field(default_factory=list)  # the survivors, and children since
    joined: int = 0  # how many have been members...
    led: int = 0  # ...and how many had when the best of them came
    best: int = 0
    apart: bool = False  # only its own children join it...
    offered: list[int] = field(default_factory=list)  # ...which have these checksums
    models: dict[str, Any] = field(default_factory=dict)

    def add(self, step: Step[Any], encoding: GeneticEncoding, rows: Indices) -> "Population":
        """This population with these results, after selection; or a new one if it is spent."""
        genomes, size = step.observations.genomes, max(encoding.population_size, 2)
        self.apart |= encoding.reals > 0
        if self.apart:
            rows = rows[np.isin(_checksums(encoding, genomes[rows]), self.offered)]
        if not len(rows):
            return self
        self.best = step.better(self.best if self.joined else int(rows[0]), rows)
        self.members, self.joined = self.members + rows.tolist(), self.joined + len(rows)
        self.led = self.joined if self.best in rows else self.led
        if self.joined - self.led > max(TUNING.spent, self.led / 2, 3 * size):
            return Population(apart=True)
        if len(self.members) >= 1.5 * size:
            ranked = step.observations.rank(np.array(self.members[::-1]))
            self.members = ranked[encoding.select(genomes[ranked], size, step.rng)].tolist()
        return self


@dataclass
class GeneticState(SearchState):
    models: dict[str, Any] = field(default_factory=dict)
    archive: list[int] = field(default_factory=list)  # the best rows; of equals, the small and new
    improved: int = 0  # the row of the last strict improvement
    population: Population = field(default_factory=Population)
    tested: int = 0  # how many rows there were at the last test
    skill: float = 0.5  # a running mean of the tests' rank correlations

    @property
    def skilled(self) -> bool:
        return self.skill > TUNING.min_skill


class Genetic(Strategy[GeneticState]):
    """The strategy for permutations, subsets and a user's own individuals.

    `population_size` children are bred in each of a local search's `generations`.
    """

    state = GeneticState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "batch_size"]),
        "generations": 3,
        "population_size": None,
        "pool_size": 150,
    }
    surrogate = constraint_surrogate = GeneticEncoding.surrogate
    picks_singly = True
    encoding: GeneticEncoding

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        if not isinstance(encoding, GeneticEncoding):
            raise InputError("the preset 'genetic' needs a Permutation or a Subset in the space")
        if settings.changing:
            raise InputError("changing=True is for numbers and choices, not for lists or trees")
        super().__init__(encoding, settings)
        self._pool_size = settings.pool_size or 0

    def update(self, step: Step[GeneticState], rows: Indices) -> None:
        state, observations = step.state, step.observations
        fresh = observations.succeeded(rows)
        if state.archive:  # at the start, results outside the space can still be parents
            fresh = fresh[step.space.contains(observations.genomes[fresh])]
        if not len(fresh):
            return
        archive = np.array(state.archive, dtype=int)
        state.improved = int(
            observations.rank(np.append(state.improved if len(archive) else archive, fresh))[0]
        )
        rivals = np.r_[fresh[::-1], archive]
        sizes = self.encoding.sizes(observations.genomes[rivals])
        rivals = observations.rank(rivals[sizes.argsort(kind="stable")])
        state.archive = rivals[: max(round(TUNING.archive * self._pool_size), 1)].tolist()
        state.population = state.population.add(step, self.encoding, fresh)

    def design(self, step: Step[GeneticState]) -> list[Suggestion]:
        """A few of the first population; and more, while their results are all the same."""
        observations, archive = step.observations, np.array(step.state.archive, dtype=int)
        results = np.c_[observations.values[archive], observations.violations(archive)]
        alike = (results == results[:1]).all()
        if observations.trials >= max(TUNING.design, self.encoding.population_size if alike else 0):
            return []
        return [Suggestion(genome, "design") for genome in self._untried(step)]

    def _untried(self, step: Step[GeneticState]) -> Genomes:
        """The next individual of the first population, as one row; no rows if all are tried."""
        first = self.encoding.first(max(self.encoding.population_size, TUNING.design), step.rng)
        return first[self.encoding.new(first, step.observations.taken())[:1]]

    def pool(self, step: Step[GeneticState]) -> Pool | None:
        state, observations = step.state, step.observations
        best, plain, memory = state.archive, self._uses_population(step), state.models
        room = self._pool_size - len(best)
        rows = np.union1d(observations.since(max(len(observations) - room, 0)), best).astype(int)
        if not best or len(observations.succeeded(rows)) < 2:
            return None
        population = state.population
        if plain and population.apart and len(set(population.members)) >= TUNING.founders:
            rows, memory = np.unique(population.members)[-self._pool_size :], population.models
            best = observations.rank(rows).tolist()
        centre = surrogate = None
        if self.encoding.reals:
            centre, boldness = best[0], TUNING.real_boldness
            surrogate = "gp,noisy=True" if plain else "gp"  # a population follows the broad trend
        elif self.encoding.rugged:
            boldness = TUNING.rugged_boldness
        else:
            since = max(len(observations) - TUNING.alone, state.improved + 1)
            ties = (observations.values[since:] == observations.values[state.improved]).sum()
            # The trials of one batch tie together, and so say less of a plateau.
            boldness = TUNING.boldness + TUNING.plateau * ties / np.sqrt(state.parallel)
        origin = PLAIN if plain else "surrogate"
        policy = f"expected-improvement,boldness={boldness}"
        return Pool(rows, memory, origin, centre=centre, surrogate=surrogate, policy=policy)

    def _uses_population(self, step: Step[GeneticState]) -> bool:
        """Whether the plain algorithm takes this step: more often, the longer nothing gains."""
        trials = step.observations.trials
        share = 1 - TUNING.patience / max(trials - step.state.improved, TUNING.patience)
        if self.encoding.reals and trials > TUNING.real_patience:
            share = 1  # their tiny gains never stop
        return self.encoding.breeds and step.rng.random() < min(share, TUNING.max_plain)

    def learn(self, step: Step[GeneticState], acquisitions: list[Acquisition]) -> None:
        state = step.state
        if (
            len(acquisitions[0].rows) >= TUNING.test_from
            and state.seen >= state.tested + TUNING.test_every
        ):
            state.skill += TUNING.forgetting * (max(map(skill, acquisitions)) - state.skill)
            state.tested = state.seen

    def search(
        self, step: Step[GeneticState], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        plain, taken = acquisitions[0].pool.origin == PLAIN, step.observations.taken(step.noisy)
        for by_population in plain, not plain:
            found = [
                self._breed(step, acquisition, by_population, generations, taken)
                for acquisition in acquisitions
            ]
            if len(candidates := np.vstack(found)):
                break
        if by_population and (population := step.state.population).apart:
            offered = population.offered + _checksums(self.encoding, candidates := candidates[:1])
            population.offered = offered[-MAX_OFFERED:]
        return candidates

    def _breed(
        self,
        step: Step[GeneticState],
        acquisition: Acquisition,
        plain: bool,
        generations: int,
        taken: Genomes,
    ) -> Genomes:
        """The best new candidates of one search."""
        encoding, state, rng = self.encoding, step.state, step.rng
        if plain:
            population = state.population
            young = population.joined < (2 if population.apart else 3) * encoding.population_size
            if young and rng.random() < 0.5 and len(untried := self._untried(step)):
                return untried
            if population.apart and population.joined < TUNING.founders:
                return encoding.unseen(taken, 1, rng)[0]
            rows: Indices = rng.choice(population.members, TUNING.preselection // 2)
            cxpb, mutpb = encoding.cxpb, encoding.mutpb
            scheme = Scheme(
                1, cxpb / (cxpb + mutpb - cxpb * mutpb), mutpb, offspring=TUNING.preselection
            )
        else:
            leaders = np.array(state.archive)
            if step.noisy and len(ranking := incumbent(acquisition).ranking):
                leaders = ranking
            if encoding.mutpb and state.seen - state.improved < TUNING.alone:
                leaders = leaders[:1]
            rows = leaders[np.minimum(TUNING.parents, len(leaders) - 1)]
            brood = self.settings.population_size or (
                TUNING.preselection if encoding.rugged else TUNING.brood
            )
            scheme = Scheme(1, TUNING.mating, 0, offspring=brood)
        if plain or encoding.rugged or not state.skilled:
            generations = 1
        known = step.observations.genomes[np.union1d(rows, acquisition.rows)]
        bred = Candidates(acquisition, step.observations.pending if step.noisy else known)
        parents = step.observations.genomes[rows]
        encoding.evolve(self.settings.toolbox, bred, parents, max(generations, 1), scheme, rng)
        lenient = acquisition.feasibility.restricts and rng.random() < TUNING.lenience
        candidates = bred.ranked(state.skilled, rng.random() if lenient else 0)
        candidates = candidates[encoding.new(candidates, taken)]
        candidates = candidates[step.space.allows(candidates)]
        return encoding.repair(
            candidates[: TUNING.shortlist if state.skilled and not lenient else 1]
        )


def _checksums(encoding: Encoding, genomes: Genomes) -> list[int]:
    return [zlib.crc32(row.round(9).tobytes()) for row in encoding.features(genomes)]
