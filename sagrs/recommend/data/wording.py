"""The words that fit a kind of catalogue."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from sagrs.tables import Table


@dataclass(frozen=True)
class Wording:
    items: str
    next: str  # the heading of the list
    unknown: str  # the answer for an item that the person cannot rate
    skipped: str  # an item so answered


FILMS = Wording("films", "Watch next", "Haven’t seen it", "not seen")
BOOKS = Wording("books", "Read next", "Haven’t read it", "not read")
OTHER = Wording("items", "Try next", "Don’t know it", "not known")

_SIGNS = {
    FILMS: re.compile(r"\b(movie|film|imdb|tmdb|tconst|director)|^u\.item$"),
    BOOKS: re.compile(r"\b(book|isbn|goodreads|novel)|^authors?$"),
}


def wording_for(items: Table) -> Wording:
    """As the columns show it or, failing them, the name of the file or of its folder."""
    file = PurePath(items.name)
    for names in (items.columns, [file.name], [file.parent.name]):
        for wording, sign in _SIGNS.items():
            if any(sign.search(name.casefold().replace("_", " ")) for name in names):
                return wording
    return OTHER
