"""Titles and people's names: their parts, and the keys under which two spellings are equal."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from anyascii import anyascii
from rapidfuzz.distance import OSA

STOP_WORDS = {"the", "a", "an", "and", "part", "pt", "vol", "volume", "episode", "chapter"}

_MAX_LENGTH = 500  # characters; the rest of a title is ignored
_MAX_YEARS_APART = 2  # between a title and its correction
_MIN_SIMILARITY = 0.7  # of their keys
_ARTICLES = "The|An?|L'|L[aeo]s?|Il|I|Gli|El|Une?|Un[ao]|Der|Die|Das|Eine?|De[nt]?|Het|En|Os?|As"
_TRAILING_ARTICLE = re.compile(rf"(.+?), ({_ARTICLES})(:.*)?", re.IGNORECASE)
_YEAR = re.compile(r"(.+?)\s*\((\d{4})(?:[-–]\d*)?\)")
_BRACKETS = re.compile(r"(.+?)\s*\((?:a\.?k\.?a\.? )?((?:[^()]|\([^()]*\))+)\)")
_SUBTITLE = re.compile(r"[:;]\s|\s[-–—]\s|,? or[,:]? (?=[A-Z(])")
_CREDIT = re.compile(r"^(?!The )\S+ \S+['’]s? (?=[A-Z])")  # as in Monty Python's Life of Brian
_WORD = re.compile(r"[a-z0-9]+[+#]*")  # C, C++ and C# are three titles
_NAME_COMMA = re.compile(r",(?!\s*(?:jr|sr|ii|iii|iv|ph\.?d|m\.?d)\b)\s*", re.IGNORECASE)
# How given names end, and a whole name does not: "Ursula K.", "Miguel de".
_GIVEN_NAME_END = re.compile(r"\s(?:(?:\w\.)*\w\.?|d[aeiu]|del|la|v[ao]n)$")

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii"
_SHORT_FORMS = """
    1st=first 2nd=second 3rd=third 4th=fourth 5th=fifth 6th=sixth 7th=seventh 8th=eighth 9th=ninth
    10th=tenth 11th=eleventh 12th=twelfth 13th=thirteenth 20th=twentieth bros=brothers capt=captain
    dr=doctor inc=incorporated jr=junior lt=lieutenant mr=mister mrs=missus mt=mount prof=professor
    sgt=sergeant st=saint vs=versus"""
_CANONICAL = {
    **{word: str(number) for number, word in enumerate(f"{_UNITS} {_TEENS}".split(), 1)},
    **{word: str(10 * number) for number, word in enumerate(_TENS.split(), 2)},
    **{word: str(number) for number, word in enumerate(_ROMAN.split(), 1)},
    # The long form is indexed, so that its first letters, or a typo in it, find the short one.
    **dict(pair.split("=") for pair in _SHORT_FORMS.split()),
}


class Title(NamedTuple):
    """'Boot, Das (Boat, The) (1981)' is 'Das Boot', with 'The Boat' in brackets, of 1981."""

    main: str
    bracketed: list[str]  # a film's other titles, or a book's series
    year: int | None

    @classmethod
    def parse(cls, text: str) -> "Title":
        text, year, bracketed = text[:_MAX_LENGTH], None, []
        if text.endswith(")") and (found := _YEAR.fullmatch(text)):
            text, year = found[1], int(found[2])
        while text.endswith(")") and (found := _BRACKETS.fullmatch(text)):
            text = found[1]
            bracketed.append(_article_first(found[2]))
        return cls(_article_first(text), bracketed, year)


def words(text: str) -> list[str]:
    """The text's words in lower case and Latin letters, without accents or punctuation."""
    plain = anyascii(text).lower().replace("'", "").replace("&", " and ")
    return _WORD.findall(plain) or text.split()


def canonical(word: str) -> str:
    """The one form of a word that has several: '2' for 'two' and 'ii', 'doctor' for 'dr'."""
    return _CANONICAL.get(word, word)


def strict_key(name: str) -> str:
    """A title's letters and digits, which 'Spider-Man' and 'spiderman' have in common."""
    return "".join(words(name))


def title_key(name: str) -> str:
    """A title's canonical words, less stop words: 'The Godfather: Part II' is 'godfather2'."""
    every = words(name)
    kept = [word for word in every if word not in STOP_WORDS] or every
    return "".join(map(canonical, kept) if len(every) > 1 else kept)  # Nine is not 9


def part_keys(name: str) -> list[str]:
    """The keys of a title and its subtitles, or of what follows a credit. Empty for one part."""
    parts = _SUBTITLE.split(name)
    if len(parts) == 1:
        parts = _CREDIT.split(name)
    return [title_key(part) for part in parts if part] if len(parts) > 1 else []


def is_corrected(old: str, new: str) -> bool:
    """Whether a title may be the other one corrected: respelt, or with a subtitle more or less.

    Its numbers must stay, or a sequel would pass, and its year nearly so, or a remake would.
    """
    before, after = Title.parse(old), Title.parse(new)
    if before.year and after.year and abs(before.year - after.year) > _MAX_YEARS_APART:
        return False
    for one, other in ((before, after), (after, before)):
        if title_key(one.main) in [*part_keys(other.main), *map(title_key, other.bracketed)]:
            return True
    keys = title_key(before.main), title_key(after.main)
    same_numbers = re.findall(r"\d+", keys[0]) == re.findall(r"\d+", keys[1])
    return same_numbers and OSA.normalized_similarity(*keys) >= _MIN_SIMILARITY


def list_separator(cells: Sequence[str]) -> str:
    """What separates the entries of a column's cells: | or ; if any cell has it, else a comma."""
    return next((mark for mark in "|;" if any(mark in cell for cell in cells)), ",")


def split_names(cells: Sequence[str]) -> list[list[str]]:
    """The people in each cell of a column.

    "Austen, Jane" is one person. Commas separate people only in a cell that has two whole names
    between them: names of several words, or names that fill another cell. In a column that
    mostly has the surname first, "García Márquez, Gabriel José" is one person too.
    """
    separator, alone = list_separator(cells), set(cells)

    def is_whole(name: str) -> bool:
        return name in alone or (" " in name and not _GIVEN_NAME_END.search(name))

    def is_list(cell: str) -> bool:
        return sum(map(is_whole, _NAME_COMMA.split(cell))) > 1

    single = [cell for cell in alone if " " in cell and not is_list(cell)]
    surname_first = sum(bool(_NAME_COMMA.search(cell)) for cell in single) > len(single) / 2

    def split(cell: str) -> list[str]:
        if separator != ",":
            return cell.split(separator)
        parts = _NAME_COMMA.split(cell)
        inverted = surname_first and len(parts) == 2 and alone.isdisjoint(parts)
        return parts if is_list(cell) and not inverted else [cell]

    names = {cell: [name for name in map(str.strip, split(cell)) if name] for cell in alone}
    return [names[cell] for cell in cells]


def person_key(name: str) -> str:
    """One person's name in lower case, with the surname last: 'Austen, Jane' is 'jane austen'."""
    turned = " ".join(reversed(_NAME_COMMA.split(name)[:2]))
    return " ".join(turned.replace(".", " ").split()).casefold()  # J.R.R. is J. R. R.


def _article_first(name: str) -> str:
    found = ", " in name and _TRAILING_ARTICLE.fullmatch(name)
    return f"{found[2]} {found[1]}{found[3] or ''}" if found else name
