import numpy as np
import pytest

from sagrs import InputError, load_objective


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("zdt1", lambda f: 1 - np.sqrt(f)),
        ("zdt2", lambda f: 1 - f**2),
        ("zdt3", lambda f: 1 - np.sqrt(f) - f * np.sin(10 * np.pi * f)),
        ("zdt4", lambda f: 1 - np.sqrt(f)),
        ("zdt6", lambda f: 1 - f**2),
    ],
)
def test_a_zdt_front_is_reached_where_the_later_variables_are_0(name, front):
    objective = load_objective(name, 4)
    first, second = objective([0.23, 0, 0, 0])
    assert second == pytest.approx(front(first))
    assert objective([0.23, 0.3, 0, 0])[1] > second
    assert objective.objectives == ["min", "min"]


@pytest.mark.parametrize(
    ("name", "power", "total"),
    [("dtlz1", 1, 0.5), ("dtlz2", 2, 1), ("dtlz3", 2, 1), ("dtlz4", 2, 1)],
)
def test_a_dtlz_front_is_a_plane_or_a_sphere(name, power, total):
    objective = load_objective(f"{name},objectives=4")
    values = np.array(objective([0.98, 0.3, 0.99, 0.5, 0.5, 0.5]))
    assert (len(values), len(objective.objectives), len(objective.space)) == (4, 4, 6)
    assert np.sum(values**power) == pytest.approx(total)


def test_values_match_closed_forms():
    assert load_objective("kursawe")([0, 0, 0]) == pytest.approx((-20, 0))
    assert load_objective("dtlz7")([0.5, 0, 0, 0, 0]) == pytest.approx((0.5, 0, 6))


def test_each_value_has_noise_of_its_own():
    objective, x = load_objective("zdt1,noise=0.1", seed=1), [0.25, 0, 0]
    errors = np.array([objective(x) for _ in range(400)]) - objective.true_value(x)
    assert objective.noisy
    assert np.cov(errors.T) == pytest.approx(0.01 * np.eye(2), abs=0.003)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("zdt1,dim=1", "dim must be at least 2"),
        ("dtlz2,dim=2", "with 3 objectives, dim must be at least 3"),
        ("dtlz2,objectives=1", "objectives must be at least 2"),
    ],
)
def test_sizes_that_make_no_sense_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        load_objective(spec)
