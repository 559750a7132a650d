"""An outside program as the objective."""

import logging
import os
from collections.abc import Sequence
from typing import SupportsIndex

from sagrs.errors import InputError
from sagrs.evaluation.command import Command
from sagrs.space.space import Space

logger = logging.getLogger(__name__)


class Program:
    """A command to run for each trial, with no shell, in a folder of its own.

    Args:
        command: its words. `{name}` stands for a variable's value, `{trial}` for the trial's
            number, `{folder}` for its folder and `{settings}` for a JSON file of the whole setting.
        value: the name that the program prints before its result, as in `drag = 0.31`.
            By default the result is the last line.
        constraints: rules on the numbers that it prints. A bare name must be at most 0.
        progress: it prints its result after each step, and may be stopped early.
        retries: how many more times to run a trial that fails.
        in_place: run in the current folder, and keep only the logs in the trial's.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        value: str | None = None,
        constraints: Sequence[str] = (),
        progress: bool = False,
        retries: int = 0,
        in_place: bool = False,
    ) -> None:
        if not isinstance(retries, SupportsIndex) or retries < 0:
            raise InputError(f"retries must be a whole number from 0, not {retries!r}")
        if not isinstance(value, str | None):
            raise InputError(f"value must be the name of one output, not {value!r}")
        self.command = Command(command)
        self.value = value and value.strip().rstrip(" =:")
        self.constraints = [constraints] if isinstance(constraints, str) else list(constraints)
        self.progress = progress
        self.retries = retries
        self.in_place = in_place

    def __repr__(self) -> str:
        return f"Program({str(self.command)!r})"

    def check(self, space: Space) -> None:
        """Refuse an unknown placeholder, and warn of a variable that the command never gets."""
        used = self.command.names([*space.columns, "trial", "folder", "settings"])
        passed = {name for column, (name, _) in space.columns.items() if column in used}
        unused = [name for name, v in space.variables.items() if v.dim and name not in passed]
        if unused and "settings" not in used:
            logger.warning("The command never uses {%s}.", "}, {".join(unused))
