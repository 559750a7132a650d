import pickle
import random
import sys

import ioh
import numpy as np
import pytest
from scipy.optimize import rosen

from sagrs import InputError, PluginError, load_objective
from sagrs_plugins.objectives import classic

CLASSICS = [
    kind for kind in classic.Benchmark.__subclasses__() if kind.__module__ == classic.__name__
]


@pytest.mark.parametrize("kind", CLASSICS)
def test_the_optimum_is_reached_and_never_beaten(kind):
    for dim in {kind.dims[0], min(7, kind.dims[1])}:
        objective = load_objective(kind.__name__.lower(), dim)
        low, high = np.transpose(objective.space)
        assert objective(np.broadcast_to(kind.minimiser, dim)) == pytest.approx(0, abs=1e-9)
        sample = np.random.default_rng(0).uniform(low, high, (200, dim))
        assert min(map(objective, sample)) > objective.optimum == 0


def test_values_match_closed_forms():
    x = np.array([0.3, -1.2, 2.0])
    assert load_objective("rosenbrock", 3)(x) == pytest.approx(rosen(x))
    assert load_objective("ackley")([1, 1]) == pytest.approx(20 * (1 - np.exp(-0.2)))
    assert load_objective("bohachevsky")([1, 1]) == pytest.approx(3.6)


def test_a_shift_moves_the_box_and_keeps_the_function():
    shifted = load_objective("ackley,bounds=(-100,100),shift=0.2")
    assert shifted.space == [(-60, 140)] * 2
    assert shifted([0, 0]) == pytest.approx(shifted.optimum, abs=1e-12)


def test_the_optimum_is_claimed_only_where_it_holds():
    schwefel = load_objective("schwefel,shift=0.16", dim=1)
    assert min(schwefel([x]) for x in np.linspace(*classic.Schwefel.domain, 5000)) > 0
    assert schwefel.optimum == 0
    assert load_objective("schwefel", bounds=(-1000, 1000)).optimum is None
    assert load_objective("sphere", bounds=(1, 2)).optimum is None


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bohachevsky,dim=1", "dim must be at least 2"),
        ("himmelblau,dim=3", "dim must be at most 2"),
        ("sphere,shift=0.6", "loses the optimum"),
        ("schwefel,shift=0.3", "loses the optimum"),
        ("sphere,noise=-1", "standard deviation"),
        ("sphere,bounds=(1,2,3)", "one .* pair"),
        ("sphere,bounds=5", "one .* pair"),
        ("bbob,function=25", "1 to 24"),
        ("bbob,dim=1", "at least 2"),
        ("cec2022,dim=5", "2, 10, 20"),
        ("cec2022,function=6", "10, 20"),
        ("moving-peaks,period=0", "at least 1"),
    ],
)
def test_bad_options_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        load_objective(spec)


@pytest.mark.parametrize("name", ["sphere", "bbob"])
def test_noise_is_declared_seeded_and_of_the_size_asked(name):
    first, second = (load_objective(f"{name},noise=2", seed=1) for _ in range(2))
    errors = np.array([first([1, 1]) for _ in range(2000)]) - first.true_value([1, 1])
    assert first.noisy
    assert (errors.mean(), errors.std()) == pytest.approx((0, 2), abs=0.15)
    assert second([1, 1]) - second.true_value([1, 1]) == errors[0]


def test_copies_on_workers_draw_different_noise():
    objective = load_objective("bbob,noise=1", seed=1)
    assert len({pickle.loads(pickle.dumps(objective))([0, 0]) for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ("bbob,function=8,instance=3", (8, 3, 10, ioh.ProblemClass.BBOB)),
        ("cec2022,function=7", (1007, 1, 10, ioh.ProblemClass.CEC2022)),
    ],
)
def test_suites_are_iohs_problems(spec, problem):
    objective, truth = load_objective(spec, dim=10), ioh.get_problem(*problem)
    assert objective(np.ones(10)) == truth(np.ones(10))
    assert objective(truth.optimum.x) == pytest.approx(objective.optimum)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ioh", None)
    with pytest.raises(PluginError, match="pip install ioh"):
        load_objective("bbob,instance=77")


def test_peaks_move_each_period_by_their_own_randomness():
    state = random.getstate()
    peaks, twin = (load_objective("moving-peaks,period=3", seed=4) for _ in range(2))
    values = [peaks([50, 50]) for _ in range(6)]
    assert values == [values[0]] * 3 + [values[3]] * 3
    assert values[0] != values[3]
    assert values == [twin([50, 50]) for _ in range(6)]
    assert random.getstate() == state


def test_the_offline_error_averages_the_best_so_far():
    peaks = load_objective("moving-peaks", seed=1)
    values = [peaks(x) for x in np.random.default_rng(0).uniform(0, 100, (30, 2))]
    # Until the first move, every peak of scenario 2 is 50 high.
    assert peaks.offline_error == pytest.approx(np.mean(50 - np.maximum.accumulate(values)))


def test_peaks_refuse_to_be_copied_to_workers():
    with pytest.raises(InputError, match="one worker"):
        pickle.dumps(load_objective("moving-peaks"))
