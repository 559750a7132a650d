"""How well ratings were predicted."""

from dataclasses import dataclass

from sagrs.arrays import Array
from sagrs.recommend.data import Ratings


@dataclass(frozen=True)
class Scores:
    """The errors of the predictions of `count` ratings."""

    count: int
    mae: float
    mse: float
    right: float  # the share of predictions on the same side of the scale's middle as the rating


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
