"""Finds the catalogue's item for each row of a person's export: by id, or by title and year."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from sagrs.recommend.data import Catalogue
from sagrs.recommend.data.titles import FILLERS, Title, gist, sections, spelling, words
from sagrs.recommend.data.wording import FILMS

# A candidate's doubt is the sum of these, and the limits below grade it.
_OTHER_TITLE, _OTHER_FORM, _VARIANT, _UNLIKE = 1, 2, 3, 4
_YEARS_APART = {0: 0, 1: 2, 2: _UNLIKE}  # sites date a film by its festival or by its release
_UNDATED = 2  # the row has a year, and the item has none
_ONE_WORD = 2
SURE, CLOSE, DOUBTFUL = 1, 3, 5


@dataclass(frozen=True)
class Entry:
    """What a row says about its item."""

    titles: Sequence[str] = ()
    year: int | None = None
    author: str = ""
    id: str = ""  # perhaps the catalogue's own
    links: dict[str, str] = field(default_factory=dict)
    official: bool = False  # whether a site wrote the title, and so left no article out
    is_film: bool = True  # not so an episode or a game, which may have a film's title and year


class Match(NamedTuple):
    """The likeliest items. It is safe to take one that stands alone and is at least CLOSE."""

    doubt: int
    rows: tuple[int, ...]

    @property
    def taken(self) -> bool:
        return self.doubt <= CLOSE and len(self.rows) == 1


NO_MATCH = Match(DOUBTFUL + 1, ())


def match(entries: Sequence[Entry], catalogue: Catalogue) -> list[Match]:
    linked = {scheme: _rows_by(ids) for scheme, ids in catalogue.links.items()}
    own = _rows_by(catalogue.ids)
    matches = [_by_link(entry, linked) or _by_title(entry, catalogue) for entry in entries]

    # The file's ids are this catalogue's only if most of them go with their titles.
    votes = Counter(
        own[entry.id] in found.rows
        for entry, found in zip(entries, matches, strict=True)
        if entry.id in own and entry.titles
    )
    for place, (entry, found) in enumerate(zip(entries, matches, strict=True)):
        if (row := own.get(entry.id)) is not None:
            trusted = votes[True] > 2 * votes[False] or not votes
            if row in found.rows or (trusted and found.doubt > SURE):
                matches[place] = Match(0, (row,))
    return _one_each(matches)


def _rows_by(ids: Sequence[str]) -> dict[str, int]:
    """An id that two items have names neither."""
    copies = Counter(ids)
    return {item: row for row, item in enumerate(ids) if item and copies[item] == 1}


def _by_link(entry: Entry, linked: dict[str, dict[str, int]]) -> Match | None:
    for scheme, key in entry.links.items():
        if key in linked.get(scheme, ()):
            return Match(0, (linked[scheme][key],))
    return None


def _by_title(entry: Entry, catalogue: Catalogue) -> Match:
    rows: dict[int, set[int]] = defaultdict(set)
    for title in map(Title.parse, entry.titles):
        if entry.year is not None:
            title = title._replace(year=entry.year)
        for row, doubt in _candidates(title.main, catalogue):
            rows[_weighed(doubt, entry, title, catalogue, row)].add(row)
    if (least := min(rows, default=NO_MATCH.doubt)) > DOUBTFUL:
        return NO_MATCH
    # The brackets that were set aside may be all that tells two items apart.
    whole = [row for row in rows[least] if catalogue.titles[row] in entry.titles]
    return Match(least, tuple(sorted(whole or rows[least])))


def _candidates(name: str, catalogue: Catalogue) -> Iterator[tuple[int, int]]:
    """Rows, each with the doubt that its title leaves."""
    index, key, spelt = catalogue.index, gist(name), spelling(name)
    for row in index.titled(key):
        main, *others = map(spelling, index.names[row])
        yield row, 0 if spelt == main else _OTHER_TITLE if spelt in others else _OTHER_FORM
    parts = sections(name)
    for row in set.intersection(*(set(index.subtitled(part)) for part in parts or [key])):
        # "X2" is "X2: X-Men United", but "Legacy" need not be "Tron: Legacy".
        telling = len(set(words(name)) - FILLERS) > 1 or sections(index.names[row][0])[0] == key
        yield row, _VARIANT if telling else _UNLIKE
    for row in index.subtitled(parts[-1]) if parts and len(parts[-1]) > 5 else []:
        # "Ice Age: The Meltdown" is "Ice Age 2: The Meltdown".
        theirs = sections(index.names[row][0])
        shorter, longer = sorted([parts[0], theirs[0]], key=len)
        if theirs[-1] == parts[-1] and longer.startswith(shorter):
            yield row, _VARIANT
    # "Inception: The Cobol Job" is of the same year as "Inception".
    yield from ((row, _UNLIKE) for part in parts for row in index.titled(part))
    for row in index.misspelt(name):
        yield row, _VARIANT if _is_respelt(key, gist(index.names[row][0])) else _UNLIKE


def _is_respelt(key: str, other: str) -> bool:
    """As "Three Colours: Red" is "Three Colors: Red", and no sequel or plural is its original."""
    alike = re.findall(r"\d+|.$", key) == re.findall(r"\d+|.$", other)
    return alike and len(key) >= 10 and OSA.distance(key, other) == 1


def _weighed(doubt: int, entry: Entry, title: Title, catalogue: Catalogue, row: int) -> int:
    """The doubt that is left when the year, the author and the ids have had their say."""
    year, theirs = title.year, catalogue.years[row]
    if np.isnan(theirs):
        theirs = Title.parse(catalogue.titles[row]).year
    apart = None if year is None or theirs is None else abs(year - int(theirs))
    if entry.author and (author := catalogue.creator(row)):
        if not _same_person(entry.author, author):
            return doubt + (_UNLIKE if apart == 0 else DOUBTFUL + 1)
        if doubt <= _OTHER_FORM:
            return doubt  # editions differ in their years
        if apart == 0 and sections(title.main)[:1] == [gist(catalogue.index.names[row][0])]:
            return _VARIANT
    # Too many works share a title of one word: "Gift" and "The Gift" are two films of 2015.
    undated = year is not None and theirs is None and catalogue.is_dated
    inexact = (entry.official and doubt == _OTHER_FORM) or (apart and doubt == _OTHER_TITLE)
    if len(words(title.main)) == 1 and (undated or inexact):
        doubt += _ONE_WORD
    if apart is not None:
        doubt += _YEARS_APART.get(apart, DOUBTFUL + 1)
    elif year is not None or doubt == _VARIANT:
        doubt += _UNDATED
    imdb = entry.links.get("imdb") and "imdb" in catalogue.links and catalogue.links["imdb"][row]
    if imdb or (not entry.is_film and catalogue.wording is FILMS):  # its id was not this item's
        doubt = max(doubt, _UNLIKE)
    return doubt


def _same_person(author: str, authors: str) -> bool:
    """Whether the first author's surname is among these, in any transliteration."""
    names = [word for word in words(author.split(",")[0]) if word not in ("jr", "sr", "ii", "iii")]
    return any(fuzz.ratio(name, word) >= 80 for name in names[-1:] for word in words(authors))


def _one_each(matches: list[Match]) -> list[Match]:
    """A row does not take an item that another row fits better."""
    best: dict[int, int] = {}
    for found in matches:
        if found.taken:
            best[found.rows[0]] = min(found.doubt, best.get(found.rows[0], CLOSE))
    return [
        NO_MATCH
        if found.doubt > SURE and all(best.get(row, DOUBTFUL) < found.doubt for row in found.rows)
        else found
        for found in matches
    ]
