"""An outside program as the objective, and how one trial of it is run."""

import json
import logging
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from sagrs.errors import EvaluationError, InputError, require_whole
from sagrs.evaluation.children import run_contained
from sagrs.evaluation.command import Command
from sagrs.evaluation.inputs import SETTINGS, Inputs, new_trial_folder, unshared
from sagrs.evaluation.job import Interrupted, Job, Steps, was_told_to_stop
from sagrs.evaluation.reading import READ_BYTES, Reader
from sagrs.results.outcome import Outcome
from sagrs.results.trial import Trial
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
        require_whole(0, retries=retries)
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
    root: Path
    identity: str  # of the study
    time_limit: float | None
    parallel: bool

    def __call__(self, job: Job) -> Outcome:
        start = time.perf_counter()
        for _ in range(1 + self.program.retries):
            folder = new_trial_folder(self.root, job.trial.number, self.identity)
            steps = Steps(job)
            try:
                outcome = self._attempt(job.trial, folder, steps)
            except Interrupted as error:
                raise Interrupted(_with_logs(str(error), folder)) from None
            except EvaluationError as error:
                outcome = Outcome(error=str(error))
            if outcome.error is not None:
                outcome = Outcome(error=_with_logs(outcome.error, folder))
            elif outcome.stopped or self.reader.has_result(outcome):
                break
        return replace(outcome, curve=steps.curve, seconds=time.perf_counter() - start)

    def _attempt(self, trial: Trial, folder: Path, steps: Steps) -> Outcome:
        command, log = self.program.command, folder / "stdout.log"
        (folder / SETTINGS).write_text(json.dumps(self.space.plain(trial.x), indent=2) + "\n")
        extras = {"trial": trial.number, "folder": folder, "settings": folder / SETTINGS}
        where = command.home if self.program.in_place else folder
        inputs, follower = Inputs(command.home, where), _Follower(log, self.reader, steps)
        words = command.fill(extras | self.space.arguments(trial.x), inputs)
        (folder / "command.txt").write_text(shlex.join(words) + "\n", encoding="utf-8")
        with (
            closing(inputs),
            unshared(words[1:] if self.parallel else [], where, self.root),
            log.open("wb") as stdout,
            (folder / "stderr.log").open("wb") as stderr,
        ):
            try:
                status = run_contained(
                    words,
                    self.time_limit,
                    follower.should_end if self.program.progress else None,
                    cwd=where,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},  # or a killed script's log is empty
                    stdout=stdout,
                    stderr=stderr,
                )
            except subprocess.TimeoutExpired:
                raise EvaluationError(f"timeout: stopped after {self.time_limit:g} s") from None
        if follower.early:
            return follower.early
        if self.program.progress:
            follower.read(to_the_end=True)
        error = Interrupted if was_told_to_stop(status) else EvaluationError
        if status < 0:
            raise error(f"killed by signal {-status} ({signal.strsignal(-status)})")
        if status > 0:
            raise error(f"exit status {status}")
        return self.reader.read(_end_of(log, READ_BYTES))


@dataclass
class _Follower:
    """Reads a trial's steps from its log as that grows."""

    log: Path
    reader: Reader
    steps: Steps
    position: int = 0
    early: Outcome | None = None  # the outcome of a trial that is to end before its time

    def read(self, to_the_end: bool = False) -> None:
        """Read the log's new whole lines, or all of it."""
        with self.log.open("rb") as file:
            file.seek(self.position)
            new = file.read()
        if not to_the_end:
            new = new[: max(new.rfind(b"\n"), new.rfind(b"\r")) + 1]
        self.position += len(new)
        for name in dict.fromkeys([*self.reader.objectives, *self.steps.to_keep]):
            for value in self.reader.steps(new.decode(errors="replace"), name):
                self.steps.add({self.reader.stored_as.get(name, name): value})

    def should_end(self) -> bool:
        before = len(self.steps.curve)
        self.read()
        if len(self.steps.curve) > before:
            self.early = self.steps.early_end()
        return self.early is not None


def _with_logs(error: str, folder: Path) -> str:
    """An error with the end of stderr. Its first line, which is logged, gets stderr's last."""
    stderr = _end_of(folder / "stderr.log", 2000).strip()
    last = f" ({stderr.splitlines()[-1].strip()[:200]})" if stderr else ""
    return f"{error}{last}\nLogs: {folder}\n{stderr}".strip()


def _end_of(path: Path, size: int) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read()
