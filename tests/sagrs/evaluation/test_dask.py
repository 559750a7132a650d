import json
import os
import signal
import socket
import time

import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main
from sagrs.evaluation import cluster as clusters

dask, distributed = map(pytest.importorskip, ["dask", "distributed"])
CONNECT_TIMEOUT = "distributed.comm.timeouts.connect"


def local_cluster(workers, threads, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        protocol="tcp",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"allowed_failures": 1, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def shared_cluster():
    # A local cluster drops a worker that happens to be restarting 15 s after an earlier death.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patience, local_cluster(1, 2) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 600)
    monkeypatch.setattr(clusters, "RESTART_SECONDS", 600)
    shared_cluster.wait_for_workers(1)  # an earlier test may have killed it
    return shared_cluster


def test_run_reaches_a_scheduler(cluster):
    arguments = ["run", "--objective", "ackley", "--budget", "6", "--json"]
    done = CliRunner().invoke(main, [*arguments, "--scheduler", cluster.scheduler_address])
    assert json.loads(done.stdout)["nfev"] == 6


def test_a_killed_workers_trial_runs_again(cluster, tmp_path):
    killed = tmp_path / "killed"

    def fun(x):
        if x[0] == 0.5 and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return x[0]

    with distributed.Client(cluster) as client:
        result = sagrs.minimize(fun, [(0, 1)], x0=[0.5], budget=6, executor=client)
    assert int(killed.read_text()) != os.getpid()
    assert [trial.value for trial in result.history] == [trial.x[0] for trial in result.history]
    assert result.nfev == 6


def test_only_the_trial_that_kills_its_worker_fails(cluster):
    def fun(x):
        time.sleep(0.1 if x[0] == 0 else 0.5)
        return os._exit(1) if x[0] == 0 else x[0]

    address = cluster.scheduler_address
    result = sagrs.minimize(fun, [(0, 1)], x0=[[0], [1]], budget=2, executor=address)
    assert [trial.state for trial in result.history] == ["failed", "complete"]


@pytest.mark.parametrize(("loss", "cause"), [("workers", "every worker"), ("scheduler", "gone")])
def test_a_cluster_that_is_lost_is_named_and_fails_no_trial(monkeypatch, loss, cause):
    monkeypatch.setattr(clusters, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(clusters, "RESTART_SECONDS", 0.1)
    with (
        dask.config.set({CONNECT_TIMEOUT: "60s"}),
        local_cluster(1, 1, processes=False) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        part = cluster.scheduler if loss == "scheduler" else cluster.workers[0]

        def close(progress):
            if loss == "scheduler":  # or each call to it, and closing, would wait for it
                dask.config.set({CONNECT_TIMEOUT: "1s"})
                client._timeout = client.rpc.timeout = 1
            cluster.sync(part.close)

        with pytest.raises(sagrs.EvaluationError, match=cause) as caught:
            sagrs.minimize("ackley", executor=client, callback=close)
    assert [trial.state for trial in caught.value.result.history] == ["complete", "pending"]


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(sagrs.InputError, match=address):
            sagrs.minimize("ackley", executor=address)


def test_a_malformed_address_is_refused_before_a_client_is_made(monkeypatch):
    monkeypatch.setattr(distributed, "Client", None)
    with pytest.raises(sagrs.InputError, match="port"):
        sagrs.minimize("ackley", executor="127.0.0.1:port")
