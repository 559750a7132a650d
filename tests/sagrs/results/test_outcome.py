import math

import numpy as np
import pytest

from sagrs import InputError, Outcome
from sagrs.results.outcome import as_outcome


@pytest.mark.parametrize(
    "returned", [2.0, 2, np.float32(2), np.int64(2), np.array(2), np.array([[2.0]]), (2,), [2]]
)
def test_every_spelling_of_one_number_is_a_float(returned):
    outcome = as_outcome(returned)
    assert outcome == Outcome(2.0)
    assert type(outcome.value) is float


@pytest.mark.parametrize("returned", [None, math.nan, -math.inf, (None,), Outcome(1, error="no")])
def test_a_failure_has_an_error_and_no_value(returned):
    outcome = as_outcome(returned)
    assert outcome.value is None
    assert outcome.error


@pytest.mark.parametrize("returned", ["5", [], Outcome(1, ["a"])])
def test_anything_else_is_refused(returned):
    with pytest.raises(InputError, match=r"must be (one number|numbers)"):
        as_outcome(returned)


def test_a_complex_result_is_refused_with_advice():
    with pytest.raises(InputError, match="real and imaginary parts"):
        as_outcome(1j)


def test_one_constraint_needs_no_list():
    assert as_outcome(Outcome(1, np.float64(-2))).constraints == (-2.0,)


@pytest.mark.parametrize("constraints", [True, [0.5, False], np.array([1, 2]) < 2])
def test_a_condition_is_not_taken_for_a_constraint(constraints):
    with pytest.raises(InputError, match="a - b"):
        as_outcome(Outcome(1, constraints))
