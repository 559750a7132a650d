"""An outside program as the objective."""

import itertools
import json
import logging
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import SupportsIndex

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.children import run_contained
from sagrs.evaluation.command import Command
from sagrs.evaluation.reading import read_outcome
from sagrs.space.space import Space
from sagrs.trial import Outcome, Trial, as_outcome

logger = logging.getLogger(__name__)

READ_BYTES = 10_000_000  # the value is looked for in this much of the end of the output


class Program:
    """A command to run for each trial, with no shell, in a folder of its own.

    Args:
        command: its words. `{name}` stands for a variable's value, `{trial}` for the trial's
            number, `{folder}` for its folder and `{settings}` for a JSON file of the whole setting.
        value: the name that the program prints before its result, as in `drag = 0.31`.
            By default the result is the last line.
        constraints: the names of printed numbers that must be at most 0.
        retries: how many more times to run a trial that fails.
        in_place: run in the current folder, and keep only the logs in the trial's.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        value: str | None = None,
        constraints: Sequence[str] = (),
        retries: int = 0,
        in_place: bool = False,
    ) -> None:
        if not isinstance(retries, SupportsIndex) or retries < 0:
            raise InputError(f"retries must be a whole number from 0, not {retries!r}")
        self.command = Command(command)
        self.value = value
        self.constraints = [constraints] if isinstance(constraints, str) else list(constraints)
        self.retries = retries
        self.in_place = in_place

    def __repr__(self) -> str:
        return f"Program({str(self.command)!r})"

    @property
    def label(self) -> str:
        """What a study remembers, so as never to mix the results of two problems."""
        return f"{self.value} from {self.command}" if self.value else str(self.command)

    def check(self, space: Space) -> None:
        used = self.command.names([*space.columns, "trial", "folder", "settings"])
        passed = {name for column, (name, _) in space.columns.items() if column in used}
        unused = [name for name, v in space.variables.items() if v.dim and name not in passed]
        if unused and "settings" not in used:
            logger.warning("The command never uses {%s}.", "}, {".join(unused))


@dataclass(frozen=True)
class ProgramRunner:
    """Evaluates trials with a program. It is sent to the workers."""

    program: Program
    space: Space
    root: Path
    time_limit: float | None

    def __call__(self, trial: Trial) -> Outcome:
        start = time.perf_counter()
        for _ in range(1 + self.program.retries):
            folder = self._new_folder(trial)
            try:
                outcome = as_outcome(self._attempt(trial, folder))
            except EvaluationError as error:
                outcome = Outcome(error=str(error))
            if outcome.error is None:
                break
            outcome = replace(outcome, error=_with_logs(outcome.error, folder))
        return replace(outcome, seconds=time.perf_counter() - start)

    def _new_folder(self, trial: Trial) -> Path:
        """0007, then 0007.2: a second attempt neither sees nor overwrites the first one's files."""
        name = f"{trial.number:04}"
        names = itertools.chain([name], (f"{name}.{attempt}" for attempt in itertools.count(2)))
        folder = next(self.root / name for name in names if not (self.root / name).exists())
        folder.mkdir(parents=True)
        return folder

    def _attempt(self, trial: Trial, folder: Path) -> Outcome:
        program, settings = self.program, folder / "settings.json"
        extras = {"trial": trial.number, "folder": folder, "settings": settings}
        words = program.command.fill(extras | self.space.flatten(trial.x))
        if not program.in_place:
            words = [program.command.anchored(word) for word in words]
        settings.write_text(json.dumps(self.space.plain(trial.x), indent=2) + "\n")
        (folder / "command.txt").write_text(shlex.join(words) + "\n", encoding="utf-8")
        with (folder / "stdout.log").open("wb") as out, (folder / "stderr.log").open("wb") as err:
            try:
                status = run_contained(
                    words,
                    self.time_limit,
                    cwd=program.command.home if program.in_place else folder,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},  # or a killed script's log is empty
                    stdout=out,
                    stderr=err,
                )
            except subprocess.TimeoutExpired:
                raise EvaluationError(f"timeout: stopped after {self.time_limit:g} s") from None
        if status < 0:
            raise EvaluationError(f"killed by signal {-status} ({signal.strsignal(-status)})")
        if status > 0:
            raise EvaluationError(f"exit status {status}")
        output = _end_of(folder / "stdout.log", READ_BYTES)
        return read_outcome(output, program.value, program.constraints)


def _with_logs(error: str, folder: Path) -> str:
    """The first line, which is shown at once, ends with the program's own last complaint."""
    complaints = _end_of(folder / "stderr.log", 2000).strip()
    last = f" ({complaints.splitlines()[-1].strip()[:200]})" if complaints else ""
    return f"{error}{last}\nLogs: {folder}\n{complaints}".strip()


def _end_of(path: Path, size: int) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read()
