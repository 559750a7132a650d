"""Measured constraints and residuals, against closed forms and scipy."""

import itertools

import numpy as np
import pytest
from scipy import optimize

import sagrs

SQUARE = [(-2, 3)] * 2
TIMES = np.linspace(0, 4, 60)
READINGS = 2.5 * np.exp(-1.3 * TIMES) + 0.5 + 0.05 * np.random.default_rng(0).normal(size=60)
DECAY = [(0, 5), (0.1, 4), (-1, 2)]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def decay(x):
    return x[0] * np.exp(-x[1] * TIMES) + x[2] - READINGS


def on_a_disc(x, scale=1.0):
    return sagrs.Outcome(x.sum(), [scale * (x @ x - 1)])


def vessel(x):
    shell, head, radius, length = x
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return sagrs.Outcome(cost, [0.0193 * radius - shell, 0.00954 * radius - head, 1296000 - volume])


@pytest.mark.parametrize("seed", range(3))
def test_the_pressure_vessel_is_solved_on_its_three_active_constraints(seed):
    bounds = [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2
    result = sagrs.minimize(vessel, bounds, budget=120, seed=seed, target=5885.3328 * 1.0001)
    assert result.best.feasible
    assert result.fun == pytest.approx(5885.3328, rel=1e-4)


def test_a_linear_program_agrees_with_linprog():
    rng = np.random.default_rng(1)
    costs, matrix = rng.normal(size=6), rng.normal(size=(50, 6))
    exact = optimize.linprog(costs, matrix, np.ones(50), bounds=(-3, 2))
    result = sagrs.minimize(
        lambda x: sagrs.Outcome(costs @ x, matrix @ x - 1), [(-3, 2)] * 6, budget=14, seed=1
    )
    assert result.fun == pytest.approx(exact.fun, rel=1e-6)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_constraints_scale_does_not_matter(scale):
    result = sagrs.minimize(lambda x: on_a_disc(x, scale), SQUARE, budget=20, seed=1)
    assert result.fun == pytest.approx(-np.sqrt(2), abs=1e-5)


@pytest.mark.parametrize("constant", [-1, 0])
def test_a_constant_constraint_that_holds_changes_nothing(constant):
    def cost(x):
        return sagrs.Outcome(x.sum(), [x @ x - 1, constant])

    assert sagrs.minimize(cost, SQUARE, budget=30, seed=1).fun == pytest.approx(-(2**0.5), abs=1e-5)


@pytest.mark.parametrize("constraint", [lambda x: 1.0, lambda x: x @ x + 1])
def test_nothing_feasible_spends_the_budget_and_says_so(constraint):
    result = sagrs.minimize(lambda x: sagrs.Outcome(x[0], [constraint(x)]), SQUARE, budget=40)
    assert (result.success, result.nfev) == (False, 40)
    assert "nothing was feasible" in result.message


def test_an_equality_is_met_within_its_tolerance():
    result = sagrs.minimize(
        lambda x: {"cost": x.sum(), "size": x @ x},
        SQUARE,
        objectives={"cost": "min"},
        constraints=["size == 2 +- 0.001"],
        budget=25,
        seed=1,
    )
    assert result.fun == pytest.approx(-np.sqrt(2 * 2.001), abs=1e-4)


def test_rules_and_measured_constraints_are_followed_together():
    result = sagrs.minimize(on_a_disc, SQUARE, rules="x0 >= -0.6", budget=25, seed=1)
    assert all(trial.x[0] >= -0.6 for trial in result.history)
    assert result.x == pytest.approx([-0.6, -0.8], abs=1e-4)


def test_an_equality_among_the_rules_is_followed():
    result = sagrs.minimize(
        lambda x: ((x - 2) ** 2).sum(),
        SQUARE,
        rules="x0**2 + x1**2 == 1 +- 1e-4",
        budget=30,
        seed=1,
    )
    assert result.fun == pytest.approx((np.sqrt(8) - np.sqrt(1.0001)) ** 2, abs=1e-4)


def test_a_mixture_keeps_its_total_along_a_constraint():
    def blend(x):
        a, b, c = x["mix"].values()
        return sagrs.Outcome(a + 2 * b + 3 * c, [a - 0.3, b**2 - 0.25])

    result = sagrs.minimize(blend, {"mix": sagrs.Mixture(["a", "b", "c"])}, budget=20, seed=1)
    assert list(result.x["mix"].values()) == pytest.approx([0.3, 0.5, 0.2], abs=1e-4)


def test_an_integer_is_settled_beside_the_reals():
    def beam(x):
        return sagrs.Outcome(x["n"] + 2 * x["r"], [20 - x["n"] * x["r"]])

    space = {"n": sagrs.Integer(1, 30), "r": (0.1, 10)}
    result = sagrs.minimize(beam, space, budget=40, seed=1)
    assert result.fun == pytest.approx(6 + 40 / 6, abs=1e-3)


def test_a_restart_finds_the_better_of_two_feasible_islands():
    def islands(x):
        return sagrs.Outcome(x[0] + x[1] ** 2, [(x[0] ** 2 - 2) ** 2 - 1])

    result = sagrs.minimize(islands, SQUARE, x0=[2, 1], budget=60, seed=1)
    assert result.fun == pytest.approx(-np.sqrt(3), abs=1e-4)


def test_failures_beside_a_constraint_are_avoided():
    def partly(x):
        return None if x[1] < -0.9 else on_a_disc(x)

    assert sagrs.minimize(partly, SQUARE, budget=50, seed=1).fun == pytest.approx(-1.4142, abs=1e-3)


def test_a_rough_objective_is_refined_under_a_constraint_that_does_not_bind():
    def cone(x):
        return sagrs.Outcome(np.linalg.norm((x - 0.7) * [1, 5, 25]), [x.sum() - 5])

    assert sagrs.minimize(cone, [(-2, 3)] * 3, budget=130, seed=1).fun < 1e-3


def test_batches_are_distinct_and_converge():
    optimizer = sagrs.Optimizer(SQUARE, seed=1)
    for _ in range(9):
        for trial in optimizer.ask(4):
            optimizer.tell(trial, on_a_disc(trial.x))
    assert len({tuple(trial.x) for trial in optimizer.trials}) == 36
    assert optimizer.best.value == pytest.approx(-np.sqrt(2), abs=1e-4)


@pytest.mark.parametrize("options", [{"surrogate": "rbf"}, {"policy": "expected-improvement"}])
def test_other_plugins_follow_constraints_too(options):
    result = sagrs.minimize(on_a_disc, SQUARE, budget=35, seed=1, **options)
    assert result.fun == pytest.approx(-np.sqrt(2), abs=1e-3)


@pytest.mark.parametrize(("many", "fits_a_step"), [(True, 1), (False, 4)])
def test_a_surrogate_of_many_outputs_is_fitted_once_a_step(many, fits_a_step):
    fits = []

    class Plane:
        multi_output = many

        def fit(self, X, y):
            fits.append(y.shape)
            self.slopes = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]

        def predict(self, X):
            return np.c_[X, np.ones(len(X))] @ self.slopes

    bounds = [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2
    sagrs.minimize(vessel, bounds, budget=6, seed=1, surrogate=Plane())
    assert len(fits) == fits_a_step


def test_a_constrained_study_resumes_exactly(tmp_path):
    unbroken = sagrs.minimize(on_a_disc, SQUARE, budget=24, seed=1)
    for budget in 2, 7, 15, 24:
        resumed = sagrs.minimize(on_a_disc, SQUARE, budget=budget, seed=1, study=tmp_path / "s.db")
    assert resumed.history == unbroken.history


def test_least_squares_agrees_with_scipy():
    exact = optimize.least_squares(decay, [1, 1, 1])
    errors = np.sqrt(np.linalg.inv(exact.jac.T @ exact.jac).diagonal() * 2 * exact.cost / 57)
    space = [DECAY[0], sagrs.Real(0.1, 4, log=True), DECAY[2]]
    result = sagrs.least_squares(decay, space, x0=[1, 1, 1], budget=25, seed=1)
    assert result.x == pytest.approx(exact.x, abs=1e-3)
    assert result.cost == pytest.approx(exact.cost, rel=1e-5)
    assert result.fun == pytest.approx(decay(result.x))
    assert result.jac == pytest.approx(exact.jac, abs=0.01)
    assert result.stderr == pytest.approx(errors, rel=0.02)


def test_parameters_that_only_appear_as_a_product_have_no_standard_error():
    space = {"a": (0, 5), "rate": (0.1, 4), "level": (-1, 2), "b": (0.5, 2)}
    result = sagrs.least_squares(
        lambda x: decay([x["a"] * x["b"], x["rate"], x["level"]]), space, budget=30, seed=1
    )
    assert result.stderr["a"] == result.stderr["b"] == np.inf
    assert result.stderr["rate"] == pytest.approx(0.0283, rel=0.05)


def test_thousands_of_residuals_of_a_line_are_fitted_at_once():
    design = np.random.default_rng(0).normal(size=(5000, 4))
    targets = design @ [0.3, 0.1, 0.2, 0.4] + np.sin(np.arange(5000))
    result = sagrs.least_squares(lambda x: design @ x - targets, [(0, 1)] * 4, budget=9, seed=1)
    assert result.x == pytest.approx(np.linalg.lstsq(design, targets)[0], abs=1e-6)


def test_residuals_under_a_rule_and_with_a_one_output_surrogate():
    exact = optimize.least_squares(decay, [1, 1, 0], bounds=(-np.inf, [9, 9, 0.3]))
    ruled = sagrs.least_squares(decay, DECAY, rules="x2 <= 0.3", budget=30, seed=1)
    assert ruled.cost == pytest.approx(exact.cost, rel=1e-3)
    plugged = sagrs.least_squares(decay, DECAY, surrogate="rbf", budget=30, seed=1)
    assert plugged.cost == pytest.approx(optimize.least_squares(decay, [1, 1, 1]).cost, rel=1e-3)


@pytest.mark.parametrize("bad", [[np.nan] * 60, [1.0] * 59, [1e30] * 60])
def test_one_bad_vector_costs_one_trial(bad):
    calls = itertools.count()
    result = sagrs.least_squares(
        lambda x: bad if next(calls) == 5 else decay(x), DECAY, budget=30, seed=1
    )
    assert result.cost == pytest.approx(optimize.least_squares(decay, [1, 1, 1]).cost, rel=1e-3)


def test_outputs_that_ignore_a_variable_are_fitted():
    result = sagrs.minimize(
        lambda x: sagrs.Outcome(x[0], [1e12 * (0.5 - x[0])]), [(0, 1)] * 2, budget=20, seed=1
    )
    assert result.fun == pytest.approx(0.5)
