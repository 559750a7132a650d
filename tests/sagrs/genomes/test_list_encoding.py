import numpy as np
import pytest
from deap import base, tools

import sagrs


def disorder(order):
    return np.abs(np.subtract(order, range(len(order)))).sum()


def test_an_order_a_subset_a_number_and_a_choice_are_found_together():
    space = {
        "order": sagrs.Permutation(5),
        "inputs": sagrs.Subset(list("abcdefgh"), size=(2, 3)),
        "heat": (0, 10),
        "oven": sagrs.Choice(["gas", "wood", "coal"]),
    }

    def cost(x):
        assert sorted(x["order"]) == list(range(5)) and 2 <= len(x["inputs"]) <= 3
        wrong = len(set(x["inputs"]) ^ {"b", "g"}) + (x["oven"] != "wood")
        return disorder(x["order"]) / 2 + wrong + (x["heat"] - 7) ** 2 / 10

    result = sagrs.minimize(cost, space, budget=70, seed=1)
    assert all(trial.state == "complete" for trial in result.history)
    assert result.fun < 0.1


def test_rules_and_measured_constraints_hold():
    def cost(x):
        assert x["order"][0] != 0
        return {"value": disorder(x["order"]), "last": x["order"][-1]}

    result = sagrs.minimize(
        cost,
        {"order": sagrs.Permutation(6)},
        rules=lambda x: x["order"][0] != 0,
        constraints=["last <= 4"],
        budget=45,
        seed=1,
    )
    assert all(trial.state == "complete" for trial in result.history)
    assert result.x["order"] == [1, 0, 2, 3, 5, 4]


def test_a_small_space_is_used_up_in_batches():
    optimizer = sagrs.Optimizer({"order": sagrs.Permutation(4)}, seed=1)
    while trials := optimizer.ask(5):
        for trial in trials:
            optimizer.tell(trial, disorder(trial.x["order"]))
    assert len({tuple(trial.x["order"]) for trial in optimizer.trials}) == optimizer.nfev == 24


def test_a_users_operators_are_given_orders_and_tried_first():
    toolbox, calls, space = base.Toolbox(), [], {"order": sagrs.Permutation(list("abcdef"))}
    toolbox.register("mate", tools.cxOrdered)
    toolbox.register("mutate", lambda one: calls.append(sorted(one)) or tools.mutInversion(one))
    sagrs.minimize(lambda x: x["order"].index("c"), space, toolbox=toolbox, budget=7)
    assert len(calls) > 200 and all(call == list(range(6)) for call in calls)
    toolbox.register("mate", tools.cxTwoPoint)
    with pytest.raises(sagrs.InputError, match=r"toolbox\.mate.*not a permutation"):
        sagrs.minimize(pytest.fail, space, toolbox=toolbox)
