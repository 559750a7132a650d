"""Tables 1 to 4 of Valero, Argente and Botti's paper, on MovieLens 100K."""

import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from sagrs.experiments.journal import Keys, Runner
from sagrs.recommend.data import Dataset
from sagrs.recommend.preferences import fit_preferences

TITLES = {
    1: "Population, confidence and parents",
    2: "Mutation",
    3: "A cluster's own held-out ratings",
    4: "People like the cluster",
}
CLUSTER = (
    "A cluster's name gives a user, their first ratings and their neighbours: 276-3M-10k is the "
    "10 people nearest to user 276, judged by that user's first 3 films."
)
EXPLANATIONS = {
    1: ["500-0.7-10 is a population of 500, a confidence of 0.7, and the best 10% as parents."],
    2: ["15% - 2 is a 15% chance of mutation, which changes 2 genes."],
    3: [CLUSTER],
    4: [CLUSTER, "The other user is a similar person outside the cluster."],
}
USERS = ("276", "710")
SHOWN = 5  # the paper lists its best five settings
METHODS = ("weights", "optimum", "constant")
RIGHT_COLUMNS = ["right %", "exact optimum", "constant"]


@dataclass(frozen=True)
class Fit:
    """One row of a table, under the paper's name for it."""

    name: str
    user: str
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, name: str, user: str = USERS[0], **settings: Any) -> "Fit":
        return cls(name, user, tuple(settings.items()))


def fits(table: int) -> list[Fit]:
    """The rows of a table."""
    if table == 1:
        grid = itertools.product(range(100, 501, 100), (0.6, 0.7, 0.8, 0.9), (10, 20, 30))
        return [
            Fit.of(f"{n}-{a}-{p}", population_size=n, confidence=a, parents=p / 100, mutation=0)
            for n, a, p in grid
        ]
    if table == 2:
        return [
            Fit.of(f"{chance}% - {genes}", mutation=chance / 100, mutated_genes=genes)
            for chance, genes in itertools.product((5, 10, 15), (1, 2, 3))
        ]
    return [
        Fit.of(f"{user}-{first}M-{k}k", user, first=first, neighbours=k)
        for user, first, k in itertools.product(USERS, (3, 5), (10, 15, 20))
    ]


Outcomes = dict[Fit, list[dict[str, Any]]]  # one for each seed


def run_fits(wanted: Iterable[Fit], dataset: Dataset, seeds: int, runner: Runner) -> Outcomes:
    """Run the preference GA for each fit and seed."""
    outcomes: Outcomes = {fit: [] for fit in wanted}
    jobs = list(itertools.product(outcomes, range(1, seeds + 1)))
    keys, ratings = Keys(["sagrs.recommend", "sagrs.evolution"]), dataset.ratings
    arrays = ratings.users, ratings.items, ratings.values, dataset.catalogue.attributes
    data = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    found = runner.map(partial(_run, dataset), jobs, lambda job: keys.of_terms([data, job]))
    for (fit, _), outcome in zip(jobs, found, strict=True):
        outcomes[fit].append(outcome)
    return outcomes


def _run(dataset: Dataset, job: tuple[Fit, int]) -> dict[str, Any]:
    fit, seed = job
    found = fit_preferences(dataset, fit.user, preset="paper", seed=seed, **dict(fit.settings))
    return asdict(found)


def table(number: int, outcomes: Outcomes) -> tuple[list[str], list[list[Any]]]:
    """A table's columns and rows. Each figure is the median over the seeds."""
    own = {fit: outcomes[fit] for fit in fits(number)}
    if number in (1, 2):
        return _settings_table(own, "500-0.7-10" if number == 1 else "15% - 2")
    if number == 3:
        rows = [[fit.name, *_right(seeds, "cluster")] for fit, seeds in own.items()]
        return ["cluster", *RIGHT_COLUMNS], rows
    rows = [
        [fit.name, user, *_right(seeds, whose)]
        for fit, seeds in own.items()
        for whose, user in (("user", fit.user), ("outsider", seeds[0]["outsider"]))
    ]
    return ["cluster", "user", *RIGHT_COLUMNS], rows


def _settings_table(outcomes: Outcomes, chosen: str) -> tuple[list[str], list[list[Any]]]:
    """The best settings by held-out MAE, then the paper's choice, the worst and two references."""

    def row(name: str, seeds: list[dict[str, Any]], method: str = "weights") -> list[Any]:
        trained = {"weights": "train_mae", "optimum": "optimum_train_mae"}.get(method)
        return [
            name,
            trained and round(float(np.median([seed[trained] for seed in seeds])), 4),
            *(round(_median(seeds, "user", method, error), 4) for error in ("mae", "mse")),
            round(100 * _median(seeds, "user", method, "right"), 2),
        ]

    ranked = sorted((row(f.name, seeds) for f, seeds in outcomes.items()), key=lambda r: r[2:4])
    rows = [
        [place, f"{name} (the paper's choice)" if name == chosen else name, *figures]
        for place, (name, *figures) in enumerate(ranked, 1)
        if place <= SHOWN or name == chosen or place == len(ranked)
    ]
    seeds = next(iter(outcomes.values()))
    rows.append([None, *row("the exact optimum", seeds, "optimum")])
    rows.append([None, *row(f"always {seeds[0]['constant']:g} stars", seeds, "constant")])
    return ["place", "parameters", "training MAE", "MAE", "MSE", "right %"], rows


def _right(seeds: list[dict[str, Any]], whose: str) -> list[float]:
    return [round(100 * _median(seeds, whose, method, "right"), 1) for method in METHODS]


def _median(seeds: list[dict[str, Any]], whose: str, method: str, figure: str) -> float:
    return float(np.median([seed["scores"][whose][method][figure] for seed in seeds]))
