"""What a benchmark found: the order of its methods, the tests between them, and a verdict."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import Any

from sagrs.experiments.runs import Run, by_method, grouped
from sagrs.experiments.scores import (
    PairedTest,
    fewest_pairs,
    losses,
    paired_tests,
    quartiles_and_mean,
)
from sagrs.experiments.standings import Standing, mean_ranks, standings_in

NOTED_FALLBACKS, MOST_FALLBACKS = 0.05, 0.5  # shares of a method's points
MOST_NAMED = 5  # with more methods, the verdict speaks only of the first


@dataclass(frozen=True, repr=False)
class Findings:
    """The statistics of runs. Every method has the same problems and seeds, in the same order."""

    runs: list[Run]
    baseline: str
    faults: Mapping[str, str] = field(default_factory=dict)  # found in methods before any run

    @cached_property
    def broken(self) -> dict[str, str]:
        """The methods whose surrogate does not work, each with its fault."""
        return {
            name: f"its surrogate failed for {share:.0%} of its points"
            for name, share in self._fallbacks.items()
            if share >= MOST_FALLBACKS
        } | dict(self.faults)

    @cached_property
    def ranked(self) -> list[Run]:
        """The runs but those of broken methods, which show only how the engine gets by alone."""
        unranked = self.broken.keys() - {self.baseline}
        return [run for run in self.runs if run.method not in unranked]

    @cached_property
    def methods(self) -> dict[str, list[Run]]:
        """Each method's runs, best first: by how many others clearly beat it, then by mean rank."""
        groups, ranks = by_method(self.ranked), mean_ranks(self.ranked)
        defeats = Counter(b for (_, b), test in self._tests.items() if test.verdict == "better")
        return {name: groups[name] for name in sorted(ranks, key=lambda n: (defeats[n], ranks[n]))}

    @cached_property
    def problems(self) -> dict[str, list[Run]]:
        """The runs of each problem in each dimension."""
        return grouped(self.ranked, lambda run: f"{run.problem}, {run.dim}-d")

    @cached_property
    def standings(self) -> list[Standing]:
        """Each method's standing in each dimension."""
        dims, order = grouped(self.ranked, lambda run: run.dim), list(self.methods)
        found = (standing for dim, runs in dims.items() for standing in standings_in(dim, runs))
        return sorted(found, key=lambda standing: (standing.dim, order.index(standing.method)))

    @cached_property
    def speedups(self) -> dict[str, float]:
        """The speed-up of each method that is no peer: the geometric mean of the dimensions."""
        each = {
            name: [s.speedup for s in self.standings if s.method == name and s.speedup is not None]
            for name in self.methods
        }
        return {name: geometric_mean(v) if all(v) else 0.0 for name, v in each.items() if v}

    @cached_property
    def head_to_head(self) -> dict[tuple[str, str], PairedTest]:
        """The test between each two methods over all problems; the better ranked is first."""
        return {pair: self._tests[pair] for pair in itertools.combinations(self.methods, 2)}

    @cached_property
    def _tests(self) -> dict[tuple[str, str], PairedTest]:
        loss = {name: losses(runs) for name, runs in by_method(self.ranked).items()}
        pairs = list(itertools.combinations(loss, 2))
        found = dict(zip(pairs, paired_tests([(loss[a], loss[b]) for a, b in pairs]), strict=True))
        return found | {(b, a): test.reversed() for (a, b), test in found.items()}

    def paired_test(self, method: str, against: str) -> PairedTest:
        return self._tests[method, against]

    @cached_property
    def _fallbacks(self) -> dict[str, float]:
        return {
            name: sum(run.fallbacks for run in runs) / sum(run.evaluations for run in runs)
            for name, runs in by_method(self.runs).items()
        }

    def against_baseline(self, runs: Sequence[Run]) -> dict[str, PairedTest]:
        """The test of each other method against the baseline, on these runs."""
        loss = {name: losses(own) for name, own in by_method(runs).items()}
        theirs = loss.pop(self.baseline)
        return dict(
            zip(loss, paired_tests([(ours, theirs) for ours in loss.values()]), strict=True)
        )

    @property
    def verdict(self) -> str:
        """A few sentences: which methods are broken, which ranks first, and which beat which."""
        sentences = [f"{name} is broken: {fault}" for name, fault in self.broken.items()]
        leader, *others = names = list(self.methods)

        def found(name: str, verdict: str) -> list[str]:
            return [n for n in names if n != name and self.paired_test(name, n).verdict == verdict]

        if circle := bool(found(leader, "worse")):
            sentences.append("No method is best, since each is clearly worse than another")
        elif close := found(leader, "unclear"):
            apart = f"these runs do not set it apart from {_listed(close, 'or')}"
            sentences.append(f"{leader} ranks first, but {apart}")
        elif others:
            sentences.append(f"{leader} ranks first")
        for name in names if len(names) <= MOST_NAMED else [leader]:
            beaten = found(name, "better")
            if beaten and (circle or name == leader or beaten != [self.baseline]):
                sentences.append(f"{name} is clearly better than {_listed(beaten, 'and')}")
            sentences += [
                f"{other} wins more of its runs against {name} ({test.tally}), but by less"
                for other in beaten
                if (test := self.paired_test(other, name)).wins > test.losses
            ]
        return ". ".join(sentences or [f"{leader} is the only method"]) + "."

    @property
    def notes(self) -> list[str]:
        """Sentences about whatever weakens the verdict, such as failures or too few seeds."""
        notes = []
        for name, runs in self.methods.items():
            total = sum(run.evaluations for run in runs)
            if failures := sum(run.failures for run in runs):
                notes.append(f"{name} had {failures} failures in {total} evaluations.")
            if empty := sum(run.score is None for run in runs):
                notes.append(f"{name} found nothing feasible in {empty} of {len(runs)} runs.")
            if (share := self._fallbacks[name]) >= NOTED_FALLBACKS:
                notes.append(f"{name} chose {share:.0%} of its points without its surrogate.")
        if (fewest := fewest_pairs(len(self.head_to_head))) > len(self.methods[self.baseline]):
            notes.append(f"A verdict on these methods takes {fewest} runs of each: add seeds.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data, as `--json` prints them."""
        return {
            "verdict": self.verdict,
            "notes": self.notes,
            "broken": self.broken,
            "standings": [asdict(standing) for standing in self.standings],
            "speedups": self.speedups,
            "head_to_head": [
                {"method": a, "against": b, "verdict": test.verdict}
                | {key: getattr(test, key) for key in ("wins", "ties", "losses", "p")}
                for (a, b), test in self.head_to_head.items()
            ],
            "problems": [
                {
                    "problem": problem,
                    "method": name,
                    "measure": own[0].measure,
                    **quartiles_and_mean(own),
                }
                for problem, runs in self.problems.items()
                for name, own in by_method(runs).items()
            ],
        }


def _listed(names: Sequence[str], last: str) -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else names[0]
