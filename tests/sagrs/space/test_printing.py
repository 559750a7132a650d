import pytest

from sagrs import Optimizer, Space
from sagrs.space.printing import digits_near_limits

BOX = {"a": (0, 1), "b": (0, 1)}


def printed(constraint, *results):
    """The last result's setting, as it is printed."""
    study = Optimizer(BOX, constraints=constraint)
    for a, outputs in results:
        last = study.add({"a": a, "b": 1 / 7}, {"value": 0} | outputs)
    [digits] = digits_near_limits(study.space, study.outputs, study.trials, [last])
    return study.space.format(last.x, digits)


def test_only_the_variables_that_a_limit_names_get_more_digits():
    assert printed("3 * a <= 2", (0.1, {}), (2 / 3, {})) == f"a={2 / 3}, b=0.142857"
    assert Space(BOX, "3 * a <= 2").format({"a": 2 / 3, "b": 1 / 7}).endswith(", b=0.142857")


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-8, 1e-11])
def test_a_measured_limit_gets_the_digits_that_its_margin_needs(gap):
    a = 2 / 3 - gap
    shown = printed("load <= 2", (0.1, {"load": 0.3}), (a, {"load": 3 * a})).split(",")[0][2:]
    assert 0 < gap / 1e5 < abs(float(shown) - a) < gap / 100


@pytest.mark.parametrize(
    ("constraint", "outputs"),
    [("n <= 3", [1, 3]), ("n == true", [False, True]), ("n <= 0.05", [0.05, 0.2, 0.05])],
)
def test_an_output_that_moves_in_steps_needs_no_more_digits(constraint, outputs):
    results = [(1 / 3, {"n": n}) for n in outputs]
    assert printed(constraint, *results) == "a=0.333333, b=0.142857"
