import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import interp1d
from sklearn.linear_model import LinearRegression

import sagrs
from sagrs.evaluation.identity import fingerprint, function_name, same_function

LINE = [(0, 1)]
SOURCE = """
import functools, numpy as np
SCALE, DATA, calls = 2, np.arange(3.0), 0
LIMITS, asked = {'low': [7]}, {}

def helper(x):
    asked[len(asked)] = x
    return x[0] + DATA.sum() + LIMITS['low'][0]

def plain(x, shift=0):
    global calls
    calls += 1
    return SCALE * helper(x) + shift + ("a" in {"a", "b", "c"})

class Model:
    def __init__(self, shift):
        self.shift, self.calls, self.log, self.handle = shift, 0, [], object()
    def __call__(self, x):
        self.calls += 1
        self.log.append(x)
        return plain(x, self.shift)

def closure(shift):
    return lambda x: plain(x, shift)

@functools.wraps(plain)
def wrapped(x):
    return plain(x)

ALL = [plain, lambda x: plain(x), functools.partial(plain, shift=1), Model(1), Model(1).__call__,
       closure(1), wrapped]
"""


def objectives(source):
    exec(source, namespace := {"__name__": "model"})
    return namespace["ALL"]


def test_every_kind_of_function_is_the_same_in_a_new_process():
    script = f"{SOURCE}\nfrom sagrs.evaluation.identity import *\n"
    script += "print([(function_name(f), fingerprint(f)) for f in ALL])"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", "\n" * seed + script],
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
        )
        for seed in (1, 2)
    }
    assert len(printed) == 1


def test_comments_change_no_fingerprint_or_name():
    used = objectives(SOURCE)
    commented = SOURCE.replace("def helper(x):", 'def helper(x):\n    """Said."""\n    # noted')
    for identify in (fingerprint, function_name):
        assert list(map(identify, used)) == list(map(identify, objectives(commented)))


@pytest.mark.parametrize(
    "edit", [("= 2,", "= 3,"), ("x[0] +", "x[0] -"), ("(3.0)", "(4.0)"), ("[7]", "[8]")]
)
def test_an_edit_to_a_helper_or_constant_changes_every_fingerprint(edit):
    pairs = zip(objectives(SOURCE), objectives(SOURCE.replace(*edit)), strict=True)
    assert not any(fingerprint(old) == fingerprint(new) for old, new in pairs)


def drag(x, power=1):
    return x[0] ** np.sum(power)


def price(x):
    return -x[0]


def through(model, x):
    return model(x)


def powered(power):
    def cost(x):
        return drag(x, power)

    return cost


@dataclass(slots=True)
class Slotted:
    names: set


class Wing:
    def __init__(self, power):
        self.power, self.calls, self.again = power, 0, self.cost

    @cached_property
    def table(self):
        return np.arange(3)

    def cost(self, x):
        self.calls += 1
        return drag(x, self.power) + self.table[0]

    __call__ = cost


@pytest.mark.parametrize(
    "pair",
    [
        (lambda x: drag(x), lambda x: price(x)),
        (partial(drag, power=1), partial(drag, power=2)),
        (partial(drag, power=pd.Series([1])), partial(drag, power=pd.Series([2]))),
        (powered(1), powered(2)),
        (powered(np.ones(2)), powered(np.ones(3))),
        (Wing(1), Wing(2)),
        tuple(lambda x, w={name: 1}: len(w) for name in ("drag", "lift")),
        (Wing(1).cost, Wing(2).cost),
        tuple(lambda x, p=power: drag(x, p) for power in (1, 2)),
        (partial(through, powered(1)), partial(through, powered(2))),
        (partial(through, drag), partial(through, price)),
        (partial(through, np.sin), partial(through, np.cos)),
        tuple(powered(pd.DataFrame({"site": [name], "y": [1.0]})) for name in "ab"),
        tuple(powered(np.r_[np.zeros(50_000), last, 0]) for last in (1, 2)),
        tuple(powered(SimpleNamespace(rate=rate)) for rate in (1, 2)),
        tuple(powered(Slotted({name})) for name in "ab"),
        tuple(powered(interp1d([0, 1], [0, top])) for top in (1, 2)),
        tuple(powered(LinearRegression().fit([[0], [1]], [0, top]).predict) for top in (1, 2)),
    ],
)
def test_other_code_or_data_under_one_name_is_an_edit(pair):
    assert function_name(pair[0]) == function_name(pair[1])
    assert fingerprint(pair[0]) != fingerprint(pair[1])


@pytest.mark.parametrize("pair", [(drag, price), (drag, lambda x: 1), (Wing(1), Wing(1).cost)])
def test_another_name_is_refused_until_it_is_said_to_be_the_same(tmp_path, pair):
    run = partial(sagrs.minimize, space=LINE, study=tmp_path / "s.db")
    run(pair[0], budget=1)
    with pytest.raises(sagrs.StudyError, match="same_problem=True"):
        run(pair[1], budget=2)
    assert run(pair[1], budget=2, same_problem=True).nfev == 2
    assert run(pair[1], budget=3).nfev == 3


def test_what_the_calls_change_is_no_edit_in_this_process_or_a_new_one(tmp_path):
    for index in range(len(objectives(SOURCE))):
        used = objectives(SOURCE)[index]
        for budget, function in enumerate([used, used, objectives(SOURCE)[index]], 1):
            result = sagrs.minimize(function, LINE, budget=budget, study=tmp_path / f"{index}.db")
        assert result.nfev == 3
        assert {"edit check", "edit"}.isdisjoint(trial.origin for trial in result.history)


def test_what_differs_in_every_process_is_left_out():
    def make():
        return partial(through, [np.random.default_rng(), threading.Lock(), object(), stats.norm()])

    assert fingerprint(make()) == fingerprint(make())


def test_any_of_pandas_objects_can_be_held():
    frame = pd.DataFrame({"site": pd.Categorical(["a"]), "day": pd.to_datetime(["2020-01-01"])})
    held = [frame.groupby("day"), frame.index, frame.day, frame.day[0], pd.NA, pd.DataFrame]
    assert fingerprint(partial(through, held)) != fingerprint(partial(through, []))


def test_a_long_chain_of_objects_is_read_to_its_end():
    def chain(end):
        return partial(through, reduce(lambda link, _: Wing(link), range(3000), end))

    assert fingerprint(chain(1)) != fingerprint(chain(2))


def test_a_function_of_that_name_in_another_script_is_refused_unless_it_is_a_copy(tmp_path):
    def run(script, body):
        exec(f"def cost(x): return {body}", names := {"__name__": "__main__", "__file__": script})
        return sagrs.minimize(names["cost"], LINE, budget=1, study=tmp_path / "s.db")

    assert run("wing.py", "x[0]").problem == run("copy.py", "x[0]").problem == "wing:cost"
    with pytest.raises(sagrs.StudyError, match="pump:cost"):
        run("pump.py", "-x[0]")


def test_a_scripts_code_counts_when_a_profiler_runs_it(monkeypatch):
    profiler = SimpleNamespace(__file__="/lib/site-packages/profiler/__main__.py")
    monkeypatch.setitem(sys.modules, "__main__", profiler)
    scripts = [{"__name__": "__main__"}, {"__name__": "__main__"}]
    for value, names in enumerate(scripts):
        exec(f"def cost(x): return {value}", names)
    assert fingerprint(scripts[0]["cost"]) != fingerprint(scripts[1]["cost"])


def test_the_command_line_and_python_spell_one_function_differently():
    assert all(
        same_function("src/model.py:cost", n) for n in ("cost", "model:cost", "a.model:cost")
    )
    assert not same_function("ackley,shift=1", "ackley,shift=2")
    assert same_function("ackley", "classic:Ackley")
    assert not any(
        same_function("model.py:cost", n) for n in ("price", "other:cost", "a/model.py:cost")
    )
