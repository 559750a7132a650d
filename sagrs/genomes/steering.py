"""Breeding real genes towards a given point, by the user's own operators."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sagrs.arrays import Array
from sagrs.evolution.private_random import private_random
from sagrs.genomes.breeder import Breeder
from sagrs.space.variables.individuals import Genome

SEEDS = 1000  # with which each operator is rehearsed
GENERATIONS, PATIENCE = 30, 5  # at most; and in a row that come no nearer
PARTNERS, MATINGS = 10, 3  # considered, and made, in each generation


class Steering:
    """Breeds a line of individuals, each nearer to a target than its parent.

    With one seed, the usual operators move each gene alike, whoever the parents are: a mutation by
    some step, and a crossover by some share of the way to the partner. So a rehearsal with many
    seeds predicts thousands of children, of which only the best are made. Where the prediction is
    wrong, that child is merely a random one.
    """

    def __init__(self, breeder: Breeder) -> None:
        self._breeder = breeder

    def points(self, genomes: Sequence[Genome]) -> Array:
        """The genes, one row for each genome."""
        assert self._breeder.kind.reals
        return self._breeder.kind.reals([genome.data["genes"] for genome in genomes])

    def towards(
        self, target: Array, parents: Sequence[Genome], widths: Array, rng: np.random.Generator
    ) -> Genome:
        """The descendant or parent that is nearest to the target, in units of the `widths`."""
        line, errors = list(parents), (self.points(parents) - target) / widths
        with private_random(rng, numpy=True):
            steps = self._steps / widths
            lengths = np.vecdot(steps, steps)
            best, idle = None, 0
            for _ in range(GENERATIONS):
                order = np.vecdot(errors, errors).argsort(kind="stable")
                idle = idle + 1 if line[order[0]] is best else 0
                if idle == PATIENCE:
                    break
                best, error = line[order[0]], errors[order[0]]
                children = []
                if len(steps) and (changes := lengths + steps @ (2 * error)).min() < 0:
                    children += self._brood("mutate", int(changes.argmin()), best)
                for rank, row in self._matings(error, errors[order] - error, rng):
                    children.append(
                        self._brood("mate", row // 2, best, line[order[rank]])[-(row % 2)]
                    )
                if not children:
                    break
                line += children
                errors = np.vstack([errors, (self.points(children) - target) / widths])
        return line[int(np.vecdot(errors, errors).argmin())]

    def _matings(
        self, error: Array, gaps: Array, rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        """The partners' ranks and the rehearsed children that should reduce the error the most."""
        if not len(self._shares):
            return []
        # A gene that both parents have may use up no random number, which spoils the prediction.
        lots = np.arange(len(gaps)) * rng.random(len(gaps)) + len(gaps) * (gaps == 0).sum(axis=1)
        ranks = lots.argsort()[:PARTNERS]
        up, down = gaps[ranks].clip(min=0), gaps[ranks].clip(max=0)
        changes = np.hstack([2 * error * up, 2 * error * down, up**2, down**2]) @ self._shares.T
        chosen = changes.min(axis=1).argsort()[:MATINGS]
        return list(
            zip(ranks[chosen].tolist(), changes[chosen].argmin(axis=1).tolist(), strict=True)
        )

    @cached_property
    def _steps(self) -> Array:
        """For each seed, the step that mutation takes."""
        parent, _ = self._pair
        seeds = range(SEEDS if self._breeder.mutpb else 0)
        mutants = [self._brood("mutate", seed, parent)[0] for seed in seeds]
        points = self.points([parent, *mutants])
        return np.asarray(points[1:] - points[0])

    @cached_property
    def _shares(self) -> Array:
        """For both children of each seed, each gene's share of the way to the partner's.

        The columns are the shares up to a higher gene, those down to a lower, and their squares.
        """
        if not self._breeder.cxpb:
            return np.empty((0, 0))
        shares = []
        for pair in self._pair, self._pair[::-1]:
            broods = [self._brood("mate", seed, *pair) for seed in range(SEEDS)]
            children = self.points([brood[place] for brood in broods for place in (0, -1)])
            start, end = self.points(pair)
            shares.append((children - start) / np.where(end == start, np.inf, end - start))
        up, down = np.where(end < start, shares, shares[::-1])
        return np.hstack([up, down, up**2, down**2])

    @cached_property
    def _pair(self) -> tuple[Genome, Genome]:
        """The parents for the rehearsal: far from any bounds, and with few genes in common."""
        examples = self._breeder.examples
        points = self.points(examples)
        offsets = np.abs(points - np.median(points, axis=0)) / np.ptp(points, axis=0).clip(1e-300)
        first = offsets.max(axis=1).argmin()
        second = (offsets.max(axis=1) + (points == points[first]).sum(axis=1)).argmin()
        return examples[first], examples[second]

    def _brood(self, slot: str, seed: int, *parents: Genome) -> list[Genome]:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        return self._breeder.brood(slot, *parents)
