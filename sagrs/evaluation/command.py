"""A command line with {placeholders}, made ready to run from another folder."""

import hashlib
import itertools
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
from sagrs.evaluation.identity import digest
from sagrs.evaluation.inputs import MAX_KEPT_BYTES, Inputs, is_code, is_outside, path_in

# Braces around anything but a name, as in JSON or ${HOME}, are left alone. {{name}} is {name}.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\{)?([^\W\d][\w.\- ]*)(:[\d.]*[defg])?(?(1)\})\}")


class Command:
    """A command's words as they were `typed`, and the folder, `home`, that they refer to."""

    def __init__(self, words: str | Sequence[str | os.PathLike[str]]) -> None:
        try:
            self.typed = split(words) if isinstance(words, str) else list(map(str, words))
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

    def fill(self, values: Mapping[str, Any], inputs: Inputs | None = None) -> list[str]:
        """The words to run. Each stays one argument, whatever the values hold.

        A variable that does not apply is left out, with its option: `--degree {degree}`.
        """

        def substitute(match: re.Match[str]) -> str:
            return match[0][1:-1] if match[1] else _text(values.get(match[2], ""))

        words = [self._program]
        for before, typed in itertools.pairwise(self.typed):
            option, rest = path_in(typed)
            alone = _PLACEHOLDER.fullmatch(rest)
            if alone and not alone[1] and alone[2] not in values:
                if not option and re.fullmatch(r"--?[^\W\d][\w.-]*", before):
                    words.pop()
                continue
            word = _PLACEHOLDER.sub(substitute, typed)
            words.append(inputs.provide(word, typed=not alone) if inputs else word)
        return words

    def fingerprint(self, in_place: bool) -> str:
        """A digest of the user's code that the command names, and of data that no trial changes."""
        own = self.typed if Path(self._program).is_relative_to(self.home) else self.typed[1:]
        digests = []
        for word in own:
            with suppress(OSError, ValueError):
                path = self.home / path_in(word)[1]
                is_input = (
                    not (in_place or is_outside(word)) and path.stat().st_size <= MAX_KEPT_BYTES
                )
                if path.is_file() and (is_input or is_code(path)):
                    with path.open("rb") as file:
                        digests.append(hashlib.file_digest(file, "sha256").digest())
        return digest(digests)


def split(command: str, windows: bool = os.name == "nt") -> list[str]:
    """A command's words, as a shell would split them. On Windows, a backslash escapes nothing."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if windows else "\\"
    return list(words)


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
