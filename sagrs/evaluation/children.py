"""Runs a command so that nothing it starts outlives it."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil

GRACE_SECONDS = 2  # between the request to stop and the kill: time to flush, or return a licence


def run_contained(command: Sequence[str], time_limit: float | None, **streams: Any) -> int:
    """The command's exit status. Raises `subprocess.TimeoutExpired` at the time limit."""
    with _process_group() as group:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=group, **streams
        )
        try:
            return process.wait(time_limit)
        finally:
            if process.poll() is None:
                _stop_family(process.pid)
                process.wait()


@contextmanager
def _process_group() -> Iterator[int | None]:
    """A group that is killed on leaving, or when this process dies, even by SIGKILL.

    Its leader waits for a pipe from this process to close.
    """
    if os.name != "posix":
        yield None
        return
    leader = ["/bin/sh", "-c", "trap '' TERM; read _; kill -s KILL 0"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as guard:
        yield guard.pid


def _stop_family(pid: int) -> None:
    """Goes by descent, since launchers such as mpirun move their children to other groups."""
    head = psutil.Process(pid)
    family = [head, *head.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.terminate()
    for member in psutil.wait_procs(family, GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            member.kill()
