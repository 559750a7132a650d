"""Fits a program to its study: its name, its outputs' roles and its trials' folders."""

import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, StudyError
from sagrs.evaluation.inputs import originals_kept, study_folder
from sagrs.evaluation.program import Program, ProgramRunner
from sagrs.evaluation.reading import Reader
from sagrs.loop.objective import existing_study
from sagrs.loop.optimizer import Optimizer, load_study
from sagrs.plugins.registry import as_pairs
from sagrs.results.outputs import (
    VALUE,
    Outputs,
    constraint_number,
    is_blank,
    is_comparison,
)
from sagrs.space import Space
from sagrs.study.problem import SAME_PROBLEM

logger = logging.getLogger(__name__)


class ProgramObjective:
    """A program with its `space`, and the optimizer's `options` with those that it implies."""

    def __init__(self, program: Program, space: Any, dim: int | None, options: dict[str, Any]):
        study, stored = options.get("study"), existing_study(options.get("study"))
        if space is not None:
            self.space = Space(as_pairs(space, dim))
        elif study is not None:
            self.space = (stored or load_study(study)).space
        else:
            raise InputError("a program needs a space, or a study that has one")
        program.check(self.space)
        self.program, self._stored = program, stored
        self._measured = {
            name
            for trial in (stored.trials if stored else [])
            for name, output in trial.outputs.items()
            if not is_blank(output)
        }
        self._stored_as: dict[str, str] = {}  # by printed name: "value" or "constraint 2"
        self._named = bool(program.value) or hasattr(options.get("objectives"), "keys")
        study = study or f"sagrs-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.db"
        self.options = options | {"study": study}
        self._set_objective()
        self._set_constraints()
        self._set_identity()
        if program.progress and self.options.get("residuals"):
            raise InputError("a program's progress can be followed for objectives, not residuals")

    def _set_objective(self) -> None:
        value, options = self.program.value, self.options
        objectives = options.get("objectives")
        if value and objectives is not None:
            raise InputError(f"give the value {value!r} or objectives (--min, --max), not both")
        if isinstance(objectives, dict) and len(objectives) == 1:
            [(name, direction)] = objectives.items()
            if self._is_stored_as_value(name):
                self._stored_as[name], options["objectives"] = VALUE, {VALUE: direction}
        if not value or value == VALUE:
            return
        stored = self._stored.outputs if self._stored else Outputs()
        if options.get("residuals"):
            options["residuals"] = value
        elif self._is_stored_as_value(value):
            self._stored_as[value] = VALUE
        elif value not in stored.scored:
            self._require_same_outputs(stored.scored, [value])
            options["objectives"] = {value: "max" if options.pop("maximize", None) else "min"}

    def _is_stored_as_value(self, name: str) -> bool:
        """Whether the study's results have this output under the name "value"."""
        return VALUE in self._measured and name not in self._measured

    def _set_constraints(self) -> None:
        others = self.options.get("constraints") or []
        given = [
            *self.program.constraints,
            *(others if isinstance(others, list | tuple) else [others]),
        ]
        if not given:
            return
        limited = Outputs(constraints=given).limited
        if "constraint 1" in self._measured:
            bare = {text: re.sub(r"\s*<=\s*0$", "", text) for text in given}
            names = [
                name for name in bare.values() if name in limited and name not in self._measured
            ]
            count = sum(bool(constraint_number(name)) for name in self._measured)
            first = max(count - len(names), 0) + 1  # after those of a JSON line
            self._stored_as |= {name: f"constraint {i}" for i, name in enumerate(names, first)}
            given = [text for text in given if bare[text] not in names]
        elif self._stored and not all(map(is_comparison, given)):
            self._require_same_outputs(self._stored.outputs.limited, limited)
        self.options["constraints"] = given

    def _set_identity(self) -> None:
        """Name the problem by its command, and by any printed names that the study lacks."""
        command, options = self.program.command, self.options
        values = [name for name, stored in self._stored_as.items() if stored == VALUE]
        name, without_constraints = (
            f"{', '.join(names)} from {command}" if names else str(command)
            for names in (self._stored_as, values)
        )
        if self._stored and self._stored.problem == without_constraints != name:
            options["same_problem"] = True  # the stored name gains the constraints' names
        options.setdefault("problem", name)
        options.setdefault("fingerprint", command.fingerprint(self.program.in_place))

    def _require_same_outputs(self, before: list[str], now: list[str]) -> None:
        """Refuse to resume without an output that --value or a bare --constraint once named."""
        dropped = [name for name in before if name in self._measured and name not in now]
        same = self.options.get("same_problem") or self.options.get("problem", "") is None
        if dropped and self._stored and not same:
            raise StudyError(
                f"{self.options['study']} holds another problem: it is to {self._stored.outputs}, "
                f"and this run leaves out {dropped[0]!r}. Name a new study. To rank its results "
                f"anew and go on, {SAME_PROBLEM}."
            )

    @contextmanager
    def runner(
        self, optimizer: Optimizer, time_limit: float | None, workers: int
    ) -> Iterator[ProgramRunner]:
        """What evaluates trials, in a folder beside the study. Rewritten files are kept there."""
        study, space, outputs = optimizer.path, optimizer.space, optimizer.outputs
        assert study, "every program has a study"
        settings = {trial.number: space.plain(trial.setting) for trial in optimizer.trials}
        folder = study_folder(study, optimizer.identity, settings)
        logger.warning(
            "Keeping this run in %s, with a folder for each trial in %s",
            *map(_shortened, (study, folder)),
        )
        reader = Reader.of(outputs, space, self._stored_as, self._named)
        program = self.program
        with originals_kept(program.command.typed[1:], program.command.home, folder):
            yield ProgramRunner(
                program, space, reader, folder, optimizer.identity, time_limit, workers > 1
            )


def _shortened(path: Path) -> Path:
    here = Path.cwd().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path
