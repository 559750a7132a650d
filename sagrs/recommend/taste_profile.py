"""The attributes that a person likes and dislikes, as they are reported to that person."""

from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.recommend.data import Catalogue
from sagrs.recommend.data.columns import RELEASE_DATE
from sagrs.recommend.session import Session

MIN_RATINGS = 5
_MIN_EFFECT = 0.002  # of the rating scale; a smaller effect is not shown


@dataclass(frozen=True)
class Taste:
    """One attribute's effect on a person's ratings."""

    name: str
    effect: float  # in rating points
    sure: bool  # whether enough ratings support it


def tastes_of(session: Session, count: int | None = None) -> list[Taste]:
    """The strongest effects whose sign the person's own ratings confirm, from liked to disliked."""
    catalogue, scale, own = session.catalogue, session.scale, session.ratings
    if not own:
        return []
    rated, ratings = catalogue.attributes[catalogue.rows(own)], np.array(list(own.values()))
    # With the middle of the scale counted in, a tag that is on every rated item still shows.
    for_tags = (ratings - np.append(ratings, scale.middle).mean()) @ rated
    for_numbers = (ratings - ratings.mean()) @ rated
    signs = np.sign(np.where(catalogue.flags, for_tags, for_numbers).round(9))
    unsure, effects = too_few(rated, catalogue.flags), session.profile()
    tastes = [
        Taste(attribute_label(catalogue, name), effects[name], not unsure[column])
        for column, name in enumerate(catalogue.attribute_names)
        if effects[name] * signs[column] >= _MIN_EFFECT * scale.span
    ]
    strongest = sorted(tastes, key=lambda taste: -abs(taste.effect))[:count]
    return sorted(strongest, key=lambda taste: -taste.effect)


def too_few(rated: Array, flags: Mask) -> Mask:
    """Which attributes too few of the rated items have, or lack. `rated` has a row for each."""
    having = rated.sum(axis=0)
    return np.where(flags, np.minimum(having, len(rated) - having), len(rated)) < MIN_RATINGS


def attribute_label(catalogue: Catalogue, attribute: str) -> str:
    """What a positive effect of this attribute is a liking for, such as "newer releases"."""
    if attribute == RELEASE_DATE:
        return "newer releases"
    is_flag = catalogue.flags[catalogue.attribute_names.index(attribute)]
    return attribute if is_flag else f"higher {attribute}"
