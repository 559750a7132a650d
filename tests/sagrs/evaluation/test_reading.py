import math

import numpy as np
import pytest

from sagrs import EvaluationError, InputError
from sagrs.evaluation.reading import Reader


def read(output, name=None, **options):
    return Reader([name or "value"], unnamed=not name, **options).read(output)


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ("step 1\nresidual = 4\n  -1.5e-3 \n\n", -0.0015),
        ("0.15D+01\n", 1.5),
        ("starting\ndrag = 0.31 N\n", 0.31),
        ("Result 0.31", 0.31),
        ("error: 1e-3", 0.001),
        ("\x1b[32m0.5\x1b[0m\r\n", 0.5),
        ("[0.5]", 0.5),
        ("value = 3\n0.5", 0.5),
        ('log\n{"value": 2, "steps": 9}\n', 2),
    ],
)
def test_an_unnamed_value_is_on_the_last_line(output, value):
    assert read(output).value["value"] == value


@pytest.mark.parametrize(
    "output",
    [
        "0.31\nElapsed time: 12 s",
        "Using threads: 4\nResult 0.31",
        "0.31\nDone in 3.2 s\n",
        "drag = 0.31\ndone",
        "drag = 0.31 after 12 steps",
        "0.31 12",
        "0,31",
        "drag = 1,5",
        "Finished at 12:30",
        '{"drag": 1, "lift": 2}',
        "value: 3\nResult 0.31",
    ],
)
def test_a_choice_of_values_is_a_mistake_that_shows_them(output):
    with pytest.raises(InputError, match="--min NAME") as caught:
        read(output)
    assert output.splitlines()[0] in str(caught.value)


@pytest.mark.parametrize(
    ("output", "name", "cause"),
    [
        ("", None, "nothing"),
        ("meshing", None, "not a number"),
        ("warnings: 0\nERROR: solver diverged", None, "diverged"),
        ("ERROR: solver diverged at step 12", None, "diverged"),
        ("Failed with code 3", None, "Failed"),
        ("drag = 1,5\n", "drag", "1,5"),
        ("drag = 12ms\n", "drag", "12ms"),
        ("drag = 0.4\ndrag = ******\n", "drag", r"\*\*\*"),
        ("drag = 0.4\nERROR: solver diverged", "drag", "diverged"),
        ("drag = 3 x 10^-4", "drag", "not a number"),
        ("drag: 0.5 -> 0.3", "drag", "not a number"),
        ("meshing\n", "drag", "after 'drag'"),
    ],
)
def test_a_trial_with_no_value_fails(output, name, cause):
    with pytest.raises(EvaluationError, match=cause):
        read(output, name)


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("drag: 9\ndrag: 0.25, lift: 7\ntook 12 s\n", "drag"),
        ("drag = 0.25\ndrag2 = 5\nwave_drag = 6\ninduced drag = 2\nwave.drag = 3", "drag"),
        ("drag = 0.25\ninduced drag 2\ndrag coefficient = 3\ndrag <= 4", "drag"),
        ("drag = 1\ninduced drag = 0.25", "induced drag"),
        ("loss=0.25 val-loss=0.9 val/loss=1.1 val loss=3", "loss"),
        ("loss=0.5 val-loss=0.9 val/loss=0.25", "val/loss"),
        ("accuracy = 0.25\ntop 5 accuracy = 0.9", "accuracy"),
        ("Total energy (eV)   0.25\n", "Total energy (eV)"),
        ("Total energy ....... 0.25\n", "Total energy"),
        ("stress (x, y) = 0.25", "stress (x, y)"),
        ("2-norm = 0.25", "2-norm"),
        ('{"loss": 0.25, "epoch": 3}', "loss"),
        ("{'epoch': 3, 'loss': 0.25}", "loss"),
        ('{"test": {"loss": 0.25}, "loss": 1}', "test.loss"),
        ('{\n  "loss": 0.25,\n  "epoch": 3\n}', "loss"),
        ("the loss is low\nloss=.25.\n", "loss"),
        ("2027-01-02 10:30:00,123 - solver - INFO - drag = 0.25", "drag"),
        ("2027-01-02 10:30:00 INFO drag = 0.25", "drag"),
        ("[rank 0] Result: drag = 0.25 +- 0.01", "drag"),
        ("Epoch 3/10 loss=0.25 acc=0.9", "loss"),
        ("epoch 3 loss 0.25 acc 0.9", "loss"),
        ("10/10 [====] - 1s 2ms/step - loss: 0.25 - val_loss: 0.9", "loss"),
        ("lift = 3 kN drag = 0.25 kN", "drag"),
        ("loss = 0.25\nval: loss = 3", "loss"),
        ("step 1: drag = 3\nstep 2: drag = 0.25\nResult: drag = 0.25", "drag"),
        ("[Sat Jan 2 INFO] drag = 3\n[Sun Jan 3 WARNING] drag = 0.25", "drag"),
        ("drag = 0.25\nmax. drag = 7", "drag"),
        ("loss = 1\nval. loss = 0.25", "val. loss"),
        ("{'loss': np.float64(0.25)}", "loss"),
        ("loss = tensor(0.25, device='cuda:0')", "loss"),
        ("100%|###| 10/10 [00:01<00:00, 9.1it/s, loss=0.25]", "loss"),
        ("done (drag = 0.25)", "drag"),
        ("drag = 0.25\n" + "iterating 1\n" * 11_000, "drag"),
    ],
    ids=lambda text: text[:30],
)
def test_a_whole_name_matches(output, name):
    assert read(output, name).value[name] == 0.25


@pytest.mark.parametrize(
    ("form", "heading"),
    [
        ("{0}: loss = {1}\n", "val"),
        ("{0}: loss={1} ", "val"),
        ("{0}: time = 3 s, loss = {1} | ", "val"),
        ("[{0}] accuracy=1 loss={1}\n", "val"),
        ("{0} | loss {1}\n", "val"),
        ("Sat Jan  2 10:30:00 INFO {0} - loss: {1}\n", "val"),
        ("{0} set: epoch 3: loss: {1}\n", "val set epoch"),
        ("phase={0}, loss={1}\n", "phase val"),
        ('{{"split": "{0}", "loss": {1}}}\n', "val"),
    ],
)
def test_one_name_under_two_headings_is_two_outputs(form, heading):
    steps = [("val", 3), ("train", 2), ("val", 1), ("train", 0.5)]
    output, name = "".join(form.format(*step) for step in steps), f"{heading}: loss"
    outputs = read(output, "loss").value
    assert ("loss" in outputs, outputs[name]) == (False, 1)
    assert read(output, name).value[name] == 1
    assert Reader([name], unnamed=False).steps(output) == [3, 1]
    assert name not in read(form.format("train", 2) + "\nsteps = 1", name).value


def test_a_name_is_not_found_inside_another():
    assert read("induced drag = 0.02", "drag").value == {"induced drag": 0.02}


def test_a_last_nan_is_not_passed_over_for_an_earlier_number():
    assert math.isnan(read("loss 0.4\nloss NaN\n", "loss").value["loss"])


def test_every_named_number_is_recorded_but_the_variables():
    output = "rate = 3\nstep 1\nlift = 1, drag = 2\nstatus: fine\nprofile = [1, 2]"
    outputs = read(output, "drag", variables=["rate"]).value
    assert outputs == {"lift": 1, "drag": 2, "profile": [1, 2]}


def test_reads_constraints():
    outcome = read("mass = 3\nexcess = -0.5\n", limited=["excess"])
    assert outcome.value == {"value": 3, "excess": -0.5}
    assert read('{"value": 1, "constraints": [2, -1]}').constraints == [2, -1]


@pytest.mark.parametrize(
    "form",
    [
        lambda r: " ".join(map(str, r)),
        lambda r: ",".join(map(str, r)),
        lambda r: "\n".join(map(str, r)),
        lambda r: str(np.array(r)),
        lambda r: f"residuals = {np.array(r)}\ntook 3 s",
        lambda r: f"residuals: {', '.join(map(str, r))}",
        lambda r: "\n".join(f"residuals = {each}" for each in r),
        lambda r: f'{{"residuals": {r}, "steps": 3}}',
    ],
)
def test_reads_residuals(form):
    residuals = (np.arange(-20, 20) / 8).tolist()
    reading = Reader(["residuals"], residuals=True).read(f"size = 40\n{form(residuals)}\n")
    assert reading.value["residuals"] == residuals


@pytest.mark.parametrize("output", ["1 0.5\n2 0.25", str(np.arange(2000.0)), "1 2\ntook 3 s"])
def test_doubtful_residuals_are_refused(output):
    with pytest.raises(InputError, match="residuals"):
        Reader(["residuals"], residuals=True).read(output)


@pytest.mark.parametrize("output", ["status: ok\ndrag = 2", '{"status": "ok", "drag": 2}'])
def test_an_output_that_a_constraint_compares_with_text_may_be_text(output):
    reader = Reader(["drag"], ["status"], unnamed=False, texts=["status"])
    assert reader.read(output).value == {"status": "ok", "drag": 2}
