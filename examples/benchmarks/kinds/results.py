"""The comparison of sagrs with a kind's peer, and the table of such comparisons."""

from dataclasses import dataclass

import numpy as np

from kind import Kind

COLUMNS = [
    *("Kind of problem", "Hardest peer", "Speed-up", "Score: sagrs", "peer"),
    *("CPU ms an evaluation: sagrs", "peer", "ratio", "Runs"),
]


class Summary:
    """One solver's mean scores along the budget, and its own CPU time for each evaluation."""

    def __init__(self, results):
        self.curve = np.mean([result["scores"] for result in results], axis=0)
        seconds = sum(result["seconds"] for result in results)
        self.milliseconds = 1000 * seconds / sum(result["evaluations"] for result in results)


@dataclass(frozen=True)
class Comparison:
    kind: Kind
    ours: Summary
    theirs: Summary
    runs: int

    @property
    def speedup(self):
        """None if a score of 0 leaves it undefined."""
        return self.kind.speedup(self.ours.curve, self.theirs.curve)

    def cells(self):
        ours, theirs, full = self.ours, self.theirs, len(self.kind.names) * self.kind.seeds
        times = ours.milliseconds, theirs.milliseconds, ours.milliseconds / theirs.milliseconds
        return [
            self.kind.title,
            self.kind.peer.title,
            f"{self.speedup:.2f}" if self.speedup else "–",
            *(f"{summary.curve[-1]:.3f}" for summary in (ours, theirs)),
            *(np.format_float_positional(time, 2, fractional=False, trim="-") for time in times),
            str(full) if self.runs == full else f"{self.runs} of {full}",
        ]


def markdown(comparisons):
    alignment = ["---"] * 2 + ["---:"] * (len(COLUMNS) - 2)
    rows = [COLUMNS, alignment, *(comparison.cells() for comparison in comparisons)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
