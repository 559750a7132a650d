"""The names and numbers in a line that a program printed."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
LONGEST_NAME = 100

# A number ends at a space or at punctuation: 1,5 and 12:30 and 3ms are not numbers.
_WHOLE = rf"(?>{NUMBER})%?(?![^\s,;.)}}|]|[,.]\d)"
_VALUE = re.compile(rf"[\[(]\s*(?:(?>{NUMBER})[\s,]*)+[\])]|{_WHOLE}(?:,?[ \t]+{_WHOLE})*")
_SIGN = re.compile(r"(?<![<>!=])[=:](?!=)[ \t]*")
_SPACE = re.compile(r"(?<=\S)[ \t]+(?=[-+]?(?:\.?\d|(?i:nan|inf)\b)|\[)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# What is no part of a name: earlier fields, a log's prefix, a counter, or the last number's unit.
_EARLIER_FIELD = re.compile(r".*(?:[,;|{](?![^(\[]*[)\]])|\((?!.*\))|\s-+\s|[:.!>]\s)")
_PREFIX = re.compile(
    r"^(?:\[[^\]]*\]|[\W\d]|(?:DEBUG|INFO|WARN|WARNING)\s"
    r"|(?i:epoch|step|iter|iteration|round|trial|batch|cycle|generation)\s+\d+)+"
)
_UNIT = re.compile(r"^\s+(?:[kMGmunµ]?(?:s|m|g|N|Pa|K|W|J|V|A|Hz|eV|B)|sec|min|h|deg)\s+(?=\w)")


def as_number(text: str) -> float:
    return float(text.lower().replace("d", "e"))  # Fortran writes 1.5D-03


def numbers_in(line: str) -> list[float] | None:
    """The numbers of a line that holds nothing else."""
    words = re.findall(r"[^\s,;()\[\]]+", line)
    if words and all(re.fullmatch(NUMBER, word) for word in words):
        return list(map(as_number, words))
    return None


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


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


def named_in(line: str, wanted: Collection[str] = ()) -> list[tuple[str, Any]]:
    """Each whole name before `=` or `:`, with its number or numbers.

    A `wanted` name may have a space for its sign, and is given with its text if that is no number.
    """
    if (record := as_json(line)) is not None:
        return list(record.items())
    pairs = list(_pairs(line, _SIGN, wanted))
    if any(name in line for name in wanted) and not any(name in wanted for name, _ in pairs):
        pairs += [pair for pair in spaced_in(line, wanted) if pair[0] in wanted]
    return pairs


def spaced_in(line: str, wanted: Collection[str] = ()) -> list[tuple[str, Any]]:
    """The names that only a space parts from their numbers, as in `Result 0.31`."""
    return [pair for pair in _pairs(line, _SPACE, wanted) if not isinstance(pair[1], str)]


def _pairs(line: str, sign: re.Pattern[str], wanted: Collection[str]) -> Iterator[tuple[str, Any]]:
    start = 0
    for match in sign.finditer(line):
        if match.start() < start:
            continue
        before = line[max(start, match.start() - 2 * LONGEST_NAME) : match.start()]
        name = _name(before, wanted, after_number=start > 0)
        if value := _VALUE.match(line, match.end()):
            numbers = [as_number(number) for number in re.findall(NUMBER, value[0])]
            if name:
                yield name, numbers[0] if len(numbers) == 1 else numbers
            start = value.end()
        else:
            if name in wanted:
                text = "".join(line[match.end() :].split()[:1]).rstrip(",;")
                yield name, {"true": True, "false": False}.get(text.lower(), text)
            start = match.end()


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
    return name if len(name) <= LONGEST_NAME and not re.search("[=:]$", name) else ""
