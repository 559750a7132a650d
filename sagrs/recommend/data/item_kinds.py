"""Whether a catalogue lists films, books or other items, and the words shown for each kind."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from sagrs.tables import Table


@dataclass(frozen=True)
class ItemKind:
    plural: str
    heading: str  # of the list of recommendations
    skip: str  # the answer for an item that the person cannot rate
    skipped: str  # what such an item is then called


FILMS = ItemKind("films", "Watch next", "Haven’t seen it", "not seen")
BOOKS = ItemKind("books", "Read next", "Haven’t read it", "not read")
OTHER = ItemKind("items", "Try next", "Don’t know it", "not known")

_KEYWORDS = {
    FILMS: re.compile(r"\b(movie|film|imdb|tmdb|tconst|director)|^u\.item$"),
    BOOKS: re.compile(r"\b(book|isbn|goodreads|novel)|^authors?$"),
}


def kind_of(items: Table) -> ItemKind:
    """The kind that the table's columns suggest, or else the name of its file or folder."""
    file = PurePath(items.name)
    for names in (items.columns, [file.name], [file.parent.name]):
        for kind, keywords in _KEYWORDS.items():
            if any(keywords.search(name.casefold().replace("_", " ")) for name in names):
                return kind
    return OTHER
