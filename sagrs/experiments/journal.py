"""Running jobs on workers, with a journal of their results from which a repeat resumes."""

import contextlib
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from sagrs.errors import EvaluationError, InputError
from sagrs.evaluation.workers import open_workers
from sagrs.plugins.discovery import explain

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Plain = dict[str, Any]

FORMAT = 1
BEGINNING = b'{"format": '


@dataclass(frozen=True)
class Runner:
    """Where jobs run, and where their results are kept: one JSON line each, in runs.jsonl."""

    folder: str | PathLike[str] | None = None
    workers: int | None = None
    executor: Any = None
    progress: Callable[[int, int], object] | None = None

    def map(
        self,
        function: Callable[[Job], Plain],
        jobs: Sequence[Job],
        key: Callable[[Job], str | None],
        cost: Callable[[Job], float] = lambda job: 0,
    ) -> list[Plain]:
        """The result of each job.

        Args:
            function: makes a job's result, as JSON data.
            jobs: they are sent to the workers.
            key: what identifies a job in the journal; None if it is never to be kept.
            cost: a job's relative length.
        """
        progress = self.progress or (lambda done, total: None)
        keys = [key(job) if self.folder else None for job in jobs]
        kept = self._read() if self.folder else {}
        results = {place: kept[key] for place, key in enumerate(keys) if key in kept}
        if results:
            logger.warning("Resuming %s: %d of %d are done.", self.folder, len(results), len(jobs))
        # The longest go first, so that no worker is left alone with one at the end.
        missing = [(place, job) for place, job in enumerate(jobs) if place not in results]
        missing.sort(key=lambda numbered: -cost(numbered[1]))
        progress(len(results), len(jobs))
        with open_workers(self.workers, self.executor) as pool:
            for (place, job), future in pool.map(partial(_call, function), missing):
                if error := future.exception():
                    raise EvaluationError(f"{job}: {explain(error)}") from error
                results[place] = future.result()
                if keys[place]:
                    self._append({"format": FORMAT, "key": keys[place], "result": results[place]})
                progress(len(results), len(jobs))
        return [results[place] for place in range(len(jobs))]

    @property
    def _path(self) -> Path:
        return Path(self.folder or "") / "runs.jsonl"

    def _read(self) -> dict[str, Plain]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        kept, content = {}, self._path.read_bytes()
        if not BEGINNING.startswith(content.lstrip()[: len(BEGINNING)]):
            raise InputError(f"{self._path} is not a record of runs; name another folder")
        for line in content.splitlines():
            with contextlib.suppress(json.JSONDecodeError):  # cut off by a crash: that job repeats
                entry = json.loads(line)
                if not isinstance(entry, dict) or entry.get("format") != FORMAT:
                    raise InputError(f"{self._path} is not a record of runs in format {FORMAT}")
                kept[entry["key"]] = entry["result"]
        return kept

    def _append(self, entry: Plain) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entry))  # the break first ends any line left open


def _call(function: Callable[[Job], Plain], numbered: tuple[int, Job]) -> Plain:
    return function(numbered[1])
