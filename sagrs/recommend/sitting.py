"""A person at the recommender: what the terminal and the page both show and do."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sagrs.recommend.preferences.attributes import label, too_few
from sagrs.recommend.recommender import Recommender
from sagrs.recommend.saved import SavedAnswers

_SLIGHTEST = 0.002  # of the rating scale; a smaller effect is not shown


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    tags: list[str]
    rating: float | None  # the person's own
    predicted: float
    why: str


@dataclass(frozen=True)
class Taste:
    name: str
    effect: float  # in rating points
    sure: bool  # whether enough ratings stand behind it


class Sitting:
    """The saved answers are the only state, so two sittings may share them."""

    def __init__(self, recommender: Recommender, saved: SavedAnswers, seed: int | None = None):
        self.name, self.scale = recommender.dataset.name, recommender.scale
        self._recommender, self._catalogue, self._saved = recommender, recommender.catalogue, saved
        self._seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the saved answers."""
        self.session = self._recommender.session(self._seed, self._saved.answers())
        self.ratings, self.skipped = self.session.ratings, self.session.skipped
        self._informed = bool(self.ratings or len(self._recommender.dataset.ratings))

    def question(self) -> Card | None:
        """The item to ask about, until it is answered. None when there are no more."""
        offered = self.session.offered or self.session.suggest(1)
        return self.card(offered[0]) if offered else None

    def answer(self, item: str, rating: float | None) -> None:
        """Rate an item, or with None say that it has not been seen."""
        self._saved.add({item: rating})
        self.refresh()

    def bring(self, ratings: Mapping[str, float]) -> None:
        """Add existing ratings. One brought before is left out, as it may have been changed."""
        before = {(answer.item, answer.rating) for answer in self._saved.log()}
        self._saved.add(dict(pair for pair in ratings.items() if pair not in before))
        self.refresh()

    def undo(self) -> Card | None:
        """Take back the latest answer, and return its item."""
        item = self._saved.undo()
        self.refresh()
        return None if item is None else self.card(item)

    def watch_next(self, count: int) -> list[Card]:
        """Empty while nobody has rated anything, since any order would be chance."""
        return [self.card(item) for item in self.session.recommend(count) if self._informed]

    def search(self, text: str, count: int) -> list[Card]:
        return [self.card(item) for item in self._recommender.search(text, count)]

    def history(self, count: int) -> list[Card]:
        """The latest ratings, newest first."""
        return [self.card(item) for item in list(self.ratings)[::-1][:count]]

    def taste(self, count: int | None = None) -> list[Taste]:
        """The attributes with the strongest effects, from the most liked to the least."""
        catalogue = self._catalogue
        rated = catalogue.attributes[catalogue.rows(self.ratings)]
        unsure = dict(zip(catalogue.attribute_names, too_few(rated, catalogue.flags), strict=True))
        profile = self.session.profile()
        strongest = sorted(profile, key=lambda name: -abs(profile[name]))[:count]
        return [
            Taste(label(catalogue, name), effect, not unsure[name])
            for name, effect in profile.items()
            if name in strongest and abs(effect) >= _SLIGHTEST * self.scale.span
        ]

    def card(self, item: str) -> Card:
        return Card(
            id=item,
            title=self._catalogue.title(item),
            tags=self._catalogue.tags(item),
            rating=self.ratings.get(item),
            predicted=float(self.session.predict([item])[0]),
            why=self.session.explain(item) if self._informed else "",
        )
