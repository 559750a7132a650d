"""After an edit, one measurement settles whether the earlier results still count."""

import itertools
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import sagrs
from sagrs.evaluation.pool import Inline

BOX = [(-1, 1)] * 2


@pytest.fixture
def run(tmp_path):
    return partial(sagrs.minimize, space=BOX, seed=1, study=tmp_path / "s.db")


def bowl(x, centre=0.5, floor=0, scale=1, unused=None):
    return scale * (((x - centre) ** 2).sum() + floor)


def outdated(result):
    return [trial.number for trial in result.history if trial.outdated]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("scale", [1, 1e-18])
def test_after_new_data_the_earlier_trials_are_on_record_and_never_the_answer(run, scale, workers):
    old, new = partial(bowl, scale=scale), partial(bowl, centre=-0.5, floor=1, scale=scale)
    before = run(old, budget=15)
    result = run(new, budget=39, executor=Inline(), workers=workers)
    assert result.history[15].x.tolist() == before.x.tolist()
    assert result.history[:15] == before.history
    assert [t.value for t in result.history[:15]] == [t.value for t in before.history]
    assert (result.nfev, outdated(result)) == (39, [*range(1, 16)])
    assert result.fun == new(result.x) == pytest.approx(scale, rel=0.02, abs=0)
    reopened = sagrs.load_study(result.study)
    assert reopened.best == result.best
    assert min(trial.number for trial in reopened.ranking()) == 16
    assert run(new, budget=39).history == result.history


@pytest.mark.parametrize("edit", [{"unused": 1}, {"scale": 1 + 1e-14}])
def test_an_edit_that_changes_no_value_costs_one_evaluation(run, edit):
    before = run(partial(bowl), budget=8)
    for budget in (10, 12):
        result = run(partial(bowl, **edit), budget=budget)
    assert [t.number for t in result.history if (t.x == before.x).all()][1:] == [9]
    assert (result.nfev, outdated(result)) == (12, [])


@pytest.mark.parametrize("limit", [{"budget": 9}, {"target": 0.9, "budget": 12}, {"stall": 1}])
def test_a_run_that_had_ended_does_not_give_its_old_answer(run, limit):
    run(partial(bowl), budget=8)
    result = run(partial(bowl, floor=1), **limit)
    assert result.fun == bowl(result.x, floor=1)


@pytest.mark.parametrize("floor", [0, 1])
def test_a_spent_budget_is_kept_and_the_old_results_are_no_success_until_checked(
    run, floor, caplog
):
    before, edited = run(partial(bowl), budget=8), partial(bowl, floor=floor, unused=1)
    for _ in range(2):
        caplog.clear()
        unchecked = run(edited, budget=8)
        assert "out of date" in caplog.text
    for result in unchecked, sagrs.load_study(before.study).result():
        assert (result.nfev, result.success, result.best) == (8, False, before.best)
        assert "from before" in repr(result)
    result = run(edited, budget=9)
    assert (result.nfev, result.success, result.fun) == (9, True, edited(result.x))


def test_a_failed_check_is_not_repeated_beyond_the_budget(run):
    def flaky(x, failures=()):
        return failures.pop() if failures else bowl(x)

    run(partial(flaky), budget=8)
    result = run(partial(flaky, failures=[None]), budget=9)
    assert (result.nfev, result.success) == (9, False)


@pytest.mark.parametrize("way", ["sheet", "amend", "in parts"])
@pytest.mark.parametrize(("shift", "lost"), [(0, []), (1, [1, 2, 3])])
def test_a_check_is_judged_however_it_is_told(tmp_path, way, shift, lost):
    roles = {"objectives": {"a": "min", "b": "min"}, "study": tmp_path / "s.db"}
    before = sagrs.Optimizer(BOX, fingerprint="1", **roles)
    for trial in before.ask(3):
        before.tell(trial, {"a": 1, "b": 2})
    study = sagrs.Optimizer(BOX, fingerprint="2", **roles)
    [check] = study.ask()
    if way == "sheet":
        (tmp_path / "sheet.csv").write_text(f"trial,a,b\n{check.number},1,{2 + shift}\n")
        study.read_sheet(tmp_path / "sheet.csv")
    elif way == "amend":
        study.amend(check, {"a": 1, "b": 2 + shift})
    else:
        for part in {"a": 1}, {"b": 2 + shift}:
            study.tell(check, part, missing="wait")
    assert (outdated(study.result()), study.result().success) == (lost, True)


def test_an_export_does_not_pass_outdated_results_on_to_another_study(run, tmp_path):
    def failing(x, floor):
        return None if x[0] < 0 else bowl(x, floor=floor)

    run(partial(failing, floor=0), budget=8)
    result = run(partial(failing, floor=5), budget=11)
    study, new = sagrs.load_study(result.study), sagrs.Optimizer(BOX)
    study.export_csv(table := tmp_path / "all.csv")
    assert new.import_csv(table).skipped == {"outdated": 8}
    assert new.best.value == result.fun
    assert study.read_sheet(table).known == 11 and study.trials == result.history


def test_retracting_the_check_makes_the_earlier_trials_count_again(run, caplog):
    before = run(partial(bowl), budget=8)
    run(partial(bowl, floor=1), budget=9)
    assert "retract trial 9" in caplog.text
    sagrs.load_study(before.study).retract(9)
    result = run(partial(bowl, floor=1), budget=8)
    assert (result.best, outdated(result)) == (before.best, [])


def test_an_interrupted_check_comes_first_and_a_waiting_trial_is_measured_anew(run):
    def edited(x):
        if Path(study).with_name("stop").exists():
            raise KeyboardInterrupt
        return bowl(x, floor=1)

    study = run(bowl, budget=6, problem="p").study
    (optimizer := sagrs.load_study(study, budget=7)).release(optimizer.ask())
    study.with_name("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run(edited, budget=9, problem="p")
    study.with_name("stop").unlink()
    order = []
    result = run(edited, budget=9, problem="p", callback=lambda p: order.append(p.trial.number))
    assert order == [8, 7, 9]
    assert outdated(result) == outdated(sagrs.load_study(study).result()) == [*range(1, 7)]


def test_an_edit_that_only_raised_errors_costs_no_result_once_it_is_mended(run):
    before = run(partial(bowl), budget=8)
    with pytest.raises(sagrs.EvaluationError, match="none of"):
        run(partial(bowl, floor="typo"), budget=14, give_up=3)
    result = run(partial(bowl), budget=14)
    assert result.history[:8] == before.history
    for trials in result.history, sagrs.load_study(result.study).trials:
        assert [trial.number for trial in trials if not trial.feasible] == [9]  # the first check


@pytest.mark.parametrize("failure", [None, {"value": np.nan}])
@pytest.mark.parametrize(("times", "floor", "lost"), [(1, 0, 0), (1, 1, 9), (2, 0, 9)])
def test_a_check_that_fails_is_made_once_more(run, failure, times, floor, lost):
    def flaky(x, failures=(), floor=0):
        return failures.pop() if failures else bowl(x, floor=floor)

    before = run(partial(flaky), budget=8)
    result = run(partial(flaky, failures=[failure] * times, floor=floor), budget=12)
    assert [(trial.x == before.x).all() for trial in result.history[8:10]] == [True, True]
    assert (len(outdated(result)), result.nfev) == (lost, 12)


def test_the_searchs_own_repeats_outdate_nothing():
    calls = itertools.count()
    result = sagrs.minimize(
        lambda x: bowl(x, floor=next(calls) // 10), BOX, budget=40, seed=1, changing=True
    )
    assert len({tuple(trial.x) for trial in result.history}) < 40
    assert not outdated(result)


def test_a_changed_limit_outdates_a_front_and_a_changed_recorded_output_does_not(run):
    def beam(x, load=0, took=0):
        return {"mass": x[0], "sag": x[1] - x[0], "stress": x[1] + load, "took": took}

    roles = {"objectives": {"mass": "min", "sag": "min"}, "constraints": "stress <= 0.5"}
    run(partial(beam), budget=8, **roles)
    assert not outdated(run(partial(beam, took=1), budget=9))
    result = run(partial(beam, load=0.1), budget=14)
    assert min(trial.number for trial in result.front) > 9


def test_a_calibration_goes_on_with_more_data(tmp_path):
    def line(x, times):
        return x[0] * times + x[1] - times**2

    for count, budget in (4, 10), (7, 25):
        times = np.linspace(0, count / 10, count)
        fit = partial(line, times=times)
        result = sagrs.least_squares(fit, BOX, budget=budget, seed=1, study=tmp_path / "s.db")
    assert {trial.state for trial in result.history} == {"complete"}
    assert result.x == pytest.approx(np.polyfit(times, times**2, 1), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shift", "lost"), [(0, 0), (2, 20)])
def test_under_noise_only_a_reading_that_the_model_rules_out_differs(run, seed, shift, lost):
    def reading(x, shift=0, version=1):
        return bowl(x, floor=shift) + rng.normal(0, 0.1)

    rng = np.random.default_rng(seed)
    run(partial(reading), budget=20, noisy=True)
    result = run(partial(reading, shift=shift, version=2), budget=21)
    assert len(outdated(result)) == lost


def test_the_check_stays_within_narrower_bounds(run):
    run(partial(bowl), budget=10)
    result = run(partial(bowl, floor=1), space=[(-1, 0.2), (-1, 1)], budget=12)
    assert all(trial.x[0] <= 0.2 for trial in result.history[10:])
    assert result.fun == bowl(result.x, floor=1)


def test_a_program_with_a_new_data_file_is_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fit.py").write_text(
        "import sys; print(float(sys.argv[1]) + int(open(sys.argv[2]).read()))"
    )
    program = sagrs.Program([sys.executable, "fit.py", "{a}", "data.txt"])
    for budget in (2, 4):
        Path("data.txt").write_text(str(budget))
        result = sagrs.minimize(program, {"a": (0, 1)}, budget=budget, study="s.db")
    assert (outdated(result), result.fun) == ([1, 2], result.x["a"] + 4)


def test_a_lambda_resumes_where_its_code_is_compiled_differently(run, monkeypatch):
    before = run(lambda x: bowl(x), budget=6)
    monkeypatch.setattr("sagrs.evaluation.identity._instructions", lambda code: b"another Python")
    result = run(lambda x: bowl(x), budget=9)
    assert (result.history[:6], outdated(result), result.nfev) == (before.history, [], 9)
