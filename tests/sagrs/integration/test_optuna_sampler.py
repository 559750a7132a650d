import multiprocessing
import pickle
import warnings

import numpy as np
import pytest

import sagrs

optuna = pytest.importorskip("optuna")
optuna.logging.set_verbosity(optuna.logging.ERROR)


def new_study(sampler=None, **options):
    return optuna.create_study(sampler=sampler or sagrs.OptunaSampler(seed=1), **options)


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 1) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def params(study):
    return [tuple(trial.params.values()) for trial in study.trials]


def grid(trial):
    return trial.suggest_int("a", 0, 4, step=2) + len(trial.suggest_categorical("b", ["p", "qq"]))


@pytest.mark.parametrize("sign", [1, -1])
def test_it_finds_the_optimum_in_either_direction(sign):
    study = new_study(direction="minimize" if sign > 0 else "maximize")
    study.optimize(lambda trial: sign * bowl(trial), n_trials=30)
    assert study.best_params == pytest.approx({"x": 1, "y": -2}, abs=0.05)


def test_a_seed_repeats_a_run():
    studies = [new_study(), new_study()]
    for study in studies:
        study.optimize(bowl, n_trials=8)
    assert params(studies[0]) == params(studies[1])


def test_branches_are_learnt_so_that_no_setting_is_tried_twice():
    def objective(trial):
        if trial.suggest_categorical("kind", ["plain", "deep"]) == "plain":
            return 1
        return sum(trial.suggest_int(f"n{i}", 0, 1) for i in range(trial.suggest_int("n", 1, 2)))

    study = new_study()
    study.optimize(objective, n_trials=7)
    assert len(set(params(study))) == 1 + 2 + 4
    study.optimize(objective, n_trials=2)  # Optuna may ask for more than there are
    assert len(study.trials) == 9


def test_a_range_may_depend_on_another_parameter():
    def objective(trial):
        low = trial.suggest_float("low", 0, 1)
        return (low - 0.3) ** 2 + (trial.suggest_float("high", low, 1) - 0.6) ** 2

    study = new_study()
    study.optimize(objective, n_trials=30)
    assert all(low <= high for low, high in params(study))
    assert study.best_value < 1e-3


@pytest.mark.parametrize("by_function", [True, False])
def test_constraints_steer_the_search(by_function):
    if not by_function and not hasattr(optuna.Trial, "set_constraint"):
        pytest.skip("it came with Optuna 5")

    def objective(trial):
        value = bowl(trial)
        if not by_function:
            trial.set_constraint("right", 2 - trial.params["x"])
        return value

    function = (lambda trial: [2 - trial.params["x"]]) if by_function else None
    study = new_study(sagrs.OptunaSampler(seed=1, constraints_func=function))
    study.optimize(objective, n_trials=30)
    assert study.best_params == pytest.approx({"x": 2, "y": -2}, abs=0.1)


def test_several_objectives_give_a_front():
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", -1, 1)
        return x + y**2, x - y**2

    study = new_study(directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=25)
    front = np.array([list(trial.params.values()) for trial in study.best_trials])
    assert np.ptp(front[:, 0]) > 0.7
    assert np.median(np.abs(front[:, 1])) < 0.1  # the front is y = 0


@pytest.mark.parametrize("pruner", ["MedianPruner", "HyperbandPruner"])
def test_pruned_and_failed_trials_do_not_stop_the_search(pruner):
    def objective(trial):
        final = bowl(trial)
        if trial.params["x"] < -3:
            raise ArithmeticError
        for step in range(1, 10):
            trial.report(final + 1 / step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return final + 1 / 9

    study = new_study(pruner=getattr(optuna.pruners, pruner)(), study_name="fixed brackets")
    study.optimize(objective, n_trials=35, catch=ArithmeticError)
    assert any(trial.state.name == "PRUNED" for trial in study.trials)
    assert study.best_value < 0.3


def test_enqueued_resumed_and_pickled_runs_know_what_was_tried(tmp_path):
    storage = f"sqlite:///{tmp_path}/study.db"
    study = new_study(storage=storage, study_name="s")
    study.enqueue_trial({"a": 2, "b": "qq"})
    study.optimize(grid, n_trials=3)
    sampler = pickle.loads(pickle.dumps(study.sampler))
    study = optuna.load_study(study_name="s", storage=storage, sampler=sampler)
    study.optimize(grid, n_trials=3)
    assert params(study)[0] == (2, "qq")
    assert len(set(params(study))) == 6


def test_two_samplers_with_one_seed_keep_off_each_others_running_trials():
    storage = optuna.storages.InMemoryStorage()
    studies = [new_study(storage=storage, study_name="s", load_if_exists=True) for _ in "ab"]
    studies[0].optimize(grid, n_trials=1)
    for turn in range(5):
        grid(studies[turn % 2].ask())
    assert len(set(params(studies[0]))) == 6


def test_threads_get_different_settings():
    study = new_study()
    study.optimize(bowl, n_trials=20, n_jobs=3)
    assert len(set(params(study))) == 20


@pytest.mark.parametrize(("option", "cause"), [("nosy", "'noisy'"), ("maximize", "Optuna's study")])
def test_a_bad_option_is_refused_at_once(option, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.OptunaSampler(**{option: True})


def test_the_options_that_an_error_offers_are_the_samplers_own():
    with pytest.raises(sagrs.InputError, match="choose from") as caught:
        sagrs.OptunaSampler(n_startup_trials=5)
    offered = str(caught.value).partition("from: ")[2].split(", ")
    assert {"seed", "constraints_func", "noisy"} < set(offered)
    sagrs.OptunaSampler(**dict.fromkeys(set(offered) - {"preset"}), preset="default")


def test_a_64_bit_seed_is_drawn_at_random_beside_the_search():
    study = new_study()
    study.optimize(lambda trial: bowl(trial) + 0 * trial.suggest_int("seed", 0, 2**63 - 1), 15)
    assert len({trial.params["seed"] for trial in study.trials}) == 15
    assert study.best_value < 0.1


@pytest.mark.parametrize(("low", "high", "best"), [(4, 10, 7), (-30, -20, -22), (8, 30, 22)])
def test_it_searches_the_present_range(low, high, best):
    def valleys(x):
        return min(x**2, (x - best) ** 2 + 1)

    study = new_study()
    study.optimize(lambda trial: valleys(trial.suggest_float("x", -10, 10)), n_trials=12)
    study.optimize(lambda trial: valleys(trial.suggest_float("x", low, high)), n_trials=20)
    later = [x for (x,) in params(study)[12:]]
    assert len(set(later)) == 20
    assert min(abs(x - best) for x in later) < 0.1


@pytest.mark.parametrize(
    ("high", "distinct"),
    [(lambda a: a, 38), (lambda a: 20 - 2 * a, 38), (lambda a: a * a // 9, 30)],
)
def test_a_range_that_follows_an_integer_is_learnt(high, distinct):
    def objective(trial):
        a = trial.suggest_int("a", 0, 10)
        return (a - 6) ** 2 + (trial.suggest_int("b", 0, high(a)) - 9) ** 2

    study = new_study()
    study.optimize(objective, n_trials=40)
    assert len(set(params(study))) >= distinct
    assert study.best_value == min((a - 6) ** 2 + max(9 - high(a), 0) ** 2 for a in range(11))


def test_ranges_that_follow_a_choice_or_a_sum_are_learnt():
    def objective(trial):
        ends = {"slow": (1e-5, 1e-3), "fast": (1e-2, 1)}[
            trial.suggest_categorical("k", ["slow", "fast"])
        ]
        rate = trial.suggest_float("rate", *ends, log=True)
        a = trial.suggest_float("a", 0, 1)
        b = trial.suggest_float("b", 0, 1 - a)
        c = trial.suggest_float("c", 0, max(1 - a - b, 0))
        return (np.log10(rate) + 1) ** 2 + (a - 0.2) ** 2 + (b - 0.3) ** 2 + (c - 0.4) ** 2

    study = new_study()
    study.optimize(objective, n_trials=30)
    for trial in study.trials[15:]:  # none was moved into its range
        suggested = trial.system_attrs["sagrs:suggested"]
        assert [suggested[n] for n in ("rate", "b", "c")] == pytest.approx(
            [trial.params[n] for n in ("rate", "b", "c")]
        )
    assert study.best_value < 0.05


@pytest.mark.parametrize("done", [0, 3, 12])
@pytest.mark.parametrize("reseeded", [True, False])
def test_copies_of_a_sampler_choose_distinct_settings_before_any_is_recorded(done, reseeded):
    storage = optuna.storages.InMemoryStorage()
    study = new_study(storage=storage, study_name="s")
    study.optimize(bowl, n_trials=done)
    trials = []
    for _ in range(3):
        sampler = pickle.loads(pickle.dumps(study.sampler))
        if reseeded:
            sampler.reseed_rng()
        trials.append(optuna.load_study(study_name="s", storage=storage, sampler=sampler).ask())
        assert len(trials[-1].relative_params) == (2 if done else 0)
    for trial in trials:
        bowl(trial)
    assert len(set(params(study))) == done + 3


def test_reseeded_copies_of_a_whole_study_have_designs_of_their_own():
    study = new_study()
    study.optimize(bowl, n_trials=2)
    copies = [pickle.loads(pickle.dumps(study)) for _ in range(3)]
    for each in copies:
        each.sampler.reseed_rng()
        each.optimize(bowl, n_trials=1)
    assert len({params(each)[-1] for each in copies}) == 3


def on_a_journal(path, trials, ready=None):
    def objective(trial):
        return (trial.suggest_int("a", 0, 20) - 7) ** 2 + (trial.suggest_int("b", 0, 20) - 3) ** 2

    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))
    study = new_study(storage=storage, study_name="s", load_if_exists=True)
    if ready:
        ready.wait()
    study.optimize(objective, n_trials=trials)
    return study


def test_four_processes_on_one_journal_repeat_nothing(tmp_path):
    on_a_journal(journal := tmp_path / "journal.log", 0)
    context = multiprocessing.get_context("fork")
    ready = context.Barrier(4)
    processes = [context.Process(target=on_a_journal, args=(journal, 8, ready)) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert len(set(params(on_a_journal(journal, 0)))) == 32


def test_a_constraint_may_be_true_where_it_is_broken():
    def too_far_left(trial):
        return [trial.params["x"] < 2, np.False_]

    for sampler in optuna.samplers.TPESampler, sagrs.OptunaSampler:
        with warnings.catch_warnings(action="ignore"):  # TPE's constraints are experimental
            study = new_study(sampler(seed=1, constraints_func=too_far_left))
        study.optimize(bowl, n_trials=25)
        assert study.best_params["x"] >= 2
    assert study.best_value < 3  # it is 1 at best
