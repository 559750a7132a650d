"""The items that a row's title may mean, and how much doubt each of them leaves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from sagrs.recommend.data import Catalogue
from sagrs.recommend.data.titles import FILLERS, Title, gist, sections, spelling, words
from sagrs.recommend.data.wording import FILMS, OTHER, Wording

# A candidate's doubt is the sum of these, and the limits below grade it.
_OTHER_TITLE, _OTHER_FORM, _VARIANT, _UNLIKE = 1, 2, 3, 4
_YEARS_APART = {0: 0, 1: 2, 2: _UNLIKE}  # sites date a film by its festival or by its release
_UNDATED = 2  # the row has a year, and the item has none
_ONE_WORD = 2
SURE, CLOSE, DOUBTFUL = 1, 3, 5

_SUFFIXES = ("jr", "sr", "ii", "iii")
_RUN_OF_YEARS = re.compile(r"\(\d{4}[-–]\d*\)$")  # as a series has
_PLACE_IN_SERIES = re.compile(r"#\d+")


@dataclass(frozen=True)
class Entry:
    """What a row says about its item."""

    titles: Sequence[str] = ()
    year: int | None = None
    author: str = ""
    id: str = ""  # perhaps the catalogue's own
    links: dict[str, str] = field(default_factory=dict)
    site_lists: Wording | None = None  # what kind of item, if a site wrote the row
    is_film: bool = True  # not so an episode or a game, which may have a film's title and year


def doubts(entry: Entry, catalogue: Catalogue) -> Iterator[tuple[int, int]]:
    """Rows of the catalogue, each with its doubt. A row may come more than once."""
    for title in map(Title.parse, entry.titles):
        if entry.year is not None:
            title = title._replace(year=entry.year)
        for row, doubt in _candidates(title.main, catalogue):
            doubt = _weighed(doubt, entry, title, catalogue, row)
            differs = _is_another_work(entry, title, catalogue, row)
            yield row, max(doubt, _UNLIKE) if differs and doubt <= CLOSE else doubt


def _candidates(name: str, catalogue: Catalogue) -> Iterator[tuple[int, int]]:
    """Rows, each with the doubt that its title leaves."""
    index, key, spelt = catalogue.index, gist(name), spelling(name)
    for row in index.titled(key):
        main, *others = map(spelling, index.names[row])
        yield row, 0 if spelt == main else _OTHER_TITLE if spelt in others else _OTHER_FORM
    parts = sections(name)
    for row in set.intersection(*(set(index.subtitled(part)) for part in parts or [key])):
        # "X2" is "X2: X-Men United", but "Legacy" need not be "Tron: Legacy".
        telling = len(_main_words(name)) > 1 or sections(index.names[row][0])[0] == key
        yield row, _VARIANT if telling else _UNLIKE
    for row in index.subtitled(parts[-1]) if parts and len(parts[-1]) > 5 else []:
        # "Ice Age: The Meltdown" is "Ice Age 2: The Meltdown".
        theirs = sections(index.names[row][0])
        shorter, longer = sorted([parts[0], theirs[0]], key=len)
        if theirs[-1] == parts[-1] and longer.startswith(shorter):
            yield row, _VARIANT
    # "Inception: The Cobol Job" is of the same year as "Inception".
    for row in (row for part in parts for row in index.titled(part)):
        main = index.names[row][0]  # but a long title may stand behind the name of its series
        yield row, _VARIANT if gist(main) == parts[-1] and len(_main_words(main)) > 2 else _UNLIKE
    for row in index.misspelt(name):
        yield row, _VARIANT if _is_respelt(key, gist(index.names[row][0])) else _UNLIKE


def _main_words(name: str) -> set[str]:
    return set(words(name)) - FILLERS


def _is_respelt(key: str, other: str) -> bool:
    """As "Three Colours: Red" is "Three Colors: Red", and no sequel or plural is its original."""
    alike = re.findall(r"\d+|.$", key) == re.findall(r"\d+|.$", other)
    return alike and len(key) >= 10 and OSA.distance(key, other) == 1


def _weighed(doubt: int, entry: Entry, title: Title, catalogue: Catalogue, row: int) -> int:
    """The doubt that is left when the year and the author have had their say."""
    year, theirs = title.year, years_of(catalogue, row)
    apart = None if year is None else min((abs(year - other) for other in theirs), default=None)
    if entry.author and (author := catalogue.creator(row)):
        names = [word for word in words(entry.author.split(",")[0]) if word not in _SUFFIXES]
        others = [word for word in words(author) if not _is_surname(word, names)]
        if len(others) == len(words(author)):
            return doubt + (_UNLIKE if apart == 0 else DOUBTFUL + 1)
        if names[1:] and others and not {n[0] for n in names[:-1]} & {n[0] for n in others}:
            return doubt + _UNLIKE  # Martin Amis is not Kingsley Amis, but Yevgeny may be Evgeny
        if doubt <= _OTHER_FORM:
            return doubt  # editions differ in their years
        if apart == 0 and sections(title.main)[:1] == [gist(catalogue.index.names[row][0])]:
            return _VARIANT
    # Too many works share a title of one word: "Whiplash" is a film of 2013, and another of 2014.
    undated = year is not None and not theirs and catalogue.is_dated
    inexact = apart == 1 or (entry.site_lists and doubt == _OTHER_FORM)  # no site drops a "The"
    if len(words(title.main)) == 1 and (undated or inexact):
        doubt += _ONE_WORD
    if apart is not None:
        doubt += _YEARS_APART.get(apart, DOUBTFUL + 1)
    elif year is not None or doubt == _VARIANT:
        doubt += _UNDATED
    return doubt


def _is_another_work(entry: Entry, title: Title, catalogue: Catalogue, row: int) -> bool:
    """Whether something tells against the item, however well its title and year fit."""
    if entry.links.get("imdb") and "imdb" in catalogue.links and catalogue.links["imdb"][row]:
        return True  # had the two ids been the same, no title would be needed
    theirs = catalogue.titles[row]
    places = [_PLACE_IN_SERIES.findall(text) for text in (" ".join(title.asides), theirs)]
    if (
        all(places)
        and places[0] != places[1]
        and gist(title.main) != gist(Title.parse(theirs).main)
    ):
        return True
    if entry.site_lists is None or catalogue.wording is OTHER:
        return False
    is_film = not _RUN_OF_YEARS.search(theirs)
    other_length = catalogue.wording is FILMS and entry.is_film != is_film
    return other_length or entry.site_lists is not catalogue.wording


def years_of(catalogue: Catalogue, row: int) -> set[int]:
    """That of its date and that in its title, which MovieLens 100K often has a year apart."""
    years = (catalogue.years[row], Title.parse(catalogue.titles[row]).year)
    return {int(year) for year in years if year is not None and not np.isnan(year)}


def _is_surname(word: str, names: Sequence[str]) -> bool:
    """Whether the word is the last of these names, in any transliteration."""
    return any(fuzz.ratio(name, word) >= 80 for name in names[-1:])
