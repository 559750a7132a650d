import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import OptimizeResult
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from sagrs import (
    Choice,
    Fixed,
    InputError,
    Integer,
    Mixture,
    Optimizer,
    Outcome,
    Real,
    StudyError,
)

BOX = [(-1, 2)] * 2


@pytest.fixture(params=["memory", "file"])
def make(request, tmp_path):
    study = tmp_path / "study.db" if request.param == "file" else None
    return lambda space=BOX, **options: Optimizer(space, seed=1, study=study, **options)


def run(optimizer, objective, count):
    for _ in range(count):
        for trial in optimizer.ask():
            optimizer.tell(trial, objective(trial.x))
    return optimizer


def sphere(x):
    return (x**2).sum()


def test_eight_asks_are_spread_and_may_be_told_in_reverse(make):
    optimizer = make()
    trials = [optimizer.ask()[0] for _ in range(8)]
    assert pdist([trial.x for trial in trials]).min() > 0.1
    for trial in reversed(trials):
        optimizer.tell(trial.number, sphere(trial.x))
    assert [t.value for t in optimizer.trials] == [sphere(t.x) for t in trials]
    assert optimizer.best.value == min(sphere(t.x) for t in trials)
    assert (optimizer.nfev, optimizer.pending) == (8, [])


def test_a_second_tell_may_repeat_the_first_but_not_contradict_it(make):
    optimizer = make()
    [trial] = optimizer.ask()
    optimizer.tell(trial, 1.5)
    optimizer.tell(trial, 1.5)
    with pytest.raises(StudyError, match=r"trial 1 has the value 1\.5.*amend"):
        optimizer.tell(trial, 2.5)
    assert [version.value for version in optimizer.versions(1)] == [1.5]


def test_a_trial_of_another_optimizer_is_refused(make):
    optimizer = make()
    optimizer.ask()
    with pytest.raises(StudyError, match="another"):
        optimizer.tell(Optimizer(BOX, seed=2).ask()[0], 1)
    with pytest.raises(StudyError, match="no trial 0; its trials are 1 to 1"):
        optimizer.tell(0, 1)


def test_overwriting_a_setting_leaves_the_record_alone():
    plain, named = Optimizer(BOX), Optimizer({"m": Mixture(["a", "b"])})
    plain.ask()[0].x[:] = 99
    named.ask()[0].x["m"]["a"] = 99
    assert plain.trials[0].x.max() <= 2
    assert named.trials[0].x["m"]["a"] <= 1


def test_a_finite_space_is_used_up_exactly():
    optimizer = run(Optimizer([Integer(0, 2)] * 2), sphere, 20)
    assert len({tuple(trial.x) for trial in optimizer.trials}) == optimizer.nfev == 9
    assert "the space is used up" in optimizer.result().message


def test_a_space_with_nothing_to_vary_has_one_trial(make):
    optimizer = run(make({"a": Real(2, 2), "b": Fixed("x")}), lambda x: x["a"], 3)
    assert [(trial.x, trial.value) for trial in optimizer.trials] == [({"a": 2, "b": "x"}, 2)]
    assert optimizer.result().message == "the space is used up"


def test_every_proposal_obeys_the_rules_after_rounding():
    space = {"x": Real(0, 4, step=0.1), "y": Integer(0, 4), "m": Mixture(list("abcdefgh"))}
    optimizer = Optimizer(space, rules=["x < y", lambda x: x["x"] * x["y"] <= 2], seed=1)
    for x in [trial.x for trial in run(optimizer, lambda x: -x["x"], 25).trials]:
        assert x["x"] < x["y"]
        assert x["x"] * x["y"] <= 2
        assert math.fsum(x["m"].values()) == pytest.approx(1, abs=1e-14)


def test_the_setting_really_used_is_kept_beside_the_one_asked_for(make):
    start = {"heat": 30.3, "n": 2}
    optimizer = make({"heat": Real(20, 40, step=0.1), "n": Integer(1, 3)}, x0=start)
    optimizer.tell(optimizer.ask()[0], 1, x={"heat": 30.44})
    assert (optimizer.best.x, optimizer.best.asked) == ({"heat": 30.44, "n": 2}, start)
    assert optimizer.ask()[0].origin != "start"


def test_starting_points_come_first_and_once(make):
    trials = make(x0=[[0, 0], [1, 2], [0, 0]]).ask(3)
    assert [trial.x.tolist() for trial in trials[:2]] == [[0, 0], [1, 2]]
    assert trials[2].origin != "start"
    with pytest.raises(InputError, match=r"x0: \[0, 3\] lies outside"):
        make(x0=[0, 3])


def test_amending_and_retracting_change_the_best_and_keep_the_history(make):
    optimizer = make()
    for trial, value in zip(optimizer.ask(3), [0.052, 3.0, 4.0], strict=True):
        optimizer.tell(trial, Outcome(value, [-1]))
    optimizer.amend(1, 5.2, note="slipped a decimal point")
    assert optimizer.best.number == 2
    optimizer.retract(2)
    assert (optimizer.best.number, optimizer.nfev) == (3, 2)
    assert [(t.value, t.constraints) for t in optimizer.versions(1)] == [
        (0.052, (-1,)),
        (5.2, (-1,)),
    ]
    assert [t.value for t in optimizer.versions(2)] == [3.0, None]
    with pytest.raises(StudyError, match="was retracted"):
        optimizer.tell(2, 3.0)


def test_the_search_forgets_an_amended_value():
    optimizer = Optimizer([(0, 1)], seed=1)
    for x in np.linspace(0, 1, 9):
        optimizer.add([x], -100 if x == 1 else (x - 0.3) ** 2)
    run(optimizer, lambda x: (x - 0.3) ** 2, 1).amend(9, 0.49)
    assert run(optimizer, lambda x: (x - 0.3) ** 2, 6).best.x == pytest.approx(0.3, abs=0.02)


def test_a_result_outside_the_bounds_is_best_only_once_they_are_widened(make):
    optimizer = make()
    optimizer.add([5, 5], -1)
    assert optimizer.result().message == "no result lies within the bounds and rules"
    run(optimizer, lambda x: sphere(x - 5), 8)
    assert all(trial.x.max() <= 2 for trial in optimizer.trials[1:])
    assert optimizer.best.value >= 18
    optimizer.change_space([(0, 6)] * 2)
    assert (optimizer.best.number, optimizer.nfev) == (1, 8)


def test_a_result_that_breaks_a_rule_only_off_the_grid_is_not_the_best():
    optimizer = Optimizer(
        {"x": Real(0, 3, step=0.1), "depth": Choice([None, 3])}, rules="x <= 2 or depth != None"
    )
    optimizer.add({"x": 2.04, "depth": None}, 1)
    optimizer.add({"x": 2.04, "depth": 3}, 2)
    assert optimizer.best.value == 2


def test_results_with_an_option_that_was_dropped_stay_on_record(make):
    optimizer = make({"c": Choice(["a", "b", "c"]), "x": (0, 1)})
    optimizer.add({"c": "a", "x": 0}, -1)
    optimizer.change_space({"c": Fixed("b"), "x": (0, 1)})
    run(optimizer, lambda x: x["x"], 4)
    assert [trial.x["c"] for trial in optimizer.trials] == list("abbbb")
    assert optimizer.best.x["c"] == "b"


def test_the_best_is_feasible_or_the_result_says_that_nothing_was(make):
    optimizer = make(maximize=True)
    for trial, outcome in zip(
        optimizer.ask(4), [9, Outcome(8, [0.1]), Outcome(7, [math.nan]), None], strict=True
    ):
        optimizer.tell(trial, outcome)
    result = optimizer.result()
    assert (result.success, result.x, result.message) == (False, None, "nothing was feasible")
    optimizer.add([0, 0], Outcome(2, [0]))
    optimizer.add([0, 1], Outcome(1, [-1]))
    assert optimizer.result().fun == 2
    assert [trial.value for trial in optimizer.ranking()] == [2, 1]


def test_a_budget_counts_pending_trials_but_not_imported_ones(make):
    optimizer = make(budget=6)
    optimizer.add([0, 0], 1)
    assert [len(optimizer.ask(4)) for _ in range(3)] == [4, 2, 0]


def test_a_lowered_budget_holds_for_unfinished_trials_too_and_is_not_kept(tmp_path):
    first = Optimizer([(0, 1)], study=tmp_path / "s.db")
    first.release(first.ask(4))
    assert len(Optimizer(None, study=first.path, budget=2).ask(4)) == 2
    assert len(Optimizer(None, study=first.path).ask(4)) == 2


def test_released_trials_come_back_first_unless_the_space_has_left_them(make):
    optimizer = make(x0=[[0, 0], [2, 2]])
    optimizer.release(optimizer.ask(2, claim=True))
    optimizer.change_space([(-1, 1)] * 2)
    assert [trial.number for trial in optimizer.ask(3)] == [1]
    assert optimizer.trials[1].state == "retracted"


@pytest.mark.parametrize("form", [list, np.array])
def test_asking_among_given_settings(form):
    optimizer = Optimizer(BOX, seed=1)
    optimizer.add([2, 2], 1)
    trials = optimizer.ask(3, among=form([[2, 2], [-1, 2], [9, 9]]))
    assert [trial.x.tolist() for trial in trials] == [[-1, 2]]


def test_maximising_mirrors_minimising():
    low = run(Optimizer(BOX, seed=1), sphere, 15).trials
    high = run(Optimizer(BOX, seed=1, maximize=True), lambda x: -sphere(x), 15).trials
    assert [(t.value, t.predicted) for t in low] == [
        (-t.value, t.predicted and -t.predicted) for t in high
    ]


def test_a_result_is_scipys_with_the_history():
    result = run(Optimizer(BOX, seed=1), sphere, 20).result("done")
    assert isinstance(result, OptimizeResult)
    assert (result.fun, result.fun_is, result.nfev) == (sphere(result.x), "measured", 20)
    frame = result.to_dataframe().dropna(subset="predicted")
    assert result.accuracy == {
        "count": len(frame),
        "rank_correlation": pytest.approx(spearmanr(frame.predicted, frame.value).statistic),
        "median_error": (frame.predicted - frame.value).abs().median(),
    }


def test_with_noise_the_result_labels_predicted_and_measured_apart():
    noise = np.random.default_rng(1)
    optimizer = Optimizer([(-3, 3)], seed=1, noisy=True, maximize=True)
    result = run(optimizer, lambda x: 10 - sphere(x) + noise.normal(), 40).result()
    assert result.fun_is == "predicted"
    assert 9 < result.fun < optimizer.best.value
    assert f"predicted; trial {result.best.number} measured" in repr(result)


def test_a_result_shows_text_as_text_in_a_notebook():
    result = run(Optimizer({"c": Choice(["<script>"])}), len, 1).result()
    assert "c=&lt;script&gt;" in result._repr_html_()


def test_asking_and_telling_leave_the_slow_imports_alone(tmp_path):
    code = (
        "import sagrs, sys; o = sagrs.Optimizer([(0, 1)], study='a.db'); o.tell(o.ask()[0], 1); "
        "print([m for m in ('pandas', 'sklearn', 'sagrs.loop.result') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"[]"


def test_a_misspelt_option_is_compared_with_the_optimizers_own():
    with pytest.raises(InputError, match="did you mean 'maximize'"):
        Optimizer([(0, 1)], maximise=True)
