"""What a table's columns mean: their usual names, the kind of item, and ids at other sites."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from sagrs.tables import Table

RELEASE_DATE = "release date"  # also the name of that attribute
YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}

# The columns of items. A preferred name comes first.
ID = ("item id", "movie id", "film id", "book id", "product id", "id", "isbn", "sku", "item")
TITLE = ("title", "name", "movie", "film", "book", "product")
ORIGINAL_TITLE = ("original title", "alternative title", "aka")
YEAR = ("release year", "year", "original publication year", "publication year", "year published")
DATE = (RELEASE_DATE, "released", *YEAR, "published", "date")
AUTHOR = ("author", "authors", "book author", "artist", "artists")
CREATOR = (*AUTHOR, "director", "directors")
_ROLES = ("writer", "composer", "editor", "translator", "illustrator", "narrator", "actor")
PEOPLE = (*CREATOR, "cast", *_ROLES, *(f"{role}s" for role in _ROLES))
TAGS = ("genres", "genre", "tags", "categories", "category")

# The columns of ratings
USER = ("user id", "user", "person", "customer id", "customer", "member", "reader", "username")
ITEM = (*(name for name in ID if name != "id"), *TITLE, "id")  # "id" may number the rows
RATING = ("rating", "stars", "score", "thumb", "thumbs", "liked", "like", "vote")
TIME = ("timestamp", "time", "date", "rated at", "rated")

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


@dataclass(frozen=True)
class ItemKind:
    """Films, books or other items, and the words that are shown for them."""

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
