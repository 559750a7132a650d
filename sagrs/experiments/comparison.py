"""What a benchmark found: the methods' order and speed-ups, the tests between them, a verdict."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING, Any

from sagrs.experiments.cases import PRECISION
from sagrs.experiments.folder import COLUMNS
from sagrs.experiments.runs import Run, by_method, grouped
from sagrs.experiments.scores import (
    PairedTest,
    Speedup,
    all_tests,
    mean_ranks,
    min_pairs,
    quartiles_and_mean,
    targets_reached,
)

if TYPE_CHECKING:
    import pandas as pd

NOTED_FALLBACKS, MAX_FALLBACKS = 0.05, 0.5  # shares of a method's points
MAX_NAMED = 5  # with more methods, the verdict speaks only of the first


@dataclass(frozen=True)
class Standing:
    """One method on one group of problems. A figure that does not apply is None."""

    group: str
    dim: int | None  # if the problems share it
    method: str
    rank: float  # the mean, from 1, among the methods on the same problem and seed
    error: float | None  # the geometric mean
    targets: float | None  # the share reached
    speedup: float | None
    interval: tuple[float, float] | None  # the speed-up's
    best_peer: str | None  # the hardest, over which the speed-up is least
    cpu_ms: float  # for each evaluation


@dataclass(frozen=True, repr=False)
class Comparison:
    """A benchmark's runs and what they show. Every method has the same problems and seeds."""

    runs: list[Run]
    baseline: str
    faults: Mapping[str, str] = field(default_factory=dict)  # found in methods before any run

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs: {self.verdict}>"

    @cached_property
    def broken(self) -> dict[str, str]:
        """The methods whose surrogate does not work, each with its fault."""
        return {
            name: f"its surrogate failed for {share:.0%} of its points"
            for name, share in self._fallbacks.items()
            if share >= MAX_FALLBACKS
        } | dict(self.faults)

    @cached_property
    def ranked(self) -> list[Run]:
        """The runs but those of broken methods, which show only how the engine gets by alone."""
        unranked = self.broken.keys() - {self.baseline}
        return [run for run in self.runs if run.method not in unranked]

    @cached_property
    def methods(self) -> dict[str, list[Run]]:
        """Each method's runs, best first: by how many others clearly beat it, then by mean rank."""
        groups = by_method(self.ranked)
        return {name: groups[name] for name in sorted(groups, key=lambda n: (self._places[n], n))}

    @cached_property
    def _places(self) -> dict[str, tuple[int, float]]:
        defeats = Counter(b for (_, b), test in self.tests.items() if test.verdict == "better")
        return {name: (defeats[name], rank) for name, rank in mean_ranks(self.ranked).items()}

    @cached_property
    def problems(self) -> dict[str, list[Run]]:
        """The runs of each problem in each dimension."""
        return grouped(self.ranked, lambda run: f"{run.problem}, {run.dim}-d")

    @cached_property
    def groups(self) -> dict[str, list[Run]]:
        """The runs of each group of problems: the dimensions in order, and then named groups."""
        runs = sorted(self.ranked, key=lambda run: (bool(run.group), not run.group and run.dim))
        return grouped(runs, lambda run: run.group_name)

    @cached_property
    def standings(self) -> list[Standing]:
        """Each method's standing in each group."""
        ranks = {group: mean_ranks(runs) for group, runs in self.groups.items()}
        return [self._standing(g, name, ranks[g][name]) for g in ranks for name in self.methods]

    def _standing(self, group: str, name: str, rank: float) -> Standing:
        runs = [run for run in self.groups[group] if run.method == name]
        errors = [max(run.loss, PRECISION) for run in runs if run.is_error]
        with_targets = [run for run in runs if len(run.targets)]
        peer, speedup = self._speedups.get((group, name), (None, None))
        return Standing(
            group,
            dim=runs[0].dim if len({run.dim for run in runs}) == 1 else None,
            method=name,
            rank=rank,
            error=geometric_mean(errors) if errors else None,
            targets=float(targets_reached(with_targets)[-1]) if with_targets else None,
            speedup=speedup.ratio if speedup else None,
            interval=speedup.interval if speedup else None,
            best_peer=peer,
            cpu_ms=1e3 * sum(r.cpu_seconds for r in runs) / sum(r.evaluations for r in runs),
        )

    @cached_property
    def _speedups(self) -> dict[tuple[str, str], tuple[str, Speedup]]:
        """By group and method: the hardest peer, and the speed-up over it."""
        found = {}
        for group, runs in self.groups.items():
            each = by_method(run for run in runs if len(run.targets))
            peers = [n for n in self.methods if n in each and each[n][0].is_peer]
            peers = [peer for peer in peers if targets_reached(each[peer])[-1]]
            for name in (n for n, own in each.items() if peers and not own[0].is_peer):
                over = {peer: Speedup.of(each[name], each[peer]) for peer in peers}
                found[group, name] = min(over.items(), key=lambda item: item[1].ratio)
        return found

    @cached_property
    def mean_speedups(self) -> dict[str, Speedup]:
        """The speed-up of each method that is no peer: the geometric mean of the groups."""
        each: dict[str, list[Speedup]] = {name: [] for name in self.methods}
        for (_, name), (_, speedup) in self._speedups.items():
            each[name].append(speedup)
        return {name: Speedup.mean(speedups) for name, speedups in each.items() if speedups}

    @property
    def speedups(self) -> dict[str, float]:
        """The `mean_speedups` as plain numbers."""
        return {name: speedup.ratio for name, speedup in self.mean_speedups.items()}

    @cached_property
    def head_to_head(self) -> dict[tuple[str, str], PairedTest]:
        """The test between each two methods over all problems; the better ranked is first."""
        return {pair: self.tests[pair] for pair in itertools.combinations(self.methods, 2)}

    @cached_property
    def tests(self) -> dict[tuple[str, str], PairedTest]:
        """The same tests, both ways round."""
        return all_tests(self.ranked)

    @cached_property
    def _fallbacks(self) -> dict[str, float]:
        return {
            name: sum(run.fallbacks for run in runs) / sum(run.evaluations for run in runs)
            for name, runs in by_method(self.runs).items()
        }

    @property
    def verdict(self) -> str:
        """A few sentences: which methods are broken, which ranks first, and which beat which."""
        sentences = [f"{name} is broken: {fault}" for name, fault in self.broken.items()]
        leader, *others = names = list(self.methods)

        def found(name: str, verdict: str) -> list[str]:
            return [n for n in names if n != name and self.tests[name, n].verdict == verdict]

        first = [name for name in names if self._places[name] == self._places[leader]]
        ranking = f"{_listed(first, 'and')} {'tie for first' if first[1:] else 'ranks first'}"
        if circle := bool(found(leader, "worse")):
            sentences.append("No method is best, since each is clearly worse than another")
        elif close := [name for name in found(leader, "unclear") if name not in first]:
            subject = leader if first[1:] else "it"
            apart = f"these runs do not set {subject} apart from {_listed(close, 'or')}"
            sentences.append(f"{ranking}, but {apart}")
        elif others:
            sentences.append(ranking)
        for name in names if len(names) <= MAX_NAMED else [leader]:
            beaten = found(name, "better")
            if beaten and (circle or name == leader or beaten != [self.baseline]):
                sentences.append(f"{name} is clearly better than {_listed(beaten, 'and')}")
            sentences += [
                f"{other} wins more of its runs against {name} ({test.tally}), but by less"
                for other in beaten
                if (test := self.tests[other, name]).wins > test.losses
            ]
        return ". ".join(sentences or [f"{leader} is the only method"]) + "."

    @property
    def notes(self) -> list[str]:
        """Sentences about whatever weakens the verdict, such as failures or too few seeds."""
        failed, empty, unaided = [], [], []
        for name, runs in self.methods.items():
            if count := sum(run.failures for run in runs):
                failed.append((name, count, sum(run.evaluations for run in runs)))
            if count := sum(run.score is None for run in runs):
                empty.append((name, count, len(runs)))
            if (share := self._fallbacks[name]) >= NOTED_FALLBACKS:
                unaided.append((name, share))
        notes = [
            *_sentence("{} had {} failures in {} evaluations", "{} {} in {}", failed),
            *_sentence("{} found nothing feasible in {} of {} runs", "{} in {} of {}", empty),
            *_sentence("{} chose {:.0%} of its points without its surrogate", "{} {:.0%}", unaided),
        ]
        if (needed := min_pairs(len(self.head_to_head))) > len(self.methods[self.baseline]):
            notes.append(f"A verdict on these methods takes {needed} runs of each: add seeds.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data, as `--json` prints them."""
        return {
            "verdict": self.verdict,
            "notes": self.notes,
            "broken": self.broken,
            "standings": [asdict(standing) for standing in self.standings],
            "speedups": self.speedups,
            "intervals": {name: each.interval for name, each in self.mean_speedups.items()},
            "head_to_head": [
                {"method": a, "against": b, "verdict": test.verdict}
                | {key: getattr(test, key) for key in ("wins", "ties", "losses", "p")}
                for (a, b), test in self.head_to_head.items()
            ],
            "problems": [
                {"problem": problem, "method": name, "measure": own[0].measure}
                | quartiles_and_mean(own)
                for problem, runs in self.problems.items()
                for name, own in by_method(runs).items()
            ],
        }

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each run."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.runs), columns=COLUMNS)

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write runs.csv, curves.csv and the page, index.html, whose path is returned."""
        from sagrs.experiments.page import write_page  # it needs the `report` extra

        return write_page(self, folder)


def _sentence(first: str, later: str, facts: Sequence[tuple[Any, ...]]) -> list[str]:
    """One sentence on all the methods' facts, if there are any. Only the first is spelt out."""
    parts = [(later if place else first).format(*fact) for place, fact in enumerate(facts)]
    return [f"{'; '.join(parts)}."] if parts else []


def _listed(names: Sequence[str], last: str) -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else names[0]
