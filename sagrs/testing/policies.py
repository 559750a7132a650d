"""What the engine counts on in a policy."""

from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model
from sagrs.plugins.protocols import Context
from sagrs.plugins.registry import load_plugin
from sagrs.testing.tools import (
    CheckSkipped,
    Make,
    bowl,
    require,
    require_a_guided_search,
    unit_points,
)

CANDIDATES = unit_points(30, 2, seed=1)
LONGEST_WAIT = 1000  # generations


def _context(pending: int = 2, factor: float = 1.0) -> Context:
    points = unit_points(12, 2)
    values = factor * bowl(points)
    model = Model(load_plugin("surrogate", "rbf"), points, values)
    return Context(
        predict=model.predict,
        predict_with_std=model.predict_with_std,
        points=points,
        values=values,
        best=values.min(),
        pending=unit_points(pending, 2, seed=2),
        step=len(points) + pending,
        rng=np.random.default_rng(0),
    )


def _choice(policy: Any, candidates: Array, context: Context) -> list[int]:
    """Which three candidates the engine would evaluate."""
    order = np.argsort(np.ravel(policy.score(candidates, context)), kind="stable")
    picked = policy.pick(candidates[order], 3, context) if hasattr(policy, "pick") else [0, 1, 2]
    return list(order[picked].tolist())


def _scores(policy: Any, candidates: Array, context: Context) -> Any:
    """The policy's scores, which must be one number for each candidate."""
    scores = policy.score(candidates.copy(), context)
    shape, count = np.shape(scores), len(candidates)
    require(shape == (count,), f"score gave the shape {shape} for {count} candidates")
    require(not np.isnan(scores).any(), "a score is NaN")
    return scores


def scores_one_number_a_candidate(make: Make) -> None:
    for count, pending in (1, 0), (30, 0), (30, 2):
        _scores(make(), CANDIDATES[:count], _context(pending))


def tells_candidates_apart(make: Make) -> None:
    if hasattr(policy := make(), "pick"):
        raise CheckSkipped("it picks for itself")
    scores = policy.score(CANDIDATES.copy(), _context())
    require(len(np.unique(scores)) > 1, "it gives every candidate the same score")


def picks_as_many_as_asked(make: Make) -> None:
    if not hasattr(make(), "pick"):
        raise CheckSkipped("no pick")
    for count, offered, pending in (1, 1, 0), (1, 30, 0), (4, 30, 2), (30, 30, 2):
        picked = np.asarray(make().pick(CANDIDATES[:offered].copy(), count, _context(pending)))
        case = f"asked for {count} of {offered}, pick gave {picked.tolist()}"
        require(picked.dtype.kind in "iu", f"{case}, which are not indices")
        require(picked.shape == (count,), case)
        require(len(set(picked) & set(range(offered))) == count, f"{case}: repeated or absent")


def leaves_its_arguments_alone(make: Make) -> None:
    candidates, context, fresh = CANDIDATES.copy(), _context(), _context()
    _choice(make(), candidates, context)
    require(np.array_equal(candidates, CANDIDATES), "it changed the candidates")
    for name in "points", "values", "pending":
        same = np.array_equal(getattr(context, name), getattr(fresh, name))
        require(same, f"it changed context.{name}")


def is_repeatable(make: Make) -> None:
    policy = make()
    first, second = (_choice(policy, CANDIDATES.copy(), _context()) for _ in range(2))
    require(first == second, "one context gave two choices; keep no state, and use context.rng")


def works_in_any_units(make: Make) -> None:
    usual = _choice(make(), CANDIDATES.copy(), _context())
    for factor in 2.0**-60, 2.0**60:  # powers of two, so that rounding stays the same
        scaled = _choice(make(), CANDIDATES.copy(), _context(factor=factor))
        require(scaled == usual, f"it chooses differently with the values × {factor:.0e}")


def evaluates_some_generation(make: Make) -> None:
    policy = make()
    if not hasattr(policy, "evaluates"):
        raise CheckSkipped("no evaluates")
    evaluated = any(map(policy.evaluates, range(1, LONGEST_WAIT + 1)))
    require(evaluated, f"it evaluates none of the first {LONGEST_WAIT} generations")


def values_what_extends_a_front(make: Make) -> None:
    """The model here predicts a candidate's coordinates as its objectives."""
    policy = _for_fronts(make)
    for count in 2, 3, 6:
        front = 0.9 - 0.5 * np.eye(count)
        candidates = np.outer([0.95, 0.3, 1.5], np.ones(count))  # only the second gains
        context = replace(
            _context(pending=0),
            predict=np.copy,
            predict_with_std=lambda X: (X.copy(), np.full_like(X, 0.01)),
            points=front,
            values=front,
            pending=front[:0],
            front=front,
            reference=np.ones(count),
        )
        complaint = f"with {count} objectives, it prefers a candidate that the front dominates"
        require(np.argmin(_scores(policy, candidates, context)) == 1, complaint)


def guides_a_search_for_a_front(make: Make) -> None:
    options = {"policy": _for_fronts(make), "objectives": ["min", "min"]}
    require_a_guided_search(lambda x: (bowl(x), bowl(1 - x)), **options)


def _for_fronts(make: Make) -> Any:
    if not getattr(policy := make(), "several_objectives", False):
        raise CheckSkipped("no several_objectives")
    return policy


def guides_a_search(make: Make) -> None:
    require_a_guided_search(surrogate="rbf", policy=make())
