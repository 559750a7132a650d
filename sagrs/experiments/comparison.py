"""What a benchmark found."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING, Any

from sagrs.experiments.export import as_dataframe, write_csv
from sagrs.experiments.runs import Run, by, by_method
from sagrs.experiments.scores import Duel, duels, fewest_pairs, losses, spread
from sagrs.experiments.standings import Standing, mean_ranks, standings_in

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    """Every method's runs, on the same problems and seeds, in the same order."""

    runs: list[Run]
    baseline: str

    @cached_property
    def methods(self) -> dict[str, list[Run]]:
        """The best first."""
        groups, ranks = by_method(self.runs), mean_ranks(self.runs)
        return {name: groups[name] for name in sorted(ranks, key=ranks.__getitem__)}

    @cached_property
    def problems(self) -> dict[str, list[Run]]:
        return by(self.runs, lambda run: f"{run.problem}, {run.dim}-d")

    @cached_property
    def standings(self) -> list[Standing]:
        dims = by(self.runs, lambda run: run.dim)
        return [standing for dim in sorted(dims) for standing in standings_in(dim, dims[dim])]

    @cached_property
    def speedups(self) -> dict[str, float]:
        """The geometric mean over the dimensions, for each method that is no peer."""
        each = {
            name: [s.speedup for s in self.standings if s.method == name and s.speedup is not None]
            for name in self.methods
        }
        return {name: geometric_mean(v) if all(v) else 0.0 for name, v in each.items() if v}

    @cached_property
    def head_to_head(self) -> dict[tuple[str, str], Duel]:
        """Over all problems, for each two methods; the better ranked stands first."""
        pairs = list(itertools.combinations(self.methods, 2))
        loss = {name: losses(runs) for name, runs in self.methods.items()}
        return dict(zip(pairs, duels([(loss[a], loss[b]) for a, b in pairs]), strict=True))

    def against_baseline(self, runs: Sequence[Run]) -> dict[str, Duel]:
        loss = {name: losses(own) for name, own in by_method(runs).items()}
        theirs = loss.pop(self.baseline)
        return dict(zip(loss, duels([(ours, theirs) for ours in loss.values()]), strict=True))

    @property
    def verdict(self) -> str:
        """Who ranks first, and who clearly beats whom."""
        leader, *others = names = list(self.methods)
        better = [pair for pair, duel in self.head_to_head.items() if duel.verdict == "better"]
        sentences = [f"{leader} ranks first"]
        if close := [name for name in others if (leader, name) not in better]:
            sentences[0] += f", but these runs do not set it apart from {_listed(close, 'or')}"
        for name in names if len(names) <= 5 else [leader]:
            beaten = [loser for winner, loser in better if winner == name]
            if beaten and (name == leader or beaten != [self.baseline]):
                sentences.append(f"{name} is clearly better than {_listed(beaten, 'and')}")
        return ". ".join(sentences) + "."

    @property
    def notes(self) -> list[str]:
        notes = []
        for name, runs in self.methods.items():
            total = sum(run.evaluations for run in runs)
            if failures := sum(run.failures for run in runs):
                notes.append(f"{name} had {failures} failures in {total} evaluations.")
            if empty := sum(run.score is None for run in runs):
                notes.append(f"{name} found nothing feasible in {empty} of {len(runs)} runs.")
            if (share := sum(run.fallbacks for run in runs) / total) >= 0.05:
                notes.append(f"{name} chose {share:.0%} of its points without its surrogate.")
        if (fewest := fewest_pairs(len(self.head_to_head))) > len(self.methods[self.baseline]):
            notes.append(f"A verdict on these methods takes {fewest} runs of each: add seeds.")
        return notes

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs: {self.verdict}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "notes": self.notes,
            "standings": [asdict(standing) for standing in self.standings],
            "speedups": self.speedups,
            "head_to_head": [
                {"method": a, "against": b, "verdict": duel.verdict}
                | {key: getattr(duel, key) for key in ("wins", "ties", "losses", "p")}
                for (a, b), duel in self.head_to_head.items()
            ],
            "problems": [
                {"problem": problem, "method": name, "measure": own[0].measure, **spread(own)}
                for problem, runs in self.problems.items()
                for name, own in by_method(runs).items()
            ],
        }

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each run."""
        return as_dataframe(self.runs)

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write runs.csv, curves.csv and the page, index.html, whose path is returned."""
        from sagrs.experiments.bench_page import write_bench_page

        write_csv(self.runs, Path(folder))
        return write_bench_page(self, Path(folder) / "index.html")


def _listed(names: Sequence[str], last: str) -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else names[0]
