"""Whatever happens to a study, its file, its memory and its export agree."""

import math
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from sagrs import Optimizer, SagrsError, load_study

ROLES = {"objectives": {"yield": "max", "cost": "min"}, "constraints": "sag <= 1"}
NUMBERS = st.sampled_from([0.0, 1.0, 2.0, 1 / 3, math.nan])
RESULTS = st.none() | st.dictionaries(st.sampled_from(["yield", "cost", "sag", "lot"]), NUMBERS)
VERBS = st.sampled_from(["tell", "tell", "amend", "replicate", "retract", "retry"])


def act(study, verb, number, result):
    with suppress(SagrsError):
        if verb == "retract":
            study.retract(number)
        elif verb == "retry":
            study.retry()
        else:
            getattr(study, verb)(number, result, missing="wait")


@settings(max_examples=15)
@given(st.lists(st.tuples(VERBS, st.integers(1, 3), RESULTS), min_size=4, max_size=12))
def test_any_history_gives_the_true_front_and_an_export_that_says_nothing_new(steps):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.db")
        studies = [Optimizer([(0, 3)], x0=[[1], [2], [3]], study=s, **ROLES) for s in (None, path)]
        for study in studies:
            study.ask(3)
            for step in steps:
                act(study, *step)
                study.best  # noqa: B018 (the front is kept up step by step)
        memory, file = studies[0], load_study(path)
        assert [(t, t.state, t.error) for t in file.trials] == [
            (t, t.state, t.error) for t in memory.trials
        ]
        points = {
            t.number: (-t.outputs["yield"], t.outputs["cost"])
            for t in memory.trials
            if t.state == "complete" and t.outputs.get("sag", 2) <= 1
        }
        undominated = {
            number
            for number, p in points.items()
            if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points.values())
        }
        assert {t.number for t in memory.front} == {t.number for t in file.front} == undominated
        file.export_csv(export := path.with_suffix(".csv"))
        assert file.read_sheet(export).trials == file.read_sheet(export, amend=True).trials == []
