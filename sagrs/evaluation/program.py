"""An outside program as the objective, and how one trial of it is run."""

import json
import logging
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import SupportsIndex

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.children import run_contained
from sagrs.evaluation.command import Command
from sagrs.evaluation.inputs import SETTINGS, Inputs, new_trial_folder, unshared
from sagrs.evaluation.job import Goal, Interrupted, Job, Steps, was_told_to_stop
from sagrs.evaluation.reading import Reader
from sagrs.results.outcome import Outcome
from sagrs.space.space import Space

logger = logging.getLogger(__name__)

READ_BYTES = 10_000_000  # outputs are looked for in this much of the end of stdout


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


@dataclass(frozen=True)
class ProgramRunner:
    """Evaluates trials with a program. It is sent to the workers."""

    program: Program
    space: Space
    reader: Reader
    goal: Goal | None  # if the program prints its progress
    root: Path
    identity: str  # of the study
    time_limit: float | None
    parallel: bool

    def __call__(self, job: Job) -> Outcome:
        start = time.perf_counter()
        for _ in range(1 + self.program.retries):
            folder = new_trial_folder(self.root, job.trial.number, self.identity)
            follower = _Follower(folder / "stdout.log", self, job)
            try:
                outcome = self._attempt(job, folder, follower)
            except Interrupted as error:
                raise Interrupted(_with_logs(str(error), folder)) from None
            except EvaluationError as error:
                outcome = Outcome(error=str(error))
            outcome = replace(outcome, curve=follower.curve)
            if outcome.error is not None:
                outcome = replace(outcome, error=_with_logs(outcome.error, folder))
            elif outcome.stopped or self.reader.has_result(outcome):
                break
        return replace(outcome, seconds=time.perf_counter() - start)

    def _attempt(self, job: Job, folder: Path, follower: "_Follower") -> Outcome:
        command, x = self.program.command, job.trial.x
        (folder / SETTINGS).write_text(json.dumps(self.space.plain(x), indent=2) + "\n")
        extras = {"trial": job.trial.number, "folder": folder, "settings": folder / SETTINGS}
        inputs = None if self.program.in_place else Inputs(command.home, folder)
        words = command.fill(extras | self.space.arguments(x), inputs)
        (folder / "command.txt").write_text(shlex.join(words) + "\n", encoding="utf-8")
        where = folder if inputs else command.home
        with ExitStack() as stack:
            if inputs:
                stack.callback(inputs.tidy)
            if self.parallel:
                stack.enter_context(unshared(words[1:], where, self.root))
            try:
                status = run_contained(
                    words,
                    self.time_limit,
                    follower.should_end if self.goal else None,
                    cwd=where,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},  # or a killed script's log is empty
                    stdout=stack.enter_context((folder / "stdout.log").open("wb")),
                    stderr=stack.enter_context((folder / "stderr.log").open("wb")),
                )
            except subprocess.TimeoutExpired:
                raise EvaluationError(f"timeout: stopped after {self.time_limit:g} s") from None
        if follower.early:
            return follower.early
        follower.read(to_the_end=True)
        _require_success(status)
        return self.reader.read(_end_of(folder / "stdout.log", READ_BYTES))


class _Follower:
    """Reads the curve from a log as it grows."""

    def __init__(self, log: Path, runner: ProgramRunner, job: Job) -> None:
        self._log, self._reader = log, runner.reader
        self._position = 0
        self._steps = Steps(runner.goal, job) if runner.goal else None
        self.curve = self._steps.curve if self._steps else []
        self.early: Outcome | None = None

    def read(self, to_the_end: bool = False) -> bool:
        """Read the log's new whole lines, or all of it. Returns whether there were new steps."""
        if not self._steps:
            return False
        with self._log.open("rb") as file:
            file.seek(self._position)
            new = file.read()
        if not to_the_end:
            new = new[: max(new.rfind(b"\n"), new.rfind(b"\r")) + 1]
        self._position += len(new)
        reader, text, before = self._reader, new.decode(errors="replace"), len(self.curve)
        for index, name in enumerate(reader.objectives):
            for value in reader.steps(text, index):
                self._steps.add({reader.stored_as.get(name, name): value})
        return len(self.curve) > before

    def should_end(self) -> bool:
        if self._steps and self.read():
            self.early = self._steps.early_end()
        return self.early is not None


def _require_success(status: int) -> None:
    error = Interrupted if was_told_to_stop(status) else EvaluationError
    if status < 0:
        raise error(f"killed by signal {-status} ({signal.strsignal(-status)})")
    if status > 0:
        raise error(f"exit status {status}")


def _with_logs(error: str, folder: Path) -> str:
    """An error with the end of stderr. Its first line, which is logged, gets stderr's last."""
    stderr = _end_of(folder / "stderr.log", 2000).strip()
    last = f" ({stderr.splitlines()[-1].strip()[:200]})" if stderr else ""
    return f"{error}{last}\nLogs: {folder}\n{stderr}".strip()


def _end_of(path: Path, size: int) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read()
