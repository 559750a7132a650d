"""A catalogue and what was learned from its ratings, ready for anyone."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from sagrs.arrays import Seed
from sagrs.errors import InputError
from sagrs.plugins.registry import load_plugin
from sagrs.recommend.data import Dataset, load
from sagrs.recommend.own_ratings import OwnRatings, read_own_ratings
from sagrs.recommend.person import Person
from sagrs.recommend.prior import cached_prior, learn_prior
from sagrs.recommend.session import Session


class Recommender:
    """Learns once from other people's ratings, if there are any; sessions need no more training.

    Args:
        surrogate: a plugin's name or a regressor, to learn each person's taste from the items'
            attributes, in place of the built-in model.
        cache: whether to keep what was learned from large data for the next time.
    """

    def __init__(self, dataset: Dataset, surrogate: Any = None, *, cache: bool = True) -> None:
        if not isinstance(dataset, Dataset):
            raise InputError("Recommender takes a Dataset; for a path, use Recommender.from_path")
        self.dataset, self.catalogue, self.scale = dataset, dataset.catalogue, dataset.ratings.scale
        plugin = None if surrogate is None else load_plugin("surrogate", surrogate)
        prior = cached_prior(dataset) if cache else learn_prior(dataset)
        self._newcomer = Person(dataset, prior, plugin, np.empty(0, np.intp), np.empty(0))

    @classmethod
    def from_path(
        cls,
        source: str | PathLike[str],
        surrogate: Any = None,
        *,
        ratings: str | PathLike[str] | None = None,
        scale: tuple[float, float] | None = None,
        cache: bool = True,
    ) -> "Recommender":
        """From a folder, a zip, a table of items or a name: see `sagrs.recommend.load`."""
        return cls(load(source, ratings=ratings, scale=scale), surrogate, cache=cache)

    def __repr__(self) -> str:
        items, ratings = len(self.catalogue), len(self.dataset.ratings)
        return f"<Recommender for {self.dataset.name}: {items:,} items, {ratings:,} ratings>"

    def session(
        self, seed: Seed = None, ratings: Mapping[Any, float | None] | None = None
    ) -> Session:
        """A new person. `ratings` are those they have already, oldest first; None is a skip."""
        return Session(self._newcomer, seed, {} if ratings is None else dict(ratings))

    def read_ratings(self, path: str | PathLike[str]) -> OwnRatings:
        """A person's export from Letterboxd, IMDb, MovieLens or Goodreads, or their own table."""
        return read_own_ratings(path, self.dataset)

    def search(self, text: str, limit: int = 10) -> list[str]:
        """The ids that fit a title or an author as typed: an exact title, then the best known."""
        return self.catalogue.search(text, limit, fame=self.dataset.counts)
