"""The journal of finished runs, from which a benchmark resumes, and the keys of its entries."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sagrs.errors import EvaluationError, InputError, SagrsError
from sagrs.evaluation.workers import open_workers
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.peers import find_peer
from sagrs.experiments.sources import (
    code_digest,
    digest,
    is_users_code,
    packages_digest,
    without_folders,
)
from sagrs.plugins.discovery import explain, find
from sagrs.plugins.options import parse
from sagrs.space import Space
from sagrs.space.stored import describe

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Plain = dict[str, Any]

FORMAT = 1
PEERS_VERSION = 1  # raise it when a change to `peers` or `objective` alters a peer's run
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
                if own := keys[place]:
                    self._append(own, results[place])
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

    def _append(self, key: str, result: Plain) -> None:
        entry = json.dumps({"format": FORMAT, "key": key, "result": result})
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{entry}")  # the break first ends any line left open


def _call(function: Callable[[Job], Plain], numbered: tuple[int, Job]) -> Plain:
    return function(numbered[1])


class Keys:
    """Makes the keys of runs: digests of their options and of the code that makes them.

    A run of sagrs depends on these packages and the built-in plugins, and a peer's run does not.
    Each source file is read once, so make a new one for each benchmark.
    """

    def __init__(self, packages: Iterable[str] = ("sagrs",)) -> None:
        self._our_code = packages_digest(*packages, "sagrs_plugins")
        self._plugin_code, self._peer_code = cache(code_digest), cache(_peer_code)

    def of_terms(self, terms: Any) -> str:
        """The key of a job of ours that this plain data describes."""
        return digest(terms, self._our_code)

    def of_case(self, case: Case) -> str | None:
        """The key of a case; None if it holds Python objects, which cannot be compared later."""
        problem, method = case.problem, case.method
        try:
            terms = [_problem_terms(problem), json.dumps(method.options, sort_keys=True), case.seed]
        except TypeError:
            return None
        if isinstance(problem.objective, str):
            terms.append(self._plugin_code(problem.objective))
        if method.is_peer:
            return None if method.solve else digest(terms, self._peer_code(method.name))
        plugins = [self._plugin_code(spec, kind) for kind, spec in _plugins(method)]
        return self.of_terms([terms, plugins])


def _problem_terms(problem: Problem) -> str:
    """A problem as text. Raises TypeError for a Python object that its `source` does not cover."""

    def plain(value: Any) -> Any:
        if problem.source:
            return None
        if isinstance(value, Space) and not value.function_rules:
            return describe(value)
        if isinstance(value, np.ndarray):
            return value.tolist()
        raise TypeError

    terms = dict(vars(problem))
    if isinstance(problem.objective, str):
        terms["objective"] = without_folders(problem.objective)
    return json.dumps(terms, default=plain)


def _peer_code(name: str) -> str:
    """A digest of what a peer's run depends on. The rest of sagrs may change."""
    if is_users_code(name):
        own = [without_folders(name), code_digest(name)]
    else:
        own = [name, find_peer(name).version]
    if name == "ga":  # it runs on our generation loop
        own.append(packages_digest("sagrs.evolution"))
    return digest(own, PEERS_VERSION)


def _plugins(method: Method) -> Iterator[tuple[str, str]]:
    """The kind and spec of each plugin that a method names, also in another plugin's options."""
    options = method.options or {}
    named = [("surrogate", spec) for spec in method.surrogates]
    named += [(kind, options[kind]) for kind in ("policy", "crossover") if options.get(kind)]
    for kind, spec in named:
        yield kind, spec
        for value in parse(spec)[1].values():
            for name in value if isinstance(value, list | tuple) else str(value).split("+"):
                with contextlib.suppress(SagrsError):  # most options name no plugin
                    find(kind, parse(str(name))[0])
                    yield kind, str(name)
