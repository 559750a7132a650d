"""An item's ids at other sites, each in one form however a table spells it."""

import re

from sagrs.tables import Table

Links = dict[str, list[str]]  # by scheme, an id for each row; "" where it has none

# In the order in which they are trusted. A film has one IMDb id, and a book an id for each edition.
SCHEMES = {
    "imdb": ("imdb id", "imdb", "const", "tconst"),
    "tmdb": ("tmdb id", "tmdb"),
    "goodreads": ("goodreads book id", "goodreads id"),
    "isbn": ("isbn", "isbn10"),
    "isbn13": ("isbn13",),
}

_NUMBER = re.compile(r"(?:.*/title/)?(?:tt)?0*([1-9]\d*)(?:\.0|/.*)?")
_ISBN = re.compile(r"(?:978)?(\d{9})[\dX]|(979\d{9})\d")


def link_columns(table: Table) -> dict[str, str]:
    """The table's column for each scheme that it has."""
    return {scheme: found for scheme, names in SCHEMES.items() if (found := table.find(*names))}


def read_links(table: Table) -> Links:
    """Each row's id in every scheme that the table has a column for."""
    links: Links = {}
    for scheme, column in link_columns(table).items():
        if scheme.startswith("isbn"):  # the ten digits and the thirteen are one number
            earlier = links.get("isbn", [""] * len(table))
            pairs = zip(earlier, table.text(column), strict=True)
            links["isbn"] = [short or _isbn(text) for short, text in pairs]
        else:
            links[scheme] = [_number(text) for text in table.text(column)]
    return links


def _number(text: str) -> str:
    found = _NUMBER.fullmatch(text)
    return found[1] if found else ""


def _isbn(text: str) -> str:
    """The ISBN without its check digit, or "" if the text is none.

    Goodreads writes ="0441013597", and a spreadsheet drops leading zeros.
    """
    bare = re.sub(r'[="\s-]', "", text).upper()
    found = _ISBN.fullmatch(bare.zfill(10)) if len(bare.lstrip("0")) >= 7 else None
    return found[1] or found[2] if found else ""
