import math

import pytest

from sagrs import EvaluationError, InputError
from sagrs.evaluation.reading import read_outcome


@pytest.mark.parametrize(
    ("output", "name", "value"),
    [
        ("step 1\nresidual = 4\n  -1.5e-3 \n\n", None, -0.0015),
        ("0.15D+01\n", None, 1.5),
        ("starting\ndrag = 0.31 N\ndone\n", None, 0.31),
        ('log\n{"value": 2, "steps": 9}\n', None, 2),
        ("drag: 9\ndrag: 0.3, lift: 7\ntook 12 s\n", "drag", 0.3),
        ("drag = 1\ndrag2 = 5\nwave_drag = 6\n", "drag", 1),
        ("Total energy (eV)   -76.4\n", "Total energy (eV)", -76.4),
        ('{"loss": 0.5, "epoch": 3}', "loss", 0.5),
        ("the loss is low\nloss=.25.\n", "loss=", 0.25),
    ],
)
def test_reads_the_value(output, name, value):
    assert read_outcome(output, name).value == value


@pytest.mark.parametrize(
    ("output", "name", "cause"),
    [
        ("", None, "nothing"),
        ("0.31\nDone in 3.2 s\n", None, "not a number"),
        ("drag = 0.31\nseconds = 3.2\nbye\n", None, "--value: seconds, drag"),
        ("drag = 1,5\n", None, "1,5"),
        ("drag = 0.4\ndrag = ******\n", "drag", r"\*\*\*"),
        ("lift = 3\n", "drag", "after 'drag'"),
        ('{"value": 2, "constraints": "none"}', None, "constraints"),
    ],
)
def test_never_guesses(output, name, cause):
    with pytest.raises(EvaluationError, match=cause):
        read_outcome(output, name)


@pytest.mark.parametrize("names", [("Drag",), ("drgg",), ("lift", ["darg"])])
def test_a_misspelt_name_is_a_mistake_and_not_a_failed_trial(names):
    with pytest.raises(InputError, match="did you mean 'drag'"):
        read_outcome("drag = 1\nlift = 2\n", *names)


def test_a_last_nan_is_not_passed_over_for_an_earlier_number():
    assert math.isnan(read_outcome("loss 0.4\nloss NaN\n", "loss").value)


def test_reads_constraints():
    outcome = read_outcome("mass = 3\nexcess = -0.5\n", None, ["excess"])
    assert (outcome.value, outcome.constraints) == (3, [-0.5])
    assert read_outcome('{"value": 1, "constraints": [2, -1]}', None).constraints == [2, -1]
    assert read_outcome('{"value": 1, "constraints": 2}', None).constraints == [2]
