"""The names and numbers in a line that a program printed."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
MAX_NAME_LENGTH = 100

# A number ends at a space or at punctuation: 1,5 and 12:30 and 3ms are not numbers.
_WHOLE = rf"(?>{NUMBER})%?(?![^\s,;.)\]}}|]|[,.]\d|\s+(?:[x*]\s*10\b|-+>))"
_VALUE = re.compile(rf"[\[(]\s*(?:(?>{NUMBER})[\s,]*)+[\])]|{_WHOLE}(?:,?[ \t]+{_WHOLE})*")
_SIGN = re.compile(r"(?<![<>!=])[=:](?!=)[ \t]*")
_SPACE = re.compile(r"(?<=\S)[ \t]+(?=[-+]?(?:\.?\d|(?i:nan|inf)\b)|\[)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SCALAR = re.compile(rf"\b(?:np\.(?:float|int)\d+|tensor|array)\(({NUMBER})(?:, [^()]*)?\)")
# What is no part of a name: earlier fields, a log's prefix, a counter, or the last number's unit.
_EARLIER_FIELD = re.compile(r".*(?:[,;|{](?![^(\[]*[)\]])|\((?!.*\))|\s-+\s|[:.!>]\s)")
_PREFIX = re.compile(
    r"^(?:\[[^\]]*\]|[\W\d]|(?:DEBUG|INFO|WARN|WARNING)\s"
    r"|(?i:epoch|step|iter|iteration|round|trial|batch|cycle|generation)\s+\d+)+"
)
_UNIT = re.compile(r"^\s+(?:[kMGmunµ]?(?:s|m|g|N|Pa|K|W|J|V|A|Hz|eV|B)|sec|min|h|deg)\s+(?=\w)")
_WORD = re.compile(r"(?<![\w./-])[^\W\d_][^\W\d]+(?![\w/]|\.\S)")
_OF_A_LOG = re.compile(
    "DEBUG|INFO|WARN|WARNING|AM|PM|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
    "|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
)
_HEADING_KEYS = ("split", "phase", "stage", "mode", "set")  # in JSON


class Printed(NamedTuple):
    """A name with its number or numbers."""

    name: str
    value: Any
    heading: str = ""  # the words that lead up to it: "val" in `[val] loss = 1, accuracy = 0.9`

    @property
    def in_full(self) -> str:
        return f"{self.heading}: {self.name}" if self.heading else self.name


def as_number(text: str) -> float:
    return float(text.lower().replace("d", "e"))  # Fortran writes 1.5D-03


def numbers_in(line: str) -> list[float] | None:
    """The numbers of a line that holds nothing else."""
    words = re.findall(r"[^\s,;()\[\]]+", line)
    if words and all(re.fullmatch(NUMBER, word) for word in words):
        return list(map(as_number, words))
    return None


def plain(text: str) -> str:
    """The text without colours, and with a bare number for the likes of np.float64(0.31)."""
    return _SCALAR.sub(r"\1", _COLOUR.sub("", text))


def as_json(line: str) -> dict[str, Any] | None:
    """The outputs in a JSON object, where {"a": {"b": 1}} is named a.b."""
    with suppress(ValueError, RecursionError):
        if line.lstrip().startswith("{"):
            return dict(_flattened(json.loads(line), ""))
    return None


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif name.strip():
            yield prefix + name, value


def named_in(line: str, wanted: Collection[str] = ()) -> list[Printed]:
    """Each whole name before `=` or `:`, with its number or numbers.

    A `wanted` name may have a space for its sign, and is given with its text if that is no number.
    It may begin with a heading, as "val: loss" does.
    """
    headed = {name.rpartition(": ")[2] for name in wanted if ": " in name}
    names = {*wanted, *headed}
    if (record := as_json(line)) is not None:
        heading = " ".join(v for key in _HEADING_KEYS if isinstance(v := record.get(key), str))
        found = [Printed(name, value, heading) for name, value in record.items()]
    else:
        found = list(_pairs(line, _SIGN, names))
        if any(name in line for name in names) and not any(each.name in names for each in found):
            found += [each for each in spaced_in(line, names) if each.name in names]
    return [Printed(each.in_full, each.value) if each.name in headed else each for each in found]


def spaced_in(line: str, wanted: Collection[str] = ()) -> list[Printed]:
    """The names that only a space separates from their numbers, as in `Result 0.31`."""
    return [each for each in _pairs(line, _SPACE, wanted) if not isinstance(each.value, str)]


def _pairs(line: str, sign: re.Pattern[str], wanted: Collection[str]) -> Iterator[Printed]:
    start, last, heading = 0, 0, ""  # `last` is where the last named number ended
    for match in sign.finditer(line):
        if match.start() < start:
            continue
        earliest = match.start() - 2 * MAX_NAME_LENGTH
        name = _name(line[max(start, earliest) : match.start()], wanted, after_number=start > 0)
        if value := _VALUE.match(line, match.end()):
            numbers = [as_number(number) for number in re.findall(NUMBER, value[0])]
            start = value.end()
            if name:
                before = line[max(last, earliest) : match.start()]
                heading, last = _heading(before, name, after_number=last > 0) or heading, start
                yield Printed(name, numbers[0] if len(numbers) == 1 else numbers, heading)
        else:
            if name in wanted:
                text = "".join(line[match.end() :].split()[:1]).rstrip(",;")
                yield Printed(name, {"true": True, "false": False}.get(text.lower(), text), heading)
            start = match.end()


def _heading(before: str, name: str, after_number: bool) -> str:
    """The words before the name that ends this text. After a number, a bare word may be a unit."""
    lead = " ".join(before.split()).rpartition(name)[0]
    if after_number:
        lead = re.sub(r"^[^,;|:=\[]*(?:[,;|]|$)", "", lead)
    return " ".join(word for word in _WORD.findall(lead) if not _OF_A_LOG.fullmatch(word))


def _name(before: str, wanted: Collection[str], after_number: bool) -> str:
    """The name at the end of this text, or nothing."""
    name = before.strip().strip("\"'")
    if name not in wanted:
        name = _UNIT.sub("", before) if after_number else before
        name = name.rstrip(" \t.\"'")
        name = name[field.end() :] if (field := _EARLIER_FIELD.match(name)) else name
    if name.strip() not in wanted:
        name = _PREFIX.sub("", name)
    name = " ".join(name.split())
    return name if len(name) <= MAX_NAME_LENGTH and not re.search("[=:]$", name) else ""
