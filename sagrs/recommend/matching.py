"""Finds the catalogue's item for each row of a person's export: by id, or by title and year."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sagrs.recommend.data import Catalogue, Dataset
from sagrs.recommend.doubt import CLOSE, DOUBTFUL, SURE, Entry, doubts, years_of


class Match(NamedTuple):
    """The likeliest items. It is safe to take one that stands alone and is at least CLOSE."""

    doubt: int
    rows: tuple[int, ...]

    @property
    def taken(self) -> bool:
        return self.doubt <= CLOSE and len(self.rows) == 1


NO_MATCH = Match(DOUBTFUL + 1, ())


def match(entries: Sequence[Entry], dataset: Dataset) -> list[Match]:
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
            if row in found.rows or (trusted and found.doubt > SURE):
                matches[place] = Match(0, (row,))
    return _one_each(entries, [_one_copy(found, dataset) for found in matches])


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
    for row, doubt in doubts(entry, catalogue):
        rows[doubt].add(row)
    if (least := min(rows, default=NO_MATCH.doubt)) > DOUBTFUL:
        return NO_MATCH
    # The brackets that were set aside may be all that tells two items apart.
    whole = [row for row in rows[least] if catalogue.titles[row] in entry.titles]
    return Match(least, tuple(sorted(whole or rows[least])))


def _one_copy(found: Match, dataset: Dataset) -> Match:
    """Where a catalogue lists one item twice, the copy that more people have rated."""
    catalogue = dataset.catalogue

    def facts(row: int) -> tuple[object, ...]:
        tags = catalogue.tags(catalogue.ids[row])
        return catalogue.titles[row], catalogue.creator(row), catalogue.year(row), *tags

    if len(found.rows) < 2 or not years_of(catalogue, found.rows[0]):
        return found
    if len(set(map(facts, found.rows))) > 1 or not dataset.counts[list(found.rows)].any():
        return found
    return Match(max(found.doubt, CLOSE), (max(found.rows, key=dataset.counts.__getitem__),))


def _one_each(entries: Sequence[Entry], matches: list[Match]) -> list[Match]:
    """A row does not take an item that another fits better, or as loosely."""
    claims: dict[int, dict[tuple[object, ...], int]] = defaultdict(dict)
    for entry, found in zip(entries, matches, strict=True):
        if found.taken:
            claims[found.rows[0]][entry.year, *entry.titles] = found.doubt

    def settled(found: Match) -> Match:
        if found.doubt <= SURE:
            return found
        if all(min(claims[row].values(), default=DOUBTFUL) < found.doubt for row in found.rows):
            return NO_MATCH
        contested = found.taken and Counter(claims[found.rows[0]].values())[found.doubt] > 1
        return Match(DOUBTFUL, found.rows) if contested else found

    return [settled(found) for found in matches]
