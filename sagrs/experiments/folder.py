"""The folder in which a benchmark, or the papers' experiments, leave their page and files."""

import itertools
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from os import PathLike
from pathlib import Path

from sagrs.errors import InputError
from sagrs.experiments.runs import Run
from sagrs.files import any_file, check_writable, digest, with_digest, write_file
from sagrs.tables import csv_bytes

logger = logging.getLogger(__name__)

PAGE = "index.html"
BENCHMARK = "Benchmark"  # the title of a benchmark's page
MANIFEST = ".written.json"  # the page's title, what it shows, and each file's digests
ADVICE = "name another folder, or move that file away"
IDENTITY = ["problem", "objective", "dim", "method", "seed", "measure"]
COLUMNS = [*IDENTITY, "score", "budget", "evaluations", "cpu_seconds", "failures", "fallbacks"]


class Folder:
    """A folder of results. Its manifest lists the files that were written, and what they show.

    The page's title tells one command's folder from another's.
    """

    def __init__(self, path: str | PathLike[str], title: str) -> None:
        self.path, self._title = Path(path), title
        self._digests: dict[str, list[str]] = {}
        self._shown: set[str] = set()
        if (manifest := self.path / MANIFEST).exists():
            try:
                kept = json.loads(manifest.read_bytes())
                other, self._shown, self._digests = kept["title"], {*kept["shown"]}, kept["files"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{manifest} is not a list of sagrs's files; {ADVICE}") from None
            if other != title:
                raise InputError(f"{path} holds another command's results; name another folder")

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuse, before any run, if the page, the runs or these files could not be written."""
        self.path.mkdir(parents=True, exist_ok=True)
        for name in (PAGE, "runs.csv", "curves.csv", *names):
            check_writable(self.path / name, with_digest(self._digests.get(name, ())), ADVICE)

    def shows_more_than(self, shown: set[str]) -> bool:
        """Whether the page that is there shows any result that is not among these."""
        return (self.path / PAGE).exists() and not self._shown <= shown

    def write(self, files: Mapping[str, bytes], shown: set[str]) -> Path:
        """Write the files and return the page's path. Any that show more move to a subfolder."""
        self.check(files)
        if self.shows_more_than(shown):
            self._set_aside({*files, *self._digests})
        # The manifest comes first, with old and new digests, so that it is true after a crash.
        listed = {n: [*self._digests.get(n, ()), digest(c)][-2:] for n, c in files.items()}
        manifest = {"title": self._title, "shown": sorted(shown), "files": listed}
        write_file(self.path / MANIFEST, json.dumps(manifest).encode(), any_file)
        for name, content in files.items():
            write_file(self.path / name, content, with_digest(self._digests.get(name, ())), ADVICE)
        return self.path / PAGE

    def _set_aside(self, names: set[str]) -> None:
        places = (self.path / f"earlier-{number}" for number in itertools.count(1))
        aside = next(place for place in places if not place.exists())
        aside.mkdir()
        for file in list(self.path.iterdir()):
            if file.name in names:
                file.rename(aside / file.name)
        logger.warning("The earlier page may show other runs, so it is kept in %s.", aside)


def run_files(runs: Sequence[Run]) -> dict[str, bytes]:
    """The content of runs.csv and curves.csv, by name."""
    identity = attrgetter(*IDENTITY)
    steps = ([*identity(run), *change] for run in runs for change in run.changes)
    return {
        "runs.csv": csv_bytes(COLUMNS, map(attrgetter(*COLUMNS), runs)),
        "curves.csv": csv_bytes([*IDENTITY, "evaluation", "score"], steps),
    }
