"""Finds the catalogue's item for each row of a person's export: by id, or by title and year.

Each candidate gets a penalty for what does not fit, and the lowest wins.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from sagrs.recommend.data import Catalogue, Dataset
from sagrs.recommend.data.catalogue import unique_rows
from sagrs.recommend.data.columns import FILMS, OTHER, ItemKind
from sagrs.recommend.data.title_index import TitleIndex
from sagrs.recommend.data.titles import (
    STOP_WORDS,
    Title,
    part_keys,
    person_key,
    split_names,
    strict_key,
    title_key,
    words,
)

# The highest penalty of a match that is imported in silence, imported and listed, or only listed.
SURE, CLOSE, DOUBTFUL = 1, 3, 5
REJECTED = DOUBTFUL + 1

# The penalties of a title,
_OTHER_TITLE = 1  # one of the item's other titles
_OTHER_FORM = 2  # the same but for articles, or the form of a numeral or an abbreviation
_VARIANT = 3  # a subtitle more or less, or another country's spelling
_UNLIKE = 4  # as of a sequel or a typo; also of any other fact that suggests another work
# and those that are added to it.
_YEARS_APART = {0: 0, 1: 2, 2: _UNLIKE}  # sites date a film by its festival or by its release
_UNDATED = 2  # a year is missing where it is needed
_ONE_WORD = 2  # an inexact match on a title of one word

_SUFFIXES = ("jr", "sr", "ii", "iii")
_RUN_OF_YEARS = re.compile(r"\(\d{4}[-–]\d*\)$")  # as a series has
_PLACE_IN_SERIES = re.compile(r"#\d+")

# IMDb's title types, in the languages that it exports, as `strict_key` spells them. Any other,
# such as an episode, a game or a podcast, may have a film's title and year.
_FILM_TYPES = words("""
    movie tvmovie short tvshort video film featurefilm shortfilm documentary
    spielfilm fernsehfilm kurzfilm telefilm courtmetrage filmtv filmperlatv cortometraggio
    pelicula peliculadetv corto cortometraje filme filmedetv curta curtametragem""")
_SERIES_TYPES = words("""
    tvseries tvminiseries miniseries fernsehserie miniserie serietv serietelevisee seriedetv
    miniserietv miniseriedetv""")


@dataclass(frozen=True)
class Entry:
    """What an imported row says about its item."""

    titles: Sequence[str]
    year: int | None
    author: str
    id: str  # perhaps the catalogue's own
    links: dict[str, str]
    kind: ItemKind | None  # known if a site wrote the row
    title_type: str  # IMDb's, such as "Video Game"; empty if the file has none


class Match(NamedTuple):
    """The rows of the catalogue that fit an entry best, and their penalty."""

    penalty: int
    rows: tuple[int, ...]

    @property
    def taken(self) -> bool:
        """Whether it is safe to import: a single item, with a small penalty."""
        return self.penalty <= CLOSE and len(self.rows) == 1


NO_MATCH = Match(REJECTED, ())


def match(entries: Sequence[Entry], dataset: Dataset) -> list[Match]:
    """A match for each entry: by another site's id, or else by title, or by the item's own id."""
    catalogue = dataset.catalogue
    linked = {scheme: unique_rows(ids) for scheme, ids in catalogue.links.items()}
    own = catalogue.row_of_id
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
            if row in found.rows or (trusted and found.penalty > SURE):
                matches[place] = Match(0, (row,))
    return _without_conflicts(entries, [_without_copies(found, dataset) for found in matches])


def _by_link(entry: Entry, linked: dict[str, dict[str, int]]) -> Match | None:
    for scheme, key in entry.links.items():
        if key in linked.get(scheme, ()):
            return Match(0, (linked[scheme][key],))
    return None


def _by_title(entry: Entry, catalogue: Catalogue) -> Match:
    found = _penalties(entry, catalogue)
    if (least := min(found.values(), default=REJECTED)) > DOUBTFUL:
        return NO_MATCH
    best = [row for row, penalty in found.items() if penalty == least]
    # Brackets, punctuation or case, which were set aside, may be all that tells two items apart.
    for form in (strict_key, str.casefold, str):
        given = set(map(form, entry.titles))
        best = [row for row in best if form(catalogue.titles[row]) in given] or best
    return Match(least, tuple(sorted(best)))


def _without_copies(found: Match, dataset: Dataset) -> Match:
    """The match narrowed to the most rated copy, where the catalogue lists one item twice."""
    catalogue = dataset.catalogue

    def facts(row: int) -> tuple[object, ...]:
        tags = catalogue.tags(catalogue.ids[row])
        return catalogue.titles[row], catalogue.creators[row], catalogue.year(row), *tags

    if len(found.rows) < 2 or not _years_of(catalogue, found.rows[0]):
        return found
    if len(set(map(facts, found.rows))) > 1 or not dataset.counts[list(found.rows)].any():
        return found
    return Match(max(found.penalty, CLOSE), (max(found.rows, key=dataset.counts.__getitem__),))


def _without_conflicts(entries: Sequence[Entry], matches: list[Match]) -> list[Match]:
    """The matches, with no item given to two different entries on an inexact fit.

    An entry loses an item that another fits better. Two that fit it equally are both doubtful.
    """
    claims: dict[int, dict[tuple[object, ...], int]] = defaultdict(dict)
    for entry, found in zip(entries, matches, strict=True):
        if found.taken:
            claims[found.rows[0]][entry.year, *entry.titles] = found.penalty

    def resolved(found: Match) -> Match:
        if found.penalty <= SURE:
            return found
        if all(min(claims[row].values(), default=DOUBTFUL) < found.penalty for row in found.rows):
            return NO_MATCH
        contested = found.taken and Counter(claims[found.rows[0]].values())[found.penalty] > 1
        return Match(DOUBTFUL, found.rows) if contested else found

    return [resolved(found) for found in matches]


def _penalties(entry: Entry, catalogue: Catalogue) -> dict[int, int]:
    """The penalty of each row of the catalogue that may be the entry's best match."""
    titles = [Title.parse(text) for text in entry.titles]
    if entry.year is not None:
        titles = [title._replace(year=entry.year) for title in titles]
    found: dict[int, int] = {}
    for candidates in (_same_title, _similar_title):
        for title in titles:
            for row, penalty in candidates(title.main, catalogue.index):
                penalty = _with_details(penalty, entry, title, catalogue, row)
                if penalty <= CLOSE and _is_another_work(entry, title, catalogue, row):
                    penalty = _UNLIKE
                found[row] = min(penalty, found.get(row, REJECTED))
        if min(found.values(), default=REJECTED) < _VARIANT:
            break  # no merely similar title can do as well
    return found


def _years_of(catalogue: Catalogue, row: int) -> set[int]:
    """The years of an item's date and in its title, which in MovieLens 100K often differ."""
    years = (catalogue.years[row], catalogue.parsed_titles[row].year)
    return {int(year) for year in years if year is not None and not np.isnan(year)}


def _same_title(name: str, index: TitleIndex) -> Iterator[tuple[int, int]]:
    """The rows that have a title with this one's key, each with its penalty."""
    spelt = strict_key(name)
    for row in index.with_title(title_key(name)):
        main, *others = map(strict_key, index.names[row])
        yield row, 0 if spelt == main else _OTHER_TITLE if spelt in others else _OTHER_FORM


def _similar_title(name: str, index: TitleIndex) -> Iterator[tuple[int, int]]:
    """The rows that share a part of this title, or nearly its spelling, each with its penalty."""
    key, parts = title_key(name), part_keys(name)
    for row in set.intersection(*(set(index.with_part(part)) for part in parts or [key])):
        # "X2" is "X2: X-Men United", but "Legacy" need not be "Tron: Legacy".
        distinctive = _word_count(name) > 1 or part_keys(index.names[row][0])[0] == key
        yield row, _VARIANT if distinctive else _UNLIKE
    for row in index.with_part(parts[-1]) if parts and len(parts[-1]) > 5 else []:
        # "Ice Age: The Meltdown" is "Ice Age 2: The Meltdown".
        theirs = part_keys(index.names[row][0])
        shorter, longer = sorted([parts[0], theirs[0]], key=len)
        if theirs[-1] == parts[-1] and longer.startswith(shorter):
            yield row, _VARIANT
    for row in (row for part in parts for row in index.with_title(part)):
        # "Inception: The Cobol Job" is not "Inception", but a long title may follow its series.
        follows = index.main_keys[row] == parts[-1] and _word_count(index.names[row][0]) > 2
        yield row, _VARIANT if follows else _UNLIKE
    for row in index.misspelt(name):
        yield row, _VARIANT if _is_respelt(key, index.main_keys[row]) else _UNLIKE


def _word_count(name: str) -> int:
    return len(set(words(name)) - STOP_WORDS)


def _is_respelt(key: str, other: str) -> bool:
    """Whether two long keys differ by one letter, as Colours and Colors do.

    Their numbers and last letters must agree, or a sequel or a plural would pass.
    """
    agree = re.findall(r"\d+|.$", key) == re.findall(r"\d+|.$", other)
    return agree and len(key) >= 10 and OSA.distance(key, other) == 1


def _with_details(penalty: int, entry: Entry, title: Title, catalogue: Catalogue, row: int) -> int:
    """A title's penalty, once the author and the year are taken into account."""
    year, theirs = title.year, _years_of(catalogue, row)
    apart = None if year is None else min((abs(year - other) for other in theirs), default=None)
    if entry.author and (creator := catalogue.creators[row]):
        surname, initial = _authors_agree(entry.author, creator)
        if not (surname and initial):
            return penalty + (_UNLIKE if surname or apart == 0 else REJECTED)
        if penalty <= _OTHER_FORM:
            return penalty  # editions differ in their years
        if apart == 0 and part_keys(title.main)[:1] == [catalogue.index.main_keys[row]]:
            return _VARIANT
    # Too many works share a title of one word: "Whiplash" is a film of 2013, and another of 2014.
    undated = year is not None and not theirs and catalogue.is_dated
    inexact = apart == 1 or (entry.kind and penalty == _OTHER_FORM)  # no site drops a "The"
    if (undated or inexact) and len(words(title.main)) == 1:
        penalty += _ONE_WORD
    if apart is not None:
        penalty += _YEARS_APART.get(apart, REJECTED)
    elif year is not None or penalty == _VARIANT:
        penalty += _UNDATED
    return penalty


def _authors_agree(author: str, creators: str) -> tuple[bool, bool]:
    """Whether the creators have the author's surname, and whether they share an initial.

    The surname may be transliterated in another way. A missing first name agrees with any.
    """
    first = person_key(next(iter(split_names([author])[0]), ""))
    names = [word for word in words(first) if word not in _SUFFIXES]
    theirs = words(creators)
    others = [word for word in theirs if not names or fuzz.ratio(names[-1], word) < 80]
    ours, initials = {name[0] for name in names[:-1]}, {name[0] for name in others}
    return len(others) < len(theirs), not (ours and initials and ours.isdisjoint(initials))


def _is_another_work(entry: Entry, title: Title, catalogue: Catalogue, row: int) -> bool:
    """Whether an id, a place in a series or the kind of item rules out a title that fits."""
    if entry.links.get("imdb") and "imdb" in catalogue.links and catalogue.links["imdb"][row]:
        return True  # had the two ids been the same, no title would be needed
    theirs = catalogue.titles[row]
    places = [_PLACE_IN_SERIES.findall(text) for text in (" ".join(title.bracketed), theirs)]
    same_title = title_key(title.main) == catalogue.index.main_keys[row]
    if all(places) and places[0] != places[1] and not same_title:
        return True
    is_series = bool(_RUN_OF_YEARS.search(theirs))
    known_types = _SERIES_TYPES if is_series else _FILM_TYPES
    if entry.title_type and strict_key(entry.title_type) not in known_types:
        return True
    if entry.kind is None or catalogue.kind is OTHER:
        return False
    untyped_film = entry.kind is FILMS and not entry.title_type
    return entry.kind is not catalogue.kind or (untyped_film and is_series)
