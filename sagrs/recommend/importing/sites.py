"""The files that Letterboxd, IMDb, Goodreads and MovieLens export a person's ratings in."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data import Scale
from sagrs.recommend.data.columns import BOOKS, FILMS, ItemKind
from sagrs.recommend.data.sources import read_file, unpacked
from sagrs.tables import Table

MAX_EXPORT_BYTES = 100 * 10**6


@dataclass(frozen=True)
class Site:
    """The layout of a site's export."""

    name: str
    own_columns: tuple[str, ...]  # any of these identifies the site
    ratings: tuple[str, ...]  # the names that its column of ratings has had
    scale: Scale
    dates: tuple[str, ...] = ()  # a row's first that is filled counts
    kind: ItemKind = FILMS
    book_id: str | None = None  # the column of the site's own ids

    def converted(self, ratings: Array, to: Scale) -> Array:
        """The site's ratings on another scale: 8 of 10 is 4 of 5, and 7 of 10 is 3.5."""
        if to.is_thumbs:
            return np.where(ratings > self.scale.neutral, to.high, to.low)
        if 0 <= to.low <= 1 < to.high:
            return np.maximum(ratings * to.high / self.scale.high, to.low)
        return np.interp(ratings, (self.scale.low, self.scale.high), (to.low, to.high))


SITES = (
    Site(
        "Letterboxd", ("letterboxd uri",), ("rating",), Scale(0.5, 5, 0.5), ("watched date", "date")
    ),
    Site(
        "IMDb",
        ("const", "you rated"),
        ("your rating", "you rated"),
        Scale(1, 10, 1),
        ("date rated", "created"),
    ),
    Site(
        "Goodreads",
        ("exclusive shelf", "author l-f"),
        ("my rating",),
        Scale(1, 5, 1),
        ("date read", "date added"),
        kind=BOOKS,
        book_id="book id",
    ),
)
MOVIELENS = Site("MovieLens", (), ("rating",), Scale(0.5, 5, 0.5))
_MOVIELENS_COLUMNS = ("movie id", "imdb id", "tmdb id", "average rating")


def site_of(table: Table) -> Site | None:
    """The site that wrote the table, if its columns show one."""
    if all(map(table.find, _MOVIELENS_COLUMNS)):
        return MOVIELENS
    return next((site for site in SITES if table.find(*site.own_columns)), None)


def read_export(source: Path | bytes, name: str) -> Table:
    """A table, or the ratings.csv in a zip such as Letterboxd's."""
    if name.casefold().endswith(".zip"):
        with unpacked(source, name) as folder:
            if not (folder / "ratings.csv").is_file():
                raise InputError(f"{name} has no ratings.csv")
            return read_file(folder / "ratings.csv")
    with suppress(OSError):  # the reader names the cause
        if isinstance(source, Path) and source.stat().st_size <= MAX_EXPORT_BYTES:
            source = source.read_bytes()
    if isinstance(source, bytes) and source.startswith(b"Const,"):
        source = source.decode(errors="replace").encode()  # IMDb's older exports are not UTF-8
    return read_file(source, name)
