import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest

import sagrs
from sagrs.evaluation.workers import open_workers

LINE = [(0, 1)]


def states(result):
    return [trial.state for trial in result.history]


def test_a_closure_runs_in_other_processes_that_end_with_the_run():
    offset = 3
    result = sagrs.minimize(lambda x: os.getpid() + 0 * offset, LINE, budget=6, workers=2)
    pids = {int(trial.value) for trial in result.history}
    assert len(pids - {os.getpid()}) == 2
    assert not any(map(psutil.pid_exists, pids))


def test_a_worker_keeps_the_functions_state_between_trials():
    calls = []
    result = sagrs.minimize(
        lambda x: calls.append(x) or len(calls), LINE, budget=3, trial_timeout=600
    )
    assert [trial.value for trial in result.history] == [1, 2, 3]


def test_a_worker_may_grow():
    cache = []

    def caching(x):
        cache.append(b"x" * 400_000_000 if len(cache) == 1 else None)
        time.sleep(1.1 * (len(cache) == 2))  # a loky pool weighs its workers once a second
        return len(cache)

    result = sagrs.minimize(caching, LINE, budget=3, trial_timeout=600)
    assert [trial.value for trial in result.history] == [1, 2, 3]


def test_a_worker_that_is_told_to_stop_costs_nothing(tmp_path):
    def fun(x):
        if not (tmp_path / "told").exists():
            (tmp_path / "told").touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return 1

    assert states(sagrs.minimize(fun, LINE, budget=1, trial_timeout=600)) == ["complete"]


def test_an_objective_that_cannot_be_sent_says_why():
    lock = threading.Lock()
    with pytest.raises(sagrs.EvaluationError, match=r"cannot pickle .*lock"):
        sagrs.minimize(lambda x: lock.locked(), LINE, workers=2)


def test_a_dying_worker_costs_only_its_own_trial(tmp_path):
    def fatal_at_zero(x):
        while x[0] != 0 and not (tmp_path / "died").exists():
            time.sleep(0.01)
        return os._exit(1) if x[0] == 0 else x[0]

    options = {"x0": [[0], [1]], "callback": lambda progress: (tmp_path / "died").touch()}
    result = sagrs.minimize(fatal_at_zero, LINE, budget=5, workers=2, seed=1, **options)
    assert states(result) == ["failed" if t.x[0] == 0 else "complete" for t in result.history]
    assert result.nfev == 5
    assert "died" in result.history[0].error


def test_a_worker_that_dies_while_idle_costs_nothing():
    with open_workers(1, time_limit=600) as workers:
        [(_, first)] = workers.map(lambda _: os.getpid(), [None])
        os.kill(first.result(), signal.SIGKILL)
        [(_, second)] = workers.map(lambda _: os.getpid(), [None])
        assert second.result() != first.result()


def test_a_function_is_stopped_at_its_time_limit_and_its_worker_replaced():
    with pytest.raises(sagrs.EvaluationError) as caught:
        sagrs.minimize(lambda x: time.sleep(600), LINE, budget=2, trial_timeout=0.2)
    assert [t.error for t in caught.value.result.history] == ["timeout: stopped after 0.2 s"] * 2


def test_one_slow_trial_idles_nobody():
    others_done = threading.Event()

    def fun(x):
        return 1 if x[0] != 0.5 or others_done.wait(600) else None

    def release(progress):
        if progress.nfev == 7:
            others_done.set()

    with ThreadPoolExecutor(2) as executor:
        result = sagrs.minimize(fun, LINE, x0=[0.5], budget=8, executor=executor, callback=release)
        assert executor.submit(int).result() == 0  # it is the caller's, and stays open
    assert states(result) == ["complete"] * 8


def test_trials_under_way_at_a_stop_are_kept():
    with ThreadPoolExecutor(3) as executor:
        result = sagrs.minimize(lambda x: 0, LINE, executor=executor, target=0)
    assert states(result) == ["complete"] * 3


def test_an_executor_that_cannot_run_the_objective_blames_no_trial():
    with (
        ProcessPoolExecutor(1) as executor,
        pytest.raises(sagrs.EvaluationError, match="could not be run") as caught,
    ):
        sagrs.minimize(lambda x: 0, LINE, executor=executor)
    assert states(caught.value.result) == ["pending"]


def test_map_gives_every_item_with_its_own_future():
    with open_workers() as workers:
        futures = dict(workers.map(lambda n: 6 // n, range(4)))
    assert isinstance(futures.pop(0).exception(), ZeroDivisionError)
    assert {n: future.result() for n, future in futures.items()} == {1: 6, 2: 3, 3: 2}
