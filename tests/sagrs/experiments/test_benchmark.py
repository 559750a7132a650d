import itertools
import random
import re
from importlib.util import find_spec

import numpy as np
import pytest
from deap import base, tools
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


def test_all_stands_for_the_peers_that_suit_the_problems():
    pytest.importorskip("optuna")
    comparison = bench([Problem(Conflicting(), budget=3)], ["random", "all"], 1)
    assert [run.method for run in comparison.runs] == ["random", "tpe", "ga"]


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


def test_no_two_problems_share_a_seed_and_a_problem_keeps_its_own():
    def seeds(problems, count):
        runs = bench(problems, ["random"], count).runs
        assert [r.seed for r in runs if r.method == "ga"] == [
            r.seed for r in runs if r.method == "random"
        ]
        return [run.seed for run in runs if run.method == "ga"]

    twins = [Problem(lambda x: 0, 1, (0, 1), budget=1, name="twin") for _ in range(2)]
    named = [Problem(name, dim, budget=1) for name in ("sphere", "ackley") for dim in (2, 3)]
    many = seeds([*twins, *named], 3)
    assert len(set(many)) == 18
    assert seeds(named[-1:], 2) == many[-3:-1]


def settings_tried(rounds, surprise):
    """The settings of a run in which the ninth result is off by `surprise`."""
    points = []

    def bowl(x):
        points.append(x.tolist())
        return (x - 0.3) @ (x - 0.3) + surprise * (len(points) == 9)

    [method] = grid(rounds=[rounds])
    bench([Problem(bowl, 2, (0, 1), budget=15)], [method], 1, baseline=method.name)
    return points


@pytest.mark.parametrize(("rounds", "unaffected"), [(1, 9), (4, 12)])
def test_a_round_is_chosen_before_any_of_its_results_is_known(rounds, unaffected):
    usual, surprised = settings_tried(rounds, 0), settings_tried(rounds, -5)
    assert len(usual) == len(surprised) == 15
    assert usual[:unaffected] == surprised[:unaffected]
    assert usual[unaffected] != surprised[unaffected]


def test_a_peer_of_ones_own_is_restarted_and_pays_for_settings_outside_the_space():
    told = []

    def mine(task):
        told.extend(task.evaluate({"n": n}) for n in (3, 5, 12))

    problem = Problem(lambda x: x["n"], bounds={"n": sagrs.Integer(1, 9)}, budget=7, maximize=True)
    [run] = bench([problem], [mine], 1, baseline="mine").runs
    assert (run.score, run.evaluations, run.failures, run.is_peer) == (5, 7, 2, True)
    assert [(e.loss, e.feasible) for e in told[:3]] == [(-3, True), (-5, True), (-3, False)]


def test_a_peer_is_told_margins_residuals_and_the_start():
    told = []

    def mine(task):
        told.append(task.evaluate(task.setting(task.start())))

    def model(x):
        return {"errors": [x[0], 2.0], "load": 3.0}

    terms = {"residuals": "errors", "constraints": ["load <= 4"], "x0": [0.25]}
    bench([Problem(model, 1, (0, 1), budget=1, **terms)], [mine], 1, baseline="mine")
    assert told[0].residuals.tolist() == [0.25, 2] and told[0].margins.tolist() == [-1]
    assert told[0].loss == (0.25**2 + 4) / 2


def test_a_peer_that_evaluates_nothing_is_an_error():
    with pytest.raises(sagrs.EvaluationError, match="evaluated nothing"):
        bench([SPHERE], [Method("idle", solve=lambda task: None)], 1)


def scripted(values, **terms):
    """The run of a problem whose results are these values, whatever the settings."""
    results = iter(values)
    problem = Problem(lambda x: next(results), 1, (0, 1), **terms)
    return bench([problem], [], 1, baseline="random").runs[0]


def test_a_run_is_scored_by_the_problems_own_targets_and_stops_at_the_hardest():
    run = scripted([np.nan, 7, 3, 5, 0.5], budget=10, targets=[1, 4, np.inf, 2])
    assert (run.evaluations, run.solved_at) == (5, 5)
    assert run.share(run.steps).tolist() == [0] * 5 + [0.25] * 5 + [0.5] * 10 + [1] * 30
    run = scripted([1, 3, 2], budget=3, targets=[4, 2], maximize=True)
    assert (run.share(run.score), run.solved_at) == (0.5, None)


def test_without_targets_or_an_optimum_no_scale_matters():
    usual, stretched = (scripted(v, budget=4) for v in ([4, 3, 2, 1], [1e30, 3, 2, 1.999]))
    assert usual.share(usual.steps).tolist() == stretched.share(stretched.steps).tolist()
    assert usual.share([4, 3, 2, 1]) == pytest.approx([1 / 6, 1 / 2, 5 / 6, 1], abs=0.02)


def test_a_known_front_sets_the_hypervolumes_scale():
    run = scripted([(3, 30), (1, 50)], budget=2, objectives=["min"] * 2, front=([1, 10], [5, 50]))
    assert run.curve([1, 2]) * 1.1**2 == pytest.approx([0.6 * 0.6, 0.6 * 0.6 + 0.5 * 0.1])


@pytest.mark.parametrize("method", [*grid(rounds=[1, 4]), Method("random")], ids=lambda m: m.name)
def test_steps_can_be_what_the_budget_counts(method):
    losses = []

    def train(x):
        for epoch in range(1, 9):
            losses.append(x[0] + 1 / epoch)
            yield losses[-1]

    problem = Problem(train, 1, (0, 1), budget=70, counts_steps=True)
    [run] = bench([problem], [method], 1, baseline=method.name).runs
    assert (len(losses), run.evaluations, run.score) == (70, 70, min(losses))


def test_tpe_gets_choices_integers_and_conditions_as_they_are():
    pytest.importorskip("optuna")
    tried = []
    space = {
        "depth": sagrs.Integer(1, 3, when="kind == 'tree'"),
        "kind": sagrs.Choice(["tree", "line"]),
    }

    def loss(x):
        tried.append(x)
        return x.get("depth", 9)

    assert bench([Problem(loss, bounds=space, budget=30)], [], 1, "tpe").runs[0].score == 1
    assert all(("depth" in x) == (x["kind"] == "tree") for x in tried)


class Ones(base.Fitness):
    weights = (1.0,)


class Bits(list):
    def __init__(self, genes=()):
        super().__init__(genes)
        self.fitness = Ones()


def test_a_problem_with_a_toolbox_runs_ea_surrogate_repeatably():
    toolbox = base.Toolbox()
    toolbox.register("population", lambda: [Bits(random.choices([0, 1], k=12)) for _ in range(8)])
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=2)
    problem = Problem(lambda bits: (sum(bits),), toolbox=toolbox, budget=25)
    first, second = (bench([problem], grid(), 1, "sagrs").runs[0] for _ in range(2))
    assert (first.dim, first.maximize, first.evaluations) == (12, True, 25)
    assert first.changes == second.changes and first.score > first.changes[0][1]
    assert not hasattr(toolbox, "evaluate")
    with pytest.raises(sagrs.InputError, match="ga cannot use a toolbox"):
        bench([problem], grid(), 1)


def test_under_noise_a_peers_curve_follows_its_recommendations():
    def mine(task):
        for x in [1.0, 0.0], [2.0, 0.0]:
            task.evaluate(np.zeros(2))
            task.recommend(np.array(x))

    [run] = bench([Problem("sphere,noise=1", budget=2)], [mine], 1, baseline="mine").runs
    assert run.curve([1, 2]).tolist() == [1, 4] and run.score == 4
