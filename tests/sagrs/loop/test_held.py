"""Held variables: `given`, `same`, `controlled=False`, and the answer under stated conditions."""

import numpy as np
import pytest

import sagrs
from sagrs import Choice, InputError, Integer, Mixture, Optimizer, Permutation, Real, Rows, report

SPACE = {"heat": Real(20, 80), "x": Real(0, 1), "base": Choice(["a", "b", "c"])}
WEATHER = {"x": Real(0, 1), "y": Real(0, 1), "humidity": Real(20, 80, controlled=False)}
TABLE = [
    {"heat": heat, "ligand": ligand, "dose": dose}
    for heat in (90, 105, 120)
    for ligand in "ABC"
    for dose in (1, 2, 4)
]


def loss(x):
    return (x["heat"] / 100 - 0.6) ** 2 + (x["x"] - 0.3) ** 2 + 0.1 * (x["base"] != "b")


def damp(x):
    """Dry days are better whatever the setting, and the best x is the humidity over 100."""
    return (x["x"] - x["humidity"] / 100) ** 2 + (x["y"] - 0.8) ** 2 + x["humidity"] / 20


def rounds(optimizer, fun, count, size=1, **held):
    return [
        [optimizer.tell(t, fun(t.x)) for t in optimizer.ask(size, **held)] for _ in range(count)
    ]


def tried(space, fun, count=60, **options):
    """An optimizer with results from all over a space."""
    optimizer, drawn = Optimizer(space, seed=1, **options), sagrs.Space(space)
    for x in drawn.decode_all(drawn.sample(count, np.random.default_rng(0))):
        optimizer.add(x, fun(x))
    return optimizer


KINDS = {
    "mixed": ({}, loss, {}),
    "conditional": ({"z": Real(0, 1, when="heat > 50")}, lambda x: loss(x) + x.get("z", 1), {}),
    "rules": ({}, loss, {"rules": "heat * x <= 30"}),
    "mixture": ({"m": Mixture(["p", "q"])}, lambda x: loss(x) + x["m"]["p"], {}),
    "order": ({"o": Permutation(4)}, lambda x: loss(x) + x["o"][0], {}),
    "constraints": ({}, lambda x: {"value": loss(x), "g": 0.5 - x["x"]}, {"constraints": "g"}),
    "residuals": ({}, lambda x: [x["x"] - 0.3, x["heat"] / 80 - 0.5], {"residuals": True}),
    "front": ({}, lambda x: (loss(x), 1 - x["x"]), {"objectives": ["min", "min"]}),
    "target": ({}, lambda x: {"pH": 7 + loss(x)}, {"objectives": {"pH": 7.2}}),
    "noise": ({}, loss, {"noisy": True}),
    "failures": ({}, lambda x: None if x["x"] > 0.7 else loss(x), {}),
    "paper": ({}, loss, {"preset": "paper", "pool_size": 4, "batch_size": 2}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_problem_holds_values_and_answers_for_them(kind):
    more, fun, options = KINDS[kind]
    optimizer = Optimizer(SPACE | more, seed=2, **options)
    for heat in (41.1, 70.3):
        [batch] = rounds(optimizer, fun, 1, 3, given={"heat": heat})
        assert [t.x["heat"] for t in batch] == [heat] * 3
    [batch] = rounds(optimizer, fun, 1, 2, given={"base": "c"}, same="heat")
    assert len(batch) == 2 and len({(t.x["heat"], t.x["base"]) for t in batch}) == 1
    assert optimizer.space.holds([t.x for t in optimizer.trials]).all()
    result = optimizer.result(given={"heat": 44})
    assert (result.x["heat"], result.fun_is, result.given) == (44, "predicted", {"heat": 44})
    assert "heat=44" in repr(result)


def test_a_held_search_refines_and_a_resumed_one_repeats_it(tmp_path):
    space, given = {"heat": (20, 80), "x": (0, 1), "y": (0, 1)}, {"heat": 33}

    def bowl(x):
        return (x["x"] - x["heat"] / 100) ** 2 + (x["y"] - 0.8) ** 2

    rounds(whole := Optimizer(space, seed=1), bowl, 30, given=given)
    result = whole.result(given=given)
    assert result.fun_is == "measured" and result.fun < 1e-6
    for _ in range(3):
        rounds(parts := Optimizer(space, seed=1, study=tmp_path / "s.db"), bowl, 4, given=given)
    assert parts.trials == whole.trials[:12]


def test_results_under_ever_other_conditions_train_one_model():
    optimizer = Optimizer(WEATHER, seed=1)
    for humidity in np.random.default_rng(0).uniform(20, 80, 30):
        [[trial]] = rounds(optimizer, damp, 1, given={"humidity": humidity})
    assert trial.predicted == pytest.approx(trial.value, abs=0.1)
    assert damp(optimizer.result(given={"humidity": 50}).x) == pytest.approx(2.5, abs=0.01)


def test_a_batch_shares_the_value_that_gains_the_most():
    space = {"heat": Choice([90, 105, 120]), "x": Real(0, 1), "y": Real(0, 1)}
    optimizer = tried(space, lambda x: (x["heat"] != 105) + (x["x"] - x["y"]) ** 2 + x["x"], 18)
    assert [t.x["heat"] for t in optimizer.ask(4, same=["heat"])] == [105] * 4


def test_a_tables_columns_are_held_until_its_rows_are_used_up():
    optimizer = Optimizer({"run": Rows(TABLE)}, seed=1)
    plates = rounds(optimizer, lambda x: x["run"]["dose"], 3, 9, same="run.heat")
    assert sorted(list({t.x["run"]["heat"] for t in p}) for p in plates) == [[90], [105], [120]]
    assert len({str(t.x) for t in optimizer.trials}) == 27
    assert not optimizer.ask(given={"run": {"heat": 90}})
    assert "used up with run.heat=90" in optimizer.exhausted
    best = optimizer.result(given={"run.heat": 120, "run.ligand": "B"})
    assert best.x["run"] == {"heat": 120, "ligand": "B", "dose": 1} and best.fun_is == "measured"


def test_an_empty_cell_can_be_held():
    rows = Rows({"dose": [1, None, None, 2], "hours": [1, 2, 3, 4]})
    trials = Optimizer({"run": rows}).ask(3, given={"run.dose": None})
    assert sorted(t.x["run"]["hours"] for t in trials) == [2, 3]


def test_a_held_conditional_variable_applies_in_every_trial():
    space = {
        "kernel": Choice(["linear", "poly"]),
        "degree": Integer(2, 4, when="kernel == 'poly'"),
        "shift": Real(0, 1, when="degree > 2"),
        "x": Real(0, 1),
    }
    assert [t.x["shift"] for t in Optimizer(space).ask(6, given={"shift": 0.1})] == [0.1] * 6
    for seed in range(4):
        assert (
            len({t.x.get("degree") for t in Optimizer(space, seed=seed).ask(4, same="degree")}) == 1
        )
    with pytest.raises(InputError, match=r"kernel=linear, degree=3.*degree applies"):
        Optimizer(space).ask(given={"kernel": "linear", "degree": 3})


def test_arrays_lists_and_mixtures_are_held_exactly():
    assert [t.x[1] for t in Optimizer([(0, 1), (0, 3)]).ask(2, given={"x1": 0.7})] == [0.7, 0.7]
    space = {"o": Permutation(3), "m": Mixture(["p", "q", "r"], step=0.1), "x": Real(0, 1)}
    trials = Optimizer(space).ask(3, given={"o": [2, 0, 1], "m.p": 0.3})
    assert [(t.x["o"], t.x["m"]["p"]) for t in trials] == [([2, 0, 1], 0.3)] * 3


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ({"given": {"heat": 90}}, "'heat': 90 is outside 20 to 80"),
        ({"given": {"heat": float("nan")}}, "finite number"),
        ({"given": {"base": "d"}}, "'base': unknown option"),
        ({"given": {"haet": 50}}, "did you mean 'heat'"),
        ({"given": {"heat": 80, "x": 0.9}}, r"with heat=80, x=0.9, .* no setting.*heat \* x"),
        ({"given": {"m.p": 0.5}}, "hold all of its parts"),
        ({"given": ["heat"]}, "must be a dict"),
        ({"same": ["haet"]}, "did you mean 'heat'"),
        ({"same": True}, "must list the names"),
        ({"same": ["heat", "x", "m"]}, "only 3 different settings, not 4"),
    ],
)
def test_values_that_cannot_be_held_are_refused(held, message):
    optimizer = Optimizer(SPACE | {"m": Mixture(["p", "q"])}, rules="heat * x <= 30", seed=1)
    with pytest.raises(InputError, match=message):
        optimizer.ask(4, **held)
    assert not optimizer.trials


def test_an_uncontrolled_variable_takes_the_given_value_or_the_latest(tmp_path):
    optimizer = Optimizer(WEATHER, study=tmp_path / "s.db", seed=1)
    with pytest.raises(InputError, match="humidity is not controlled, and has no value yet"):
        optimizer.ask()
    first, second = optimizer.ask(2, given={"humidity": 41})
    assert optimizer.ask()[0].x["humidity"] == 41
    optimizer.tell(first, 1.0, {"humidity": 47.5})
    assert sagrs.load_study(tmp_path / "s.db").ask()[0].x["humidity"] == 47.5
    optimizer.tell(second, 1.0, {"humidity": 93})
    assert optimizer.ask()[0].x["humidity"] == 80


def test_an_objective_reports_its_conditions(tmp_path):
    weather = iter(np.random.default_rng(0).uniform(20, 80, 8))

    def run(x):
        return {"value": damp(x | (now := {"humidity": next(weather)})), **now}

    result = sagrs.minimize(run, WEATHER, budget=8, x0={"x": 0, "y": 0, "humidity": 50}, seed=1)
    assert [t.value for t in result.history] == [damp(t.x) for t in result.history]
    assert [t.asked["humidity"] for t in result.history[1:]] == [
        t.x["humidity"] for t in result.history[:-1]
    ]
    report.write_report(result, tmp_path / "page.html")
    assert f"Given: humidity={result.x['humidity']:.6g}" in (tmp_path / "page.html").read_text()


def test_other_weather_is_not_taken_for_an_edit_of_the_objective(tmp_path):
    tried(WEATHER, damp, 30, study=tmp_path / "s.db", fingerprint="before")
    optimizer = Optimizer(WEATHER, study=tmp_path / "s.db", fingerprint="after")
    [check] = optimizer.ask()
    optimizer.tell(check, damp(check.x | {"humidity": 50}), {"humidity": 50})
    assert check.origin == "edit check" and not any(t.outdated for t in optimizer.trials)


def test_starts_queued_trials_and_candidates_respect_held_values():
    x0 = [{"x": x, "y": 0.5, "humidity": 30} for x in (0.1, 0.2)]
    optimizer = Optimizer(WEATHER, x0=x0, seed=1)
    [trial] = optimizer.ask(given={"x": 0.2, "humidity": 60})
    assert (trial.origin, trial.x) == ("start", {"x": 0.2, "y": 0.5, "humidity": 60})
    optimizer.release([trial])
    assert optimizer.ask(given={"x": 0.9})[0].x["x"] == 0.9
    [again] = optimizer.ask(given={"humidity": 70})
    assert (again.number, again.x["humidity"]) == (trial.number, 70)
    assert [t.x["x"] for t in optimizer.ask(3) if t.origin == "start"] == [0.1]
    among = [{"x": x, "y": y, "humidity": 30} for x in (0.3, 0.4) for y in (0, 1)]
    chosen = optimizer.ask(4, among, given={"x": 0.4})
    assert sorted(tuple(t.x.values()) for t in chosen) == [(0.4, 0, 70), (0.4, 1, 70)]


def test_a_dry_day_does_not_make_a_poor_setting_the_best():
    optimizer = tried(WEATHER, damp)
    result = optimizer.result(given={"humidity": 75})
    truth = min(damp(t.x | {"humidity": 75}) for t in optimizer.trials)
    assert damp(optimizer.best.x | {"humidity": 75}) > truth + 0.1
    assert result.fun_is == "predicted" and damp(result.x) == pytest.approx(truth, abs=0.01)
    assert result.fun == pytest.approx(damp(result.x), abs=0.02)
    assert optimizer.result().given == {"humidity": optimizer.trials[-1].x["humidity"]}


def test_a_predicted_answer_meets_the_constraints_under_its_conditions():
    def fun(x):
        return {"value": -x["x"], "mould": x["x"] * x["humidity"]}

    optimizer = tried(WEATHER, fun, constraints=["mould <= 30", "y * humidity <= 40"])
    result = optimizer.result(given={"humidity": 75})
    assert 0.3 < result.x["x"] <= 0.4 and result.x["y"] * 75 <= 40 and result.feasibility > 0.8
    hopeless = tried(WEATHER, fun, constraints="mould >= 40").result(given={"humidity": 21})
    assert hopeless.x is None and "feasible with humidity=21" in hopeless.message


def test_controlled_conditions_with_results_have_a_measured_answer():
    optimizer = tried(SPACE, loss, 20)
    result = optimizer.result(given={"base": "a"})
    assert result.fun == min(t.value for t in optimizer.trials if t.x["base"] == "a")
    assert result.fun_is == "measured" and not result.left_out
    steady = Optimizer(WEATHER, seed=1)
    rounds(steady, damp, 4, given={"humidity": 40})
    assert (steady.result().fun, steady.result().fun_is) == (steady.best.value, "measured")
    assert "too few results" in tried(SPACE, loss, 1).result(given={"heat": 50}).message


def test_a_start_may_lack_its_conditions_or_have_nothing_else():
    optimizer = Optimizer(WEATHER, x0="x=0.75,y=0.5", rules="humidity >= 100 * x")
    with pytest.raises(InputError, match="has no value yet"):
        optimizer.ask()
    assert optimizer.ask(given={"humidity": 78})[0].x == {"x": 0.75, "y": 0.5, "humidity": 78}
    result = sagrs.minimize(damp, WEATHER, x0={"humidity": 41}, budget=2)
    assert [(t.origin, t.x["humidity"]) for t in result.history] == [("design", 41)] * 2
    for x0, message in ({"x": 0.5}, "'y': a value is needed"), ({"humidity": 9}, "outside"):
        with pytest.raises(InputError, match=message):
            Optimizer(WEATHER, x0=x0)


def test_conditions_of_any_kind_are_reported_and_an_unreadable_one_fails_only_its_trial():
    lots, pumps = Choice([1, 2], controlled=False), Rows({"name": ["A", "B"]}, controlled=False)
    reports = iter([{"lot": 2, "pump.name": "B"}, {"lot": "lost"}, {"lot": None}])
    result = sagrs.minimize(
        lambda x: {"value": x["x"], **next(reports)},
        {"x": Real(0, 1), "lot": lots, "pump": pumps},
        x0="lot=1,pump.name=A",
        budget=3,
    )
    first, second, third = result.history
    assert (first.x["lot"], first.x["pump"]) == (third.x["lot"], third.x["pump"])
    assert (first.x["lot"], first.x["pump"], list(third.outputs)) == (2, {"name": "B"}, ["value"])
    assert second.state == "failed" and "'lost'" in second.error and "value" in second.outputs


def test_a_held_variable_is_no_parameter_of_a_fit():
    t = np.linspace(0, 1, 12)
    data = 1 + t + 0.01 * np.random.default_rng(0).normal(size=12)
    space = {"k": Real(0, 3), "m": Real(0, 3), "z": Real(0, 1, controlled=False)}
    fit = sagrs.least_squares(
        lambda x: x["k"] * t + x["m"] + x["z"] * t**2 - data, space, x0="z=0", budget=15, seed=1
    )
    exact = np.sqrt(np.polyfit(t, data, 1, cov=True)[1].diagonal())
    assert [fit.stderr["k"], fit.stderr["m"]] == pytest.approx(exact, rel=0.01)
    assert np.isnan(fit.stderr["z"])


def test_outputs_that_were_measured_under_other_conditions_say_so():
    optimizer = tried(WEATHER, lambda x: {"value": damp(x), "dew": x["humidity"]}, 20)
    result = optimizer.result(given={"humidity": 50})
    then = f"{result.best.x['humidity']:.6g}"
    assert dict(result.facts())["outputs"] == f"dew={then}, as measured with humidity={then}"


def test_a_stopped_trial_keeps_the_conditions_that_it_reported():
    def train(x):
        for step in range(1, 17):
            yield {"value": x["x"] + 1 / step, "humidity": x["humidity"] + 1}

    result = sagrs.minimize(train, WEATHER, x0={"humidity": 40}, budget=10, seed=1)
    assert "stopped" in {trial.state for trial in result.history}
    assert [trial.x["humidity"] for trial in result.history] == list(range(41, 51))


def test_a_start_does_not_shorten_a_batch_that_shares_a_value():
    space = {"a": Integer(1, 4), "b": Integer(1, 4)}
    optimizer = Optimizer(space, rules="b <= a", x0={"a": 1, "b": 1}, seed=1)
    with pytest.raises(InputError, match="only 4 different settings, not 5"):
        optimizer.ask(5, same="a")
    assert [trial.x["a"] for trial in optimizer.ask(4, same="a")] == [4] * 4
    assert optimizer.ask()[0].origin == "start"


def test_a_day_beyond_the_bounds_does_not_make_a_result_better():
    optimizer = tried(WEATHER, damp, 20)
    optimizer.add(x := {"x": 1, "y": 0, "humidity": 0}, 0.9)
    result = optimizer.result(given={"humidity": 50})
    assert [t.x for t in result.left_out.trials] == [x] and not result.left_out.better


@pytest.mark.parametrize("constraints", [None, "ok == true"])
def test_a_setting_that_works_only_when_dry_is_no_answer_for_a_wet_day(constraints):
    def run(x):
        ok = x["x"] < 0.5 or x["humidity"] < 50
        return {"value": -x["x"], "ok": ok} if ok or constraints else None

    optimizer = tried({n: WEATHER[n] for n in ("x", "humidity")}, run, constraints=constraints)
    assert optimizer.result(given={"humidity": 30}).x["x"] > 0.9
    assert 0.3 < optimizer.result(given={"humidity": 70}).x["x"] < 0.6


def test_a_fit_states_the_conditions_of_its_residuals():
    rng = np.random.default_rng(0)

    def model(x):
        humidity = rng.random()
        return {"residuals": [x["a"] - humidity, x["b"] - 0.5, 0.1], "humidity": humidity}

    space = {"a": (0, 1), "b": (0, 1), "humidity": sagrs.Real(0, 1, controlled=False)}
    fit = sagrs.least_squares(model, space, x0={"humidity": 0.5}, budget=20, seed=1)
    assert fit.given == {"humidity": fit.x["humidity"]} and "predicted" not in repr(fit)
    assert fit.fun[0] == pytest.approx(fit.x["a"] - fit.given["humidity"])
