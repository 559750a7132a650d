"""An outage, a shutdown or a kill is not a result."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import sagrs
from sagrs.errors import Terminated
from sagrs.evaluation.pool import Inline
from sagrs.loop import lost_evaluations

LINE = [(0, 1)]
IN_ORDER = Inline()  # with several workers, trials are under way together, and end as they began


class Service:
    """Fails on the calls that are `down`, and wherever `works` is false."""

    def __init__(self, down=(), works=lambda x: True, error=None):
        self.down, self.works, self.calls = down, works, []
        self.error = error or OSError("no route")

    def __call__(self, x):
        self.calls.append(x[0])
        if len(self.calls) in self.down or not self.works(x[0]):
            raise self.error
        return sagrs.Outcome(x[0], seconds=0)  # so that no two trials seem to overlap by chance


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(lost_evaluations, "PAUSE_SECONDS", 0)
    same = {"study": tmp_path / "s.db", "problem": "service", "fingerprint": "1"}
    return partial(sagrs.minimize, space=LINE, seed=1, give_up=4, **same)


def states(result):
    return [trial.state for trial in result.history]


@pytest.mark.parametrize("workers", [1, 3])
def test_an_outage_stops_the_run_however_often_it_is_resumed_and_leaves_no_failure(run, workers):
    for first in (4, 1, 1):
        service = Service(down=range(first, 999))
        with pytest.raises(sagrs.EvaluationError, match=r"(?s)queue.*no route") as caught:
            run(service, budget=300, executor=IN_ORDER, workers=workers)
        assert caught.value.result.nfev == 3
        assert len(service.calls) <= first + 3 * workers + 4
    waiting = [t.x[0] for t in caught.value.result.history if t.state == "pending"]
    result = run(service := Service(), budget=16)
    assert service.calls[: len(waiting)] == waiting
    assert (result.nfev, "failed" in states(result)) == (16, False)


def test_a_failing_region_is_kept_within_the_budget(run):
    service = Service(works=lambda x: x == 0.5)
    result = run(service, x0=[0.5], budget=12)
    assert len(service.calls) == result.nfev == 12
    assert states(result) == ["complete" if x == 0.5 else "failed" for x in service.calls]
    assert service.calls.count(0.5) == 3


def test_failures_from_before_anything_worked_are_tried_again(run):
    for budget, service in ((9, Service(down=range(99))), (4, Service(down=range(99)))):
        with pytest.raises(sagrs.EvaluationError, match="none of 4"):
            run(service, budget=budget)
    assert states(run(Service(), budget=6)) == ["complete"] * 6


def test_resuming_explores_further_where_nothing_has_worked_yet(run):
    service = Service(works=lambda x: False)
    for _ in range(3):
        with pytest.raises(sagrs.EvaluationError):
            run(service, budget=50)
    assert len(set(service.calls)) == 12


@pytest.mark.parametrize("error", [ConnectionError("licence"), ValueError("Mesh is disconnected")])
def test_an_errors_words_decide_nothing(run, error):
    runs = [
        run(Service(down=[3, 5, 6, 7, 12], error=each), budget=12, study=None).history
        for each in (error, ValueError("no mesh"))
    ]
    assert runs[0] == runs[1]
    assert [trial.number for trial in runs[0] if trial.state == "failed"] == [3, 5, 6, 7, 12]
    assert len({trial.x[0] for trial in runs[0]}) == 12


def test_an_outage_that_ends_before_the_run_gives_up_is_mended_on_request(run):
    service = Service(down=range(3, 9), error=ConnectionError())
    assert states(run(service, budget=14, give_up=15)).count("failed") == 6
    assert states(run(service, budget=14, retry_failed=True)) == ["complete"] * 14
    assert service.calls[14:] == service.calls[2:8]


def test_a_trial_that_kills_the_process_three_times_has_failed(tmp_path):
    script = (
        "import os, sagrs\n"
        "cost = lambda x: os._exit(70) if x[0] == 1 else x[0]\n"
        "sagrs.minimize(cost, [(0, 1)], x0=[[0], [1], [0.5]], budget=3, study='s.db')"
    )
    command = [sys.executable, "-c", script]
    runs = [subprocess.run(command, cwd=tmp_path, capture_output=True) for _ in range(4)]
    assert [each.returncode for each in runs] == [70, 70, 70, 0]
    assert b"died during trial 2" in runs[1].stderr
    trials = sagrs.load_study(tmp_path / "s.db").trials
    assert [trial.state for trial in trials] == ["complete", "failed", "complete"]


@pytest.mark.parametrize("pool", ["futures.ThreadPoolExecutor", "loky.ProcessPoolExecutor"])
def test_of_the_trials_that_a_crash_ends_only_its_cause_fails(tmp_path, pool):
    script = (
        "import os, sys, time, loky, sagrs; from concurrent import futures\n"
        "def cost(x, first=sys.argv[1] in '12'):\n"
        "    time.sleep(600 * first) if x[0] == 0 else os._exit(70)\n"
        "    return 0\n"
        "options = dict(x0=[[0], [1]], budget=2, study='s.db', problem='p')\n"
        f"sagrs.minimize(cost, [(0, 1)], executor={pool}(2), **options)"
    )
    runs = [subprocess.run([sys.executable, "-c", script, n], cwd=tmp_path) for n in "1234"]
    assert [each.returncode == 0 for each in runs] == [False, False, False, True]
    assert states(sagrs.load_study(tmp_path / "s.db").result()) == ["complete", "failed"]


@pytest.mark.parametrize("threads", [False, True])
def test_a_trial_that_is_interrupted_again_and_again_has_not_failed(run, caplog, threads):
    for _ in range(5):
        with ThreadPoolExecutor(2) as pool, pytest.raises(KeyboardInterrupt):
            service = Service(down=[1, 2], error=KeyboardInterrupt())
            run(service, budget=2, executor=pool if threads else None)
    assert states(run(Service(), budget=2)) == ["complete"] * 2
    assert "died" not in caplog.text


def test_an_executor_that_was_broken_before_blames_no_trial(run):
    with ThreadPoolExecutor(1, initializer=lambda: 1 / 0) as broken:
        broken.submit(int).exception()
        for _ in range(4):
            with pytest.raises(BrokenExecutor):
                run(Service(), budget=1, executor=broken)
    assert states(run(Service(), budget=1)) == ["complete"]


def test_a_few_failures_are_retried_on_request(run, caplog):
    for service in (Service(down=[2, 3]), Service()):
        assert states(run(service, budget=5)).count("failed") == 2
    assert "failed trials 2 to 3 again, pass --retry-failed" in caplog.text
    result = run(service := Service(), budget=5, retry_failed=True)
    assert (states(result), len(service.calls)) == (["complete"] * 5, 2)


@pytest.mark.parametrize(("kills", "state"), [(1, "complete"), (9, "failed")])
def test_an_evaluation_whose_child_is_told_to_stop_gets_one_more_attempt(run, kills, state):
    calls = []

    def fun(x):
        calls.append(x[0])
        if x[0] == 0 and len(calls) <= kills:
            raise subprocess.CalledProcessError(-signal.SIGTERM, "solver")
        return 1

    assert states(run(fun, x0=[[0], [1]], budget=2)) == [state, "complete"]
    assert calls == [0, 0, 1]


def test_a_failure_just_before_a_sigterm_is_taken_back(run, monkeypatch):
    monkeypatch.setattr("sagrs.loop.failures.SHUTDOWN_SECONDS", 600)

    def terminate(progress):
        if progress.trial.error:
            raise Terminated

    with pytest.raises(Terminated) as caught:
        run(Service(down=[3]), callback=terminate)
    assert states(caught.value.result) == ["complete", "complete", "pending"]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("loss", ["deleted", "replaced"])
def test_results_outlive_their_study(run, tmp_path, loss, workers):
    study, copy, service = tmp_path / "s.db", tmp_path / "copy", Service()

    def lose(progress):
        if progress.nfev == 2:
            shutil.copy(study, copy)
        if progress.nfev == 5:
            study.unlink() if loss == "deleted" else copy.replace(study)

    with ThreadPoolExecutor(workers) as executor, pytest.raises(sagrs.StudyError) as caught:
        run(service, budget=20, callback=lose, executor=executor)
    result = caught.value.result
    assert str(result.study) in str(caught.value) and result.study != study
    for trials in (result.history, sagrs.load_study(result.study).trials):
        assert sorted(t.value for t in trials if t.finished) == sorted(service.calls)
    assert len(service.calls) <= 4 + workers


def test_results_outlive_a_disk_on_which_no_file_can_grow(run):
    resource, calls = pytest.importorskip("resource"), []

    def bulky(x):
        calls.append(x[0])
        return {"value": x[0], "field": np.linspace(0, x[0], 100)}

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        with pytest.raises(sagrs.StudyError) as caught:
            run(bulky, budget=300)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [t.value for t in caught.value.result.history if t.finished] == calls
