"""From a person's ratings to their preferences, with the scores to judge them by."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Seed
from sagrs.errors import InputError, unknown
from sagrs.recommend.data import Dataset, Id, Ratings
from sagrs.recommend.preferences.genetic import Settings, search
from sagrs.recommend.preferences.models import ShareModel, SignedModel
from sagrs.recommend.preferences.splits import split_ratings

PRESETS = ("default", "paper")
NEWCOMER = "(you)"


@dataclass(frozen=True)
class Scores:
    """The errors of the predictions of `count` ratings."""

    count: int
    mae: float
    mse: float
    right: float  # the share of predictions on the same side of the scale's middle as the rating


@dataclass(frozen=True)
class Preferences:
    """One person's weights for the attributes, with their verdicts and scores.

    Errors are in rating points, or with the paper preset on a scale from 0 to 1.
    `scores[ratings][method]` is on held-out ratings. Those are the "user"'s, and with a cluster
    also the "cluster"'s and the "outsider"'s. The methods are the GA's "weights", the "constant",
    and for the paper preset the exact "optimum", or else each item's "general" rating.
    """

    user: str
    preset: str
    weights: dict[str, float]  # highest first
    verdicts: dict[str, str]
    train_count: int
    train_mae: float
    scores: dict[str, dict[str, Scores]]
    constant: float  # the median of the training ratings, on the data's scale
    optimum: dict[str, float] | None  # the exact weights of the paper's model
    optimum_train_mae: float | None
    cluster: tuple[str, ...]
    outsider: str | None  # the most similar user left out of the cluster
    settings: Settings


def fit_preferences(
    dataset: Dataset,
    user: Id | Mapping[str, float],
    *,
    preset: str = "default",
    first: int | None = None,
    neighbours: int | None = None,
    held_out: float = 0.1,
    toolbox: Any = None,
    seed: Seed = None,
    **settings: Any,
) -> Preferences:
    """Fit one weight to each attribute with the preference GA.

    Args:
        user: an id in the data, or a newcomer's ratings by item id, oldest first.
        preset: "default" for signed weights, or "paper" for the paper's model and settings.
        first, neighbours: fit instead the people most like the user in their first ratings.
            Giving one makes the other 3 or 10.
        held_out: the share of each fitted person's ratings, the latest, that is kept for scoring.
        toolbox: DEAP operators that replace the GA's own.
        seed: makes the fit repeatable.
        settings: any fields of `Settings`.
    """
    if isinstance(user, Mapping):
        dataset, user = _with_newcomer(dataset, user), NEWCOMER
    _check(dataset, preset, settings)
    catalogue, names = dataset.catalogue, dataset.catalogue.attribute_names
    split = split_ratings(dataset.ratings, dataset.ratings.user(user), held_out, first, neighbours)
    training, as_paper = split.training, preset == "paper"
    model = (
        ShareModel(catalogue, training)
        if as_paper
        else SignedModel(catalogue, training, split.others)
    )
    chosen = replace(model.settings, **settings)
    if (unused := settings.keys() & {"confidence", "parents"}) and not chosen.uses_cixl2:
        raise InputError(f"{min(unused)} is a setting of cixl2, not of the crossover given")
    genes = search(model, chosen, toolbox, seed)
    constant = float(np.median(training.values))
    predictions = {"weights": model.predict(genes), "constant": np.full(len(catalogue), constant)}
    optimum = None
    if isinstance(model, ShareModel):
        optimum = model.optimum()
        predictions["optimum"] = model.predict(optimum)
    elif len(split.others):
        predictions["general"] = model.predict(np.full_like(genes, 0.5))

    def train_mae(method: str) -> float:
        error = abs(predictions[method][training.items] - training.values).mean()
        return float(error / (training.scale.span if as_paper else 1))

    weights, verdicts = model.weights(genes), model.verdicts(genes)
    order = np.argsort(-weights, kind="stable")
    return Preferences(
        user=str(user),
        preset=preset,
        weights={names[at]: float(weights[at]) for at in order},
        verdicts={names[at]: verdicts[at] for at in order},
        train_count=len(training),
        train_mae=train_mae("weights"),
        scores={
            whose: {
                method: score(predicted[test.items], test, as_paper)
                for method, predicted in predictions.items()
            }
            for whose, test in split.tests.items()
            if len(test)
        },
        constant=constant,
        optimum=None if optimum is None else dict(zip(names, optimum.tolist(), strict=True)),
        optimum_train_mae=None if optimum is None else train_mae("optimum"),
        cluster=split.cluster,
        outsider=split.outsider,
        settings=chosen,
    )


def score(predictions: Array, ratings: Ratings, as_paper: bool = False) -> Scores:
    """The predictions' errors; `as_paper` rounds them to the scale's steps, and scales to 1."""
    scale = ratings.scale
    if as_paper:
        predictions = scale.rounded(predictions)
    errors = (predictions - ratings.values) / (scale.span if as_paper else 1)
    right = (predictions >= scale.middle) == (ratings.values >= scale.middle)
    return Scores(
        len(errors), float(abs(errors).mean()), float((errors**2).mean()), float(right.mean())
    )


def _with_newcomer(dataset: Dataset, theirs: Mapping[str, float]) -> Dataset:
    """The dataset with one more user, who gave these ratings."""
    if not theirs:
        raise InputError("there are no ratings to find preferences in")
    old, count = dataset.ratings, len(theirs)
    ratings = replace(
        old,
        user_ids=(*old.user_ids, NEWCOMER),
        users=np.append(old.users, np.full(count, len(old.user_ids), np.int32)),
        items=np.append(old.items, dataset.catalogue.rows(theirs).astype(np.int32)),
        values=np.append(old.values, [old.scale.rating(given) for given in theirs.values()]),
        times=np.append(old.times, np.arange(count)),
    )
    return replace(dataset, ratings=ratings)


def _check(dataset: Dataset, preset: str, settings: dict[str, Any]) -> None:
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    known = {field.name for field in fields(Settings)}
    if unknowns := settings.keys() - known:
        raise unknown("setting", min(unknowns), known)
    if not len(dataset.ratings):
        raise InputError(f"{dataset.name} has no ratings to find preferences in")
    if not dataset.catalogue.attribute_names:
        raise InputError(
            f"the items of {dataset.name} have no attributes, such as genres, to weigh"
        )
