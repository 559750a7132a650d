"""Where each method stands among the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from sagrs.experiments.cases import PRECISION
from sagrs.experiments.runs import Run, by_method
from sagrs.experiments.scores import losses, speedup, targets_reached


@dataclass(frozen=True)
class Standing:
    """One method in one dimension. A figure that does not apply is None."""

    dim: int
    method: str
    rank: float  # the mean, from 1, among the methods on the same problem and seed
    error: float | None  # the geometric mean
    targets: float | None  # the share reached
    speedup: float | None
    best_peer: str | None  # the one that the speed-up is over
    cpu_ms: float  # for each evaluation


def mean_ranks(runs: Sequence[Run]) -> dict[str, float]:
    """Each method's mean rank on the same problem and seed. Those that tie share their ranks."""
    from scipy.stats import rankdata  # slow to import, and workers never need it

    groups = by_method(runs)
    ranks = rankdata([losses(own) for own in groups.values()], axis=0)
    return dict(zip(groups, ranks.mean(axis=1).tolist(), strict=True))


def standings_in(dim: int, runs: Sequence[Run]) -> list[Standing]:
    """Each method's standing, from the runs of one dimension."""
    groups, ranks = by_method(runs), mean_ranks(runs)
    exact = by_method(run for run in runs if run.measure == "error")
    shares = {name: targets_reached(own) for name, own in exact.items()}
    peers = [name for name in shares if groups[name][0].is_peer]
    best_peer = max(peers, key=lambda name: shares[name][-1], default=None)
    standings = []
    for name, own in groups.items():
        rival = None if name in peers else best_peer
        errors = [max(run.loss, PRECISION) for run in own if run.is_error]
        ratio = speedup(shares[name], shares[rival]) if rival else None
        ratio = ratio and min(ratio, max(run.budget for run in own))  # one evaluation at least
        standings.append(
            Standing(
                dim,
                name,
                ranks[name],
                error=geometric_mean(errors) if errors else None,
                targets=float(shares[name][-1]) if shares else None,
                speedup=ratio,
                best_peer=rival,
                cpu_ms=1e3 * sum(r.cpu_seconds for r in own) / sum(r.evaluations for r in own),
            )
        )
    return standings
