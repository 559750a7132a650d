"""A catalogue: its items' ids, titles and attributes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError, unknown
from sagrs.recommend.data.columns import BOOKS, RELEASE_DATE, ItemKind, Links
from sagrs.recommend.data.title_index import TitleIndex
from sagrs.recommend.data.titles import Title, person_key, split_names

Id = str | int
Years = tuple[int | None, int | None]  # the first and the last; None is no limit
ANY_YEAR: Years = (None, None)

_MAX_LABEL_TAGS = 5


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Items, in parallel sequences. Users name an item by its id, and the models by its row."""

    ids: tuple[str, ...]
    titles: tuple[str, ...]
    attribute_names: tuple[str, ...]
    attributes: Array  # (items, attributes) in [0, 1]: flags, and numbers scaled to their range
    released: NDArray[np.datetime64]  # days; NaT where not known
    creators: tuple[str, ...]  # authors, artists or directors; "" where not known
    original_titles: tuple[str, ...]  # likewise
    links: Links
    kind: ItemKind

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Catalogue of {len(self):,} items with {len(self.attribute_names)} attributes>"

    def row(self, item: Id) -> int:
        try:
            return self.row_of_id[str(item)]
        except KeyError:
            raise InputError(f"the catalogue has no item with the id {str(item)!r}") from None

    def rows(self, items: Iterable[Id]) -> Indices:
        if isinstance(items, str | int | np.integer):
            items = [items]
        return np.array([self.row(item) for item in items], dtype=np.intp)

    def ids_at(self, rows: Iterable[int]) -> list[str]:
        return [self.ids[row] for row in rows]

    def title(self, item: Id) -> str:
        return self.titles[self.row(item)]

    def label(self, item: Id) -> str:
        """The title and, if another item has the same, what tells the two apart."""
        return self._labels[self.row(item)]

    def credit(self, row: int) -> str:
        """The creators, cut to "X and others" if there are more than two."""
        names = self.creator_names[row]
        return f"{names[0]} and others" if len(names) > 2 else self.creators[row]

    def year(self, row: int) -> str:
        """The year as it is shown; empty where not known."""
        year = self.years[row]
        return "" if np.isnan(year) else f"{abs(year):.0f}{' BC' if year < 0 else ''}"

    def tags(self, item: Id) -> list[str]:
        """The yes-or-no attributes that an item has, such as a film's genres."""
        held = self.is_tag & (self.attributes[self.row(item)] == 1)
        return [self.attribute_names[column] for column in np.flatnonzero(held)]

    def names_creator(self, tag: str, row: int) -> bool:
        """Whether a tag, such as 'author: Kipling', only repeats the item's creator."""
        return person_key(tag.partition(": ")[2]) in map(person_key, self.creator_names[row])

    def search(
        self,
        text: str,
        limit: int = 10,
        popularity: Indices | None = None,
        among: Iterable[Id] | None = None,
    ) -> list[str]:
        """The ids that match a title or a creator as typed, an exact title first.

        Args:
            limit: the most ids to return.
            popularity: a number for each item, which orders equally good matches.
            among: the only ids to consider.
        """
        popularity = np.zeros(len(self), np.intp) if popularity is None else popularity
        allowed = np.full(len(self), among is None)
        allowed[self.rows([] if among is None else among)] = True
        return self.ids_at(self.index.search(text, popularity, allowed, limit))

    def select(self, tags: Iterable[str] = (), years: Years = ANY_YEAR) -> list[str]:
        """The ids of the items that have all these tags, from the first year to the last."""
        keep = np.ones(len(self), bool)
        for tag in [tags] if isinstance(tags, str) else tags:
            keep &= self.attributes[:, self._column_of(tag)] == 1
        first, last = years
        if first is not None:
            keep &= self.years >= first
        if last is not None:
            keep &= self.years <= last
        return self.ids_at(np.flatnonzero(keep).tolist())

    @property
    def tag_names(self) -> list[str]:
        return [self.attribute_names[column] for column in np.flatnonzero(self.is_tag)]

    @cached_property
    def row_of_id(self) -> dict[str, int]:
        return unique_rows(self.ids)

    @cached_property
    def years(self) -> Array:
        """Each item's year; NaN where not known."""
        years = self.released.astype("datetime64[Y]").astype(float) + 1970
        return np.where(np.isnat(self.released), np.nan, years)

    @cached_property
    def flags(self) -> Mask:
        """Which attributes are yes-or-no."""
        return np.asarray(((self.attributes == 0) | (self.attributes == 1)).all(axis=0))

    @cached_property
    def is_tag(self) -> Mask:
        """Which attributes are tags. A date is none, even where the items have only two."""
        return np.asarray(self.flags & (np.array(self.attribute_names, str) != RELEASE_DATE))

    @cached_property
    def is_dated(self) -> bool:
        """Whether most of the items have a date."""
        return bool(np.isnat(self.released).mean() < 0.5)

    @cached_property
    def tag_shares(self) -> Array:
        """For each yes-or-no attribute, the share of the items that have it."""
        return np.asarray(self.attributes.mean(axis=0))

    @cached_property
    def title_counts(self) -> Counter[str]:
        """How many items have each title."""
        return Counter(self.titles)

    @cached_property
    def parsed_titles(self) -> list[Title]:
        return [Title.parse(title) for title in self.titles]

    @cached_property
    def index(self) -> TitleIndex:
        names, extras = [], []
        for row, (main, bracketed, year) in enumerate(self.parsed_titles):
            others = [] if self.kind is BOOKS else bracketed  # a book's name its series
            if self.original_titles[row]:
                others = [*others, Title.parse(self.original_titles[row]).main]
            names.append([main, *others])
            details = self.creators[row], self.year(row), str(year or "")
            extras.append(" ".join([*bracketed, *details]))
        return TitleIndex(names, extras)

    @cached_property
    def creator_names(self) -> list[list[str]]:
        """Each item's creators, one by one."""
        return split_names(self.creators)

    @cached_property
    def _labels(self) -> list[str]:
        labels = list(self.titles)
        for details in (
            lambda rows: map(self.credit, rows),
            lambda rows: map(self.year, rows),
            self._differences,
            lambda rows: (f"id {self.ids[row]}" for row in rows),
        ):
            namesakes = defaultdict(list)
            for row, label in enumerate(labels):
                namesakes[label.casefold()].append(row)
            for rows in (rows for rows in namesakes.values() if len(rows) > 1):
                for row, detail in zip(rows, details(rows), strict=True):
                    if detail and f"({detail})" not in labels[row]:
                        labels[row] += f" ({detail})"
        return labels

    def _differences(self, rows: list[int]) -> list[str]:
        """Each item's original title, tags, date or IMDb id: the first in which they differ."""
        tags = [self.tags(self.ids[row]) for row in rows]
        holders = Counter(tag for own in tags for tag in own)
        rarest = [sorted(own, key=holders.__getitem__)[:_MAX_LABEL_TAGS] for own in tags]
        imdb = [self.links["imdb"][row] for row in rows] if "imdb" in self.links else []
        facts = (
            [self.original_titles[row] for row in rows],
            [", ".join(sorted(own)) for own in rarest],
            [str(day).replace("NaT", "") for day in self.released[rows]],
            [number and f"IMDb tt{number:0>7}" for number in imdb],
        )
        return next((texts for texts in facts if len(set(texts)) > 1), [""] * len(rows))

    def _column_of(self, tag: str) -> int:
        """The tag's attribute. One such as 'author: Kipling' may be given without its prefix."""
        for prefixed in (True, False):
            for name in self.tag_names:
                if tag.casefold() == (name if prefixed else name.partition(": ")[2]).casefold():
                    return self.attribute_names.index(name)
        raise unknown("tag", tag, self.tag_names)


def unique_rows(keys: Sequence[str]) -> dict[str, int]:
    """The row of each id or title, without those that are empty or that two items share."""
    copies = Counter(keys)
    return {key: row for row, key in enumerate(keys) if key and copies[key] == 1}


def year_range(text: str | None) -> Years:
    """The first and last year of '1994', '1990-1999', '1990-' or '-1999'. No text is no limit.

    Two digits stand for the latest such year that has begun, so '90-05' is 1990 to 2005.
    """
    if not text:
        return ANY_YEAR
    if not re.fullmatch(r"\d{1,4}(-\d{0,4})?|-\d{1,4}", text):
        raise InputError(f"years are given as 1994, 1990-1999, 1990- or -1999, not {text!r}")
    now = date.today().year

    def year(digits: str) -> int:
        return now - (now - int(digits)) % 100 if len(digits) == 2 else int(digits)

    ends = [year(digits) if digits else None for digits in text.split("-")]
    if (first := ends[0]) and (last := ends[-1]) and first > last:
        raise InputError(f"the years {first} to {last} run backwards")
    return ends[0], ends[-1]
