"""The recommender: it learns from a dataset, and starts a session for each person."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from sagrs.arrays import Seed
from sagrs.errors import InputError, require_count
from sagrs.plugins.registry import load_plugin
from sagrs.recommend.data import Dataset, load
from sagrs.recommend.importing import OwnRatings, read_own_ratings
from sagrs.recommend.posterior import Posterior
from sagrs.recommend.prior import cached_prior, learn_prior
from sagrs.recommend.session import Session


class Recommender:
    """A catalogue, and a prior learned once from its ratings. Sessions need no more training.

    Args:
        dataset: the items, with or without other people's ratings.
        surrogate: a plugin's name or a regressor, to learn each person's taste from the items'
            attributes, in place of the built-in model.
        cache: whether to keep what was learned from large data for the next time.
    """

    def __init__(self, dataset: Dataset, surrogate: Any = None, *, cache: bool = True) -> None:
        if not isinstance(dataset, Dataset):
            raise InputError("Recommender takes a Dataset; for a path, use Recommender.from_path")
        self.dataset, self.catalogue, self.scale = dataset, dataset.catalogue, dataset.scale
        plugin = None if surrogate is None else load_plugin("surrogate", surrogate)
        prior = cached_prior(dataset) if cache else learn_prior(dataset)
        self._posterior = Posterior(dataset, prior, plugin)  # of no answers yet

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
        """A recommender for a folder, a zip, a table or a name, as `load` reads them."""
        return cls(load(source, ratings=ratings, scale=scale), surrogate, cache=cache)

    def __repr__(self) -> str:
        items, ratings = len(self.catalogue), len(self.dataset.ratings)
        return f"<Recommender for {self.dataset.name}: {items:,} items, {ratings:,} ratings>"

    def session(
        self, seed: Seed = None, ratings: Mapping[Any, float | None] | None = None
    ) -> Session:
        """A session for one person.

        Args:
            seed: breaks ties between items.
            ratings: those that they have already, by item id and oldest first. None is a skip.
        """
        return Session(self._posterior, seed, {} if ratings is None else dict(ratings))

    def read_ratings(self, path: str | PathLike[str]) -> OwnRatings:
        """The ratings in an export of Letterboxd, IMDb, MovieLens or Goodreads, or any table."""
        return read_own_ratings(path, self.dataset)

    def search(self, text: str, limit: int = 10) -> list[str]:
        """Up to `limit` ids for a title or author as typed: exact ones, then the most rated."""
        require_count(limit=limit)
        return self.catalogue.search(text, limit, popularity=self.dataset.counts)
