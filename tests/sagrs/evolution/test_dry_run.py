import random

import pytest
from deap import base, tools

import sagrs
from sagrs.evolution.dry_run import check_toolbox


def toolbox_with(slot, operator, options):
    toolbox = base.Toolbox()
    toolbox.register(slot, operator, **options)
    return toolbox


@pytest.mark.parametrize(
    ("slot", "operator", "options", "dim", "way_out"),
    [
        ("select", tools.selTournamentDCD, {}, 3, "selTournament"),
        ("select", tools.selTournament, {}, 3, "tournsize"),
        ("mutate", tools.mutESLogNormal, {"c": 1, "indpb": 0.5}, 3, "eaSurrogate"),
        ("mate", tools.cxOrdered, {}, 3, "eaSurrogate"),
        ("mate", tools.cxTwoPoint, {}, 1, "two-point"),
        ("mate", tools.cxMessyOnePoint, {}, 3, "3 real genes"),
        ("mate", tools.cxSimulatedBinaryBounded, {"eta": 9, "low": 10, "up": 20}, 3, "low=0"),
        ("mutate", tools.mutGaussian, {"mu": 0, "sigma": 50, "indpb": 0.3}, 3, "outside"),
        ("mutate", tools.mutFlipBit, {"indpb": 0.3}, 3, "became 0"),
        ("mutate", lambda individual: individual, {}, 3, "return individual,"),
        ("repair", lambda genes: genes[0], {}, 3, "shape"),
    ],
)
def test_a_misfit_is_named_with_the_way_out(slot, operator, options, dim, way_out):
    with pytest.raises(sagrs.InputError, match=f"toolbox.{slot} failed.*{way_out}"):
        check_toolbox(toolbox_with(slot, operator, options), dim)


@pytest.mark.parametrize("dim", [1, 2, 30])
def test_sound_toolboxes_pass_and_leave_the_random_state_alone(dim):
    before = random.getstate()
    check_toolbox(sagrs.default_toolbox(), dim)
    check_toolbox(toolbox_with("select", tools.selNSGA2, {}), dim, objectives=3)
    check_toolbox(toolbox_with("mutate", tools.mutGaussian, {"mu": 0, "sigma": 1, "indpb": 1}), dim)
    cixl2 = sagrs.load_plugin("crossover", "cixl2")
    check_toolbox(toolbox_with("mate_factory", cixl2.mate_factory, {}), dim)
    assert random.getstate() == before
