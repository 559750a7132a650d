"""A command line with {placeholders}, made ready to run from another folder."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, unknown

# Braces around anything but a name, as in JSON or ${HOME}, are left alone. {{name}} is {name}.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\{)?([^\W\d][\w.\- ]*)(:[\d.]*[defg])?(?(1)\})\}")


class Command:
    def __init__(self, words: str | Sequence[str | os.PathLike[str]]) -> None:
        try:
            self.typed = shlex.split(words) if isinstance(words, str) else list(map(str, words))
        except ValueError as error:
            raise InputError(f"cannot split the command into words: {error}") from None
        if not self.typed:
            raise InputError("the command is empty")
        if operators := {"|", "<", ">", ">>", "&&", "2>&1"}.intersection(self.typed):
            raise InputError(f"no shell runs the command, so put {min(operators)} in a script")
        self.home = Path.cwd()
        self._program = _find_program(self.typed[0])

    def __str__(self) -> str:
        return shlex.join(self.typed)

    def names(self, known: Collection[str]) -> set[str]:
        """The placeholders in use. One that is not known is an error."""
        used = set()
        for escaped, name, form in _PLACEHOLDER.findall("\n".join(self.typed[1:])):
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

        return [self._program, *(_PLACEHOLDER.sub(substitute, word) for word in self.typed[1:])]

    def anchored(self, word: str) -> str:
        """A word that names a file at home, or a folder with a slash in it, gets its full path."""
        option, equals, name = word.partition("=") if word.startswith("-") else ("", "", word)
        path = self.home / name
        if Path(name).is_absolute() or not re.search(r"[^\d.-]", name):
            return word  # a number stays one, even beside a stray file called 1
        with suppress(OSError):  # too long to be a name, as an inline script may be
            if path.exists() if os.sep in name else path.is_file():
                return f"{option}{equals}{self.home}{os.sep}{name}"
        return word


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
        hint = "; put no quotes round the whole command" if " " in name else ""
        raise InputError(f"cannot find the program {name!r}{hint}")
    if not os.access(name, os.X_OK):
        raise InputError(f"{name!r} is not executable; put its interpreter first, or chmod +x it")
    raise InputError(f"{name!r} is not on the PATH; write ./{name}")
