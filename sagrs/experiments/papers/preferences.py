"""Tables 1 to 4 of Valero, Argente and Botti's paper, on MovieLens 100K."""

import itertools
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.experiments.journal import Keys, Runner
from sagrs.files import digest
from sagrs.recommend.data import Dataset
from sagrs.recommend.preferences import fit_preferences
from sagrs.report.page import Table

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


Fits = dict[str, dict[str, Any]]  # arguments of `fit_preferences`, under the paper's name for them
Outcomes = dict[str, list[dict[str, Any]]]  # by that name, one for each seed


def fits(table: int) -> Fits:
    """The rows of a table."""
    if table == 1:
        grid = itertools.product(range(100, 501, 100), (0.6, 0.7, 0.8, 0.9), (10, 20, 30))
        return {
            f"{n}-{a}-{p}": {
                "population_size": n,
                "confidence": a,
                "parents": p / 100,
                "mutation": 0,
            }
            for n, a, p in grid
        }
    if table == 2:
        return {
            f"{chance}% - {genes}": {"mutation": chance / 100, "mutated_genes": genes}
            for chance, genes in itertools.product((5, 10, 15), (1, 2, 3))
        }
    return {
        f"{user}-{first}M-{k}k": {"user": user, "first": first, "neighbours": k}
        for user, first, k in itertools.product(USERS, (3, 5), (10, 15, 20))
    }


def run_fits(wanted: Fits, dataset: Dataset, seeds: int, runner: Runner) -> Outcomes:
    """Run the preference GA for each fit and seed."""
    if len(ratings := dataset.ratings) != 100_000:
        raise InputError(f"the tables are about MovieLens 100K, which {dataset.name} is not")
    jobs = [fit | {"seed": seed} for fit in wanted.values() for seed in range(1, seeds + 1)]
    keys = Keys(["sagrs.recommend", "sagrs.evolution"])
    arrays = ratings.users, ratings.items, ratings.values, dataset.catalogue.attributes
    data = digest(b"".join(array.tobytes() for array in arrays))
    found = iter(runner.map(partial(_run, dataset), jobs, lambda job: keys.of_terms([data, job])))
    return {name: list(itertools.islice(found, seeds)) for name in wanted}


def _run(dataset: Dataset, job: dict[str, Any]) -> dict[str, Any]:
    job = {"user": USERS[0], "preset": "paper"} | job
    return asdict(fit_preferences(dataset, job.pop("user"), **job))


def table(number: int, outcomes: Outcomes) -> Table:
    """The table with this number. Each figure is the median over the seeds."""
    own = {name: outcomes[name] for name in fits(number)}
    if number in (1, 2):
        return _settings_table(own, "500-0.7-10" if number == 1 else "15% - 2")
    if number == 3:
        rows = [[name, *_right(seeds, "cluster")] for name, seeds in own.items()]
        return Table(["cluster", *RIGHT_COLUMNS], rows)
    rows = [
        [name, user, *_right(seeds, whose)]
        for name, seeds in own.items()
        for whose, user in (("user", name.partition("-")[0]), ("outsider", seeds[0]["outsider"]))
    ]
    return Table(["cluster", "user", *RIGHT_COLUMNS], rows)


def _settings_table(outcomes: Outcomes, chosen: str) -> Table:
    """The best settings by held-out MAE, then the paper's choice, the worst and two references."""

    def row(name: str, seeds: list[dict[str, Any]], method: str = "weights") -> list[Any]:
        trained = {"weights": "train_mae", "optimum": "optimum_train_mae"}.get(method)
        return [
            name,
            trained and round(float(np.median([seed[trained] for seed in seeds])), 4),
            *(round(_median(seeds, "user", method, error), 4) for error in ("mae", "mse")),
            round(100 * _median(seeds, "user", method, "right"), 2),
        ]

    ranked = sorted(itertools.starmap(row, outcomes.items()), key=lambda r: r[2:4])
    rows = [
        [place, f"{name} (the paper's choice)" if name == chosen else name, *figures]
        for place, (name, *figures) in enumerate(ranked, 1)
        if place <= SHOWN or name == chosen or place == len(ranked)
    ]
    seeds = next(iter(outcomes.values()))
    rows.append([None, *row("the exact optimum", seeds, "optimum")])
    rows.append([None, *row(f"always {seeds[0]['constant']:g} stars", seeds, "constant")])
    return Table(["place", "parameters", "training MAE", "MAE", "MSE", "right %"], rows)


def _right(seeds: list[dict[str, Any]], whose: str) -> list[float]:
    return [round(100 * _median(seeds, whose, method, "right"), 1) for method in METHODS]


def _median(seeds: list[dict[str, Any]], whose: str, method: str, figure: str) -> float:
    return float(np.median([seed["scores"][whose][method][figure] for seed in seeds]))
