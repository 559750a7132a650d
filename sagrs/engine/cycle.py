"""The one cycle: pool, fit, search, pick."""

from dataclasses import replace
from typing import Any

import numpy as np
from deap import base

from sagrs.arrays import Array
from sagrs.engine.evidence import Evidence, Exhausted, Suggestion
from sagrs.engine.fitting import fit
from sagrs.engine.novelty import new_rows
from sagrs.engine.presets import configure
from sagrs.engine.strategy import Step
from sagrs.evolution.toolbox import with_crossover
from sagrs.plugins.protocols import Context
from sagrs.plugins.registry import load
from sagrs.space.space import Space


class Engine:
    def __init__(
        self,
        space: Space,
        preset: str = "default",
        surrogate: Any = None,
        policy: Any = None,
        crossover: Any = None,
        toolbox: Any = None,
        noisy: bool = False,
        changing: bool = False,
        budget: int | None = None,
        **settings: Any,
    ) -> None:
        if crossover is not None:
            toolbox = with_crossover(toolbox or base.Toolbox(), load("crossover", crossover))
        configuration = configure(preset, space, toolbox, budget, settings)
        if preset in ("paper", "random-recommender") and surrogate in ("polynomial", "rbf"):
            surrogate += ",form=paper"
        self._space, self._strategy = space, configuration.strategy
        self._batch_size, self._preset = configuration.batch_size, preset
        self._surrogate = load(
            "surrogate", configuration.surrogate if surrogate is None else surrogate
        )
        self._policy = load("policy", configuration.policy if policy is None else policy)
        self._noisy = noisy

    def suggest(
        self,
        evidence: Evidence,
        state: dict[str, Any],
        count: int,
        rng: np.random.Generator,
        among: Array | None = None,
    ) -> list[Suggestion]:
        if among is not None:
            return self._cycle(Step(self._space, evidence, state, rng), count, among)
        given: list[Suggestion] = []
        queue = state.setdefault("queue", [])
        while len(given) < count:
            if not queue:
                step = Step(self._space, evidence, state, rng)
                try:
                    batch = self._cycle(step, self._batch_size or count - len(given), None)
                except Exhausted:
                    if given:
                        break
                    raise
                queue += [[s.point.tolist(), s.origin, s.predicted] for s in batch]
                continue
            point, origin, predicted = queue.pop(0)
            given.append(Suggestion(np.array(point), origin, predicted))
            evidence = replace(evidence, pending=np.vstack([evidence.pending, point]))
        return given

    def _cycle(self, step: Step, count: int, among: Array | None) -> list[Suggestion]:
        evidence, space = step.evidence, self._space
        known = np.vstack([evidence.points, evidence.pending])
        design = self._strategy.design(step)
        if among is None and len(design := design[new_rows(design, known)]):
            return [Suggestion(point, "design") for point in design]
        focus = self._strategy.focus(step)
        if len(focus.pool) > 1 or self._preset == "catalogue":
            points, values = focus.view(evidence.points[focus.pool]), evidence.values[focus.pool]
            model = fit(self._surrogate, points, values, focus.memory)
            context = Context(
                model.predict,
                model.predict_with_std,
                points,
                values,
                values.min(initial=np.inf),
                focus.view(evidence.pending),
                evidence.trials,
                step.rng,
            )

            def score(rows: Array) -> Array:
                return np.where(
                    space.allows(rows), self._policy.score(focus.view(rows), context), np.inf
                )

            rows = self._strategy.search(step, focus, model, score) if among is None else among
            rows = rows[new_rows(rows, known)]
            rows = step.rng.permutation(rows[space.allows(rows)])
            if len(rows):
                rows = rows[score(rows).argsort(kind="stable")]
                if self._preset == "plain-ga":
                    return [Suggestion(row, focus.origin) for row in rows]
                if hasattr(self._policy, "pick"):
                    rows = rows[self._policy.pick(focus.view(rows), min(count, len(rows)), context)]
                rows = rows[:count]
                predicted = model.predict(focus.view(rows)).tolist()
                return [
                    Suggestion(row, focus.origin, p) for row, p in zip(rows, predicted, strict=True)
                ]
        rows = among
        if rows is None:
            small = space.size is not None and space.size < 100_000
            rows = step.rng.permutation(space.enumerate()) if small else space.sample(100, step.rng)
        rows = rows[new_rows(rows, known)][:count]
        if not len(rows) and among is None:
            raise Exhausted("the space is used up")
        return [Suggestion(row, "fallback") for row in rows]

    def recommend(self, evidence: Evidence, state: dict[str, Any]) -> tuple[int, float] | None:
        if not self._noisy or not len(pool := evidence.ranking()[:200]):
            return None
        points = evidence.points[pool]
        means = fit(self._surrogate, points, evidence.values[pool]).predict(points)
        return int(pool[means.argmin()]), float(means.min())

    def summary(self, evidence: Evidence, state: dict[str, Any]) -> dict[str, Any]:
        return self._strategy.summary(evidence) if self._preset != "default" else {}
