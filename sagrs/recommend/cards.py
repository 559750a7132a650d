"""What the terminal and the page show of an item, and of a person's taste."""

from dataclasses import dataclass

import numpy as np

from sagrs.recommend.answers import Answer, State
from sagrs.recommend.data import Catalogue
from sagrs.recommend.preferences.attributes import label, too_few
from sagrs.recommend.session import Session

_SLIGHTEST = 0.002  # of the rating scale; a smaller effect is not shown


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    byline: str  # its author and its year, where the title does not give them
    tags: list[str]
    state: State | None
    rating: float | None  # the person's own
    seen: int  # the number of the answer that these two come from, or 0
    predicted: float | None = None
    why: str = ""


@dataclass(frozen=True)
class Taste:
    name: str
    effect: float  # in rating points
    sure: bool  # whether enough ratings stand behind it


def card_of(catalogue: Catalogue, item: str, answer: Answer | None) -> Card:
    row, title = catalogue.row(item), catalogue.label(item)
    creator, details = catalogue.creator(row), (catalogue.credit(row), catalogue.year(row))
    byline = " · ".join(part for part in details if part not in title)
    tags = [tag for tag in catalogue.tags(item) if (tag.partition(": ")[2] or "\n") not in creator]
    if answer is None:
        return Card(item, title, byline, tags, None, None, 0)
    state = None if answer.state == "removed" else answer.state
    return Card(item, title, byline, tags, state, answer.rating, answer.number)


def tastes_of(session: Session, count: int | None) -> list[Taste]:
    """The strongest effects that the person's own ratings bear out, from liked to disliked."""
    catalogue, scale, own = session.catalogue, session.scale, session.ratings
    rated, ratings = catalogue.attributes[catalogue.rows(own)], np.array(list(own.values()))
    if not own:
        return []
    # With the middle of the scale counted in, a tag that is on every rated item still shows.
    above = (ratings - np.append(ratings, scale.middle).mean()) @ rated
    trend = (ratings - ratings.mean()) @ rated
    shown = np.where(catalogue.flags, above, trend).round(9)
    unsure, profile = too_few(rated, catalogue.flags), session.profile()
    tastes = [
        Taste(label(catalogue, name), profile[name], not unsure[column])
        for column, name in enumerate(catalogue.attribute_names)
        if profile[name] * np.sign(shown[column]) >= _SLIGHTEST * scale.span
    ]
    strongest = sorted(tastes, key=lambda taste: -abs(taste.effect))[:count]
    return sorted(strongest, key=lambda taste: -taste.effect)
