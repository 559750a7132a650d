"""Finds the catalogue's item for each row of a person's export: by id, or by title and year."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sagrs.recommend.data import Catalogue, Dataset
from sagrs.recommend.data.titles import strict_key
from sagrs.recommend.importing.candidates import (
    CLOSE,
    DOUBTFUL,
    REJECTED,
    SURE,
    Entry,
    penalties,
    years_of,
)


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
            if row in found.rows or (trusted and found.penalty > SURE):
                matches[place] = Match(0, (row,))
    return _without_conflicts(entries, [_without_copies(found, dataset) for found in matches])


def _rows_by(ids: Sequence[str]) -> dict[str, int]:
    """The row of each id, without the ids that two items share."""
    copies = Counter(ids)
    return {item: row for row, item in enumerate(ids) if item and copies[item] == 1}


def _by_link(entry: Entry, linked: dict[str, dict[str, int]]) -> Match | None:
    for scheme, key in entry.links.items():
        if key in linked.get(scheme, ()):
            return Match(0, (linked[scheme][key],))
    return None


def _by_title(entry: Entry, catalogue: Catalogue) -> Match:
    found = penalties(entry, catalogue)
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
        return catalogue.titles[row], catalogue.creator(row), catalogue.year(row), *tags

    if len(found.rows) < 2 or not years_of(catalogue, found.rows[0]):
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
