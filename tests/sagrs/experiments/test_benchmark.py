import itertools
import random
import re
from importlib.util import find_spec

import numpy as np
import pytest
from deap.benchmarks import movingpeaks

import sagrs
from sagrs.experiments import Method, Problem, bench, grid, suite
from sagrs.experiments.peers import PEERS

SPHERE = Problem("sphere,shift=0.2", budget=12)
RBF = grid(surrogate=["rbf"])
MODEL = """
class Model:
    def fit(self, X, y): self.best = X[y.argmin()]
    def predict(self, X): return {}((X - self.best) ** 2).sum(axis=1)
"""


class Recorded:
    """A bowl that keeps every point that it is given."""

    space = ((0, 1), (10, 30))
    optimum = 7.0

    def __init__(self):
        self.points = []

    def true_value(self, x):
        return 7 + (x[0] - 0.3) ** 2 + abs(x[1] - 12)

    def __call__(self, x):
        self.points.append(x)
        return self.true_value(x)


def runs_made(*arguments, **options):
    done = []
    bench(*arguments, progress=lambda count, total: done.append(count), **options)
    return done[-1] - done[0]


def test_a_run_is_the_one_that_minimize_makes():
    run = bench([SPHERE], RBF, seeds=[5]).methods["rbf"][0]
    result = sagrs.minimize(SPHERE.objective, budget=12, seed=run.seed, surrogate="rbf")
    best = np.minimum.accumulate([trial.value for trial in result.history])
    assert run.curve(range(1, 13)).tolist() == best.tolist()
    assert run.score == result.fun


@pytest.mark.parametrize("name", PEERS)
def test_a_peer_spends_the_exact_budget_inside_the_box(name, tmp_path, monkeypatch):
    if not find_spec(PEERS[name].package):
        pytest.skip("needs the `peers` extra")
    monkeypatch.chdir(tmp_path)
    bowl = Recorded()
    [run] = bench([Problem(bowl, budget=20, precision=None)], [name], 1, baseline=name).runs
    points = np.array(bowl.points)
    assert len(points) == run.evaluations == 20
    assert (points >= [0, 10]).all() and (points <= [1, 30]).all()
    assert run.score == pytest.approx(min(map(bowl.true_value, points)) - 7)
    assert not list(tmp_path.iterdir())


def test_a_run_stops_at_the_last_target():
    for run in bench(["sphere,shift=0.2"], grid(), 1, baseline="slsqp").runs:
        assert run.score <= 1e-8 < run.curve([run.evaluations - 1])[0]
        assert run.evaluations < run.budget == 200


def test_under_noise_the_score_is_the_true_error_at_the_recommended_point():
    spec = "sphere,noise=3"
    [run] = bench([Problem(spec, budget=20)], RBF, [2], baseline="rbf").runs
    x = sagrs.minimize(spec, budget=20, seed=run.seed, surrogate="rbf").x
    assert (run.measure, run.score) == ("true error", pytest.approx(x @ x))


def test_a_noisy_function_is_not_scored_by_its_luckiest_reading():
    rng = np.random.default_rng(0)
    problem = Problem(lambda x: rng.normal(), bounds=(0, 1), budget=300, noisy=True)
    [run] = bench([problem], ["random"], 1, baseline="random").runs
    assert run.changes[-1][1] < -2 and abs(run.score) < 0.8


def test_a_noisy_function_that_sometimes_fails_is_scored_by_its_other_readings():
    calls = itertools.count()

    def flaky(x):
        return 4 / (next(calls) % 3 and 2)

    [run] = bench([Problem(flaky, bounds=(0, 1), budget=6, noisy=True)], [], 1).runs
    assert (run.score, run.failures) == (2, 2)


def test_two_functions_of_one_name_are_not_pooled():
    problems = [Problem(lambda x, k=k: k, bounds=(0, 1), budget=5) for k in (1, 2)]
    found = bench(problems, [], seeds=[3, 3]).problems
    scores = {name: [run.score for run in runs] for name, runs in found.items()}
    assert scores == {"<lambda> (1), 2-d": [1], "<lambda> (2), 2-d": [2]}


def test_the_offline_error_is_deaps():
    problem = Problem("moving-peaks,period=10", budget=40)
    [run] = bench([problem], ["random"], [3], baseline="random").runs
    scenario = movingpeaks.SCENARIO_2 | {"period": 10}
    peaks = movingpeaks.MovingPeaks(2, random=random.Random(run.seed), **scenario)
    for point in np.random.default_rng(run.seed).uniform(0, 100, (40, 2)):
        peaks(point.tolist())
    assert run.score == pytest.approx(peaks.offlineError())


def test_failed_and_infeasible_points_never_score():
    def guarded(x):
        if x[0] < 0.2:
            raise ValueError("too small")
        return sagrs.Outcome(x[0], [0.4 - x[0]])

    comparison = bench([Problem(guarded, bounds=(0, 1), budget=15)], RBF, 2)
    assert min(run.score for run in comparison.runs) >= 0.4
    assert any("failures in 30 evaluations" in note for note in comparison.notes)


def test_a_repeat_does_only_what_is_missing(tmp_path):
    first = bench([SPHERE], RBF, 2, folder=tmp_path)
    assert runs_made([SPHERE], RBF, 2, folder=tmp_path) == 0
    assert bench([SPHERE], RBF, 2, folder=tmp_path).to_dict() == first.to_dict()
    journal = tmp_path / "runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])  # as a crash would leave it
    assert runs_made([SPHERE], RBF, 3, folder=tmp_path) == 3
    assert runs_made([SPHERE], RBF, 3, folder=tmp_path) == 0


@pytest.mark.parametrize(
    ("setting", "spec"),
    [("surrogate", "{}"), ("islands", "rbf+{}"), ("surrogate", "ensemble,members=rbf+{}")],
)
def test_an_edited_plugin_runs_again(setting, spec, tmp_path):
    model = tmp_path / "mine.py"
    methods = grid(**{setting: [spec.format(f"{model}:Model")]})
    model.write_text(MODEL.format("+"))
    assert runs_made([SPHERE], methods, 1, folder=tmp_path) == 2
    model.write_text(MODEL.format("-"))
    assert runs_made([SPHERE], methods, 1, folder=tmp_path) == 1


def test_an_edit_anywhere_in_a_plugins_package_runs_it_again(tmp_path, monkeypatch):
    (package := tmp_path / "my_models").mkdir()
    (package / "__init__.py").write_text(MODEL.format("+"))
    monkeypatch.syspath_prepend(tmp_path)
    methods = grid(surrogate=["my_models:Model"])
    assert [runs_made([SPHERE], methods, 1, folder=tmp_path) for _ in range(2)] == [2, 0]
    (package / "kernels.py").write_text("WIDTH = 2")
    assert runs_made([SPHERE], methods, 1, folder=tmp_path) == 1


def test_an_object_is_never_taken_for_an_earlier_one(tmp_path):
    methods = [Method("mine", {"surrogate": sagrs.load_plugin("surrogate", "rbf")})]
    assert [runs_made([SPHERE], methods, 1, folder=tmp_path) for _ in range(2)] == [2, 1]


def test_workers_change_no_score():
    alone, shared = (bench([SPHERE], RBF, 2, workers=count) for count in (1, 2))
    assert [run.changes for run in alone.runs] == [run.changes for run in shared.runs]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (grid(surrogate=["rbf", "rfb"]), "did you mean 'rbf'"),
        (["random", "slqp"], "did you mean 'slsqp'"),
        (RBF + RBF, "given twice"),
    ],
)
def test_a_mistake_costs_no_evaluation(methods, message):
    bowl = Recorded()
    with pytest.raises(sagrs.InputError, match=message):
        bench([Problem(bowl)], methods)
    assert not bowl.points


def test_suites():
    assert len(suite("bbob", [2, 5, 10])) == 24 * 3 * 3
    assert len(suite("cec2022", [2, 10])) == 9 + 12
    [run] = bench(suite("bbob", [3], [2], [4]), ["random"], 1, baseline="random").runs
    assert (run.problem, run.budget) == ("bbob f2", 150)


@pytest.mark.parametrize(
    ("predict", "fault"),
    [
        (lambda X: np.full(len(X), np.nan), "predicts NaN"),
        (lambda X: np.zeros(len(X)), "predicts the same value"),
        (lambda X: X.misspelt, r"raises AttributeError.*test_benchmark\.py, line"),
    ],
)
def test_a_broken_surrogate_is_named_and_never_ranked(predict, fault):
    model = type("Model", (), {"fit": lambda *_: None, "predict": staticmethod(predict)})
    broken = Method("mine", {"surrogate": model})
    comparison = bench([SPHERE], [broken, *RBF], 1)
    assert re.match(f"mine is broken: its surrogate {fault}", comparison.verdict)
    assert set(comparison.methods) == {"rbf", "ga"}
    with pytest.raises(sagrs.PluginError, match=fault):
        bench([SPHERE], [broken], 1)


class Conflicting:
    space, objectives = ((0, 1), (0, 1)), ("min", "max")

    def __init__(self):
        self.values = []

    def __call__(self, x):
        self.values.append((x[0], 1e6 * (x[0] ** 0.5 - x[1])))
        return self.values[-1]


@pytest.mark.parametrize("name", ["random", "ga"])
def test_several_objectives_are_scored_by_hypervolume(name):
    problem = Conflicting()
    [run] = bench([Problem(problem, budget=40)], [name], 1, baseline=name).runs
    front = [
        a
        for a in problem.values
        if not any(b[0] <= a[0] and b[1] >= a[1] and b != a for b in problem.values)
    ]
    x, y = np.array(sorted(set(front))).T
    x, y = (x - x[0]) / np.ptp(x) / 1.1, (y.max() - y) / np.ptp(y) / 1.1
    assert (run.measure, run.evaluations) == ("hypervolume", 40)
    assert run.score == pytest.approx(np.diff([*x, 1]) @ (1 - y))
    assert (np.diff(run.curve(range(1, 41))) >= 0).all()


def test_a_peer_for_one_objective_is_refused_before_any_run():
    problem = Conflicting()
    with pytest.raises(sagrs.InputError, match="slsqp takes one objective"):
        bench([Problem(problem)], ["slsqp"])
    assert not problem.values


def test_named_outputs_are_scored_by_their_roles():
    roles = {"objectives": {"gain": "max"}, "constraints": ["load <= 0.5"]}
    problem = Problem(lambda x: {"load": x[0], "gain": x[0]}, 1, (0, 1), budget=15, **roles)
    assert all(0.3 < run.score <= 0.5 for run in bench([problem], RBF, 1, "random").runs)


def test_a_variable_may_be_one_of_the_objectives():
    roles = {"objectives": {"gain": "max", "dose": "min"}}
    problem = Problem(lambda x: {"gain": x["dose"]}, bounds={"dose": (0, 1)}, budget=8, **roles)
    for run in bench([problem], RBF, 1, "random").runs:
        assert run.failures == 0 and all(gain == -dose for _, gain, dose in run.archive)
        assert len(run.archive) == 8


def test_a_generator_is_run_to_its_end():
    def train(x):
        yield from (-1.0, 9.0, 2 + x[0])

    runs = bench([Problem(train, 1, (0, 1), budget=6)], RBF, 1).runs
    assert [2 <= run.score < 3 for run in runs] == [True, True]
