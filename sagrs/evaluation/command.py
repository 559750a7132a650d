"""A command line with {placeholders}, made ready to run from another folder."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, unknown

# Braces around anything but a name, as in JSON or ${HOME}, are left alone. {{name}} is {name}.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\{)?([^\W\d][\w.\- ]*)(:[\d.]*[defg])?(?(1)\})\}")


class Command:
    def __init__(self, words: str | Sequence[str | os.PathLike[str]]) -> None:
        self.typed = shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
        if not self.typed:
            raise InputError("the command is empty")
        self._words = [_find_program(self.typed[0]), *map(_anchored, self.typed[1:])]

    def __str__(self) -> str:
        return shlex.join(self.typed)

    def names(self, known: Collection[str]) -> set[str]:
        """The placeholders in use. One that is not known is an error."""
        used = set()
        for escaped, name, form in _PLACEHOLDER.findall("\n".join(self._words)):
            if escaped:
                continue
            if name not in known:
                problem = unknown("placeholder", name, known)
                raise InputError(f"{problem} (for the text {{{name}}}, write {{{{{name}}}}})")
            if form:
                raise InputError(
                    f"{{{name}{form}}} would run another value than the one recorded; "
                    "give the variable a step instead"
                )
            used.add(name)
        return used

    def fill(self, values: Mapping[str, Any]) -> list[str]:
        """Each word stays one argument, whatever the values hold."""

        def substitute(match: re.Match[str]) -> str:
            return match[0][1:-1] if match[1] else _text(values[match[2]])

        return [_PLACEHOLDER.sub(substitute, word) for word in self._words]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value < 0:
        return format(Decimal(str(value)), "f")  # argparse takes -1e-05 for an option
    return str(value)


def _find_program(name: str) -> str:
    if found := shutil.which(name):
        return str(Path(found).absolute())
    if not Path(name).is_file():
        raise InputError(f"cannot find the program {name!r}")
    if not os.access(name, os.X_OK):
        raise InputError(f"{name!r} is not executable; put its interpreter first, or chmod +x it")
    raise InputError(f"{name!r} is not on the PATH; write ./{name}")


def _anchored(word: str) -> str:
    """A word that names a file here, or a folder with a slash in it, gets its full path."""
    option, equals, path = word.partition("=") if word.startswith("-") else ("", "", word)
    # Unlike Path's, these tests accept a word too long to be a name, such as an inline script.
    if os.path.isfile(path) or (os.sep in path and os.path.isdir(path)):  # noqa: PTH112, PTH113
        return f"{option}{equals}{os.path.join(Path.cwd(), path)}"  # noqa: PTH118
    return word
