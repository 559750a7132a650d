"""Ends a process with everything that it started, even when sagrs itself is killed.

A guard runs this file as a script, so it imports nothing from sagrs.
"""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

POLL_SECONDS = 0.01
GRACE_SECONDS = 2  # between the request to stop and the kill: time to flush, or return a licence


def run_contained(
    command: Sequence[str],
    time_limit: float | None,
    should_end: Callable[[], bool] | None = None,
    **streams: Any,
) -> int:
    """The command's exit status. Raises `subprocess.TimeoutExpired` at the time limit.

    `should_end` is asked many times a second, and may stop the command.
    After a SIGTERM to every process, the status is that signal's, however the command ended.
    """
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **streams)
    guard, deadline = Guard(process.pid), time.monotonic() + (time_limit or math.inf)
    try:
        while should_end and process.poll() is None and time.monotonic() < deadline:
            if should_end():
                return 0
            time.sleep(POLL_SECONDS)
        process.wait(time_limit and deadline - time.monotonic())
    finally:
        guard.stop()
        process.wait()
    return -signal.SIGTERM if guard.was_terminated else process.returncode


class Guard:
    """A process that waits for a pipe from this one to close, and then stops a process tree."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        # A shell waits at no cost, and survives `pkill python`.
        shell = ["/bin/sh", "-c", f'read _; exec "$GUARD_PYTHON" -P "$GUARD_SCRIPT" {pid}']
        self._process = subprocess.Popen(
            shell if os.name == "posix" else [sys.executable, "-P", __file__, str(pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"GUARD_PYTHON": sys.executable, "GUARD_SCRIPT": __file__},
            start_new_session=True,
        )

    def stop(self) -> None:
        """Stop the tree now, and then the guard."""
        stop_tree(self._pid)
        self._process.kill()
        self._process.communicate()

    @property
    def was_terminated(self) -> bool:
        return self._process.returncode == -signal.SIGTERM


def stop_tree(pid: int) -> None:
    """SIGTERM, and then SIGKILL, for a process, the session that it leads and their descendants."""
    tree = _tree(pid)
    # Parents first, or a script would go on to its next line when its child ends.
    for member in sorted(tree, key=_age_order):
        with suppress(psutil.Error):
            member.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(_is_running, tree)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    for member in tree and tree | _tree(pid):
        with suppress(psutil.Error):
            member.kill()


def _tree(pid: int) -> set[psutil.Process]:
    """A process, its session, which has its orphans, and the descendants of all those."""
    tree = set()
    for other in psutil.pids():
        with suppress(psutil.Error, OSError):
            if other == pid or (os.name == "posix" and os.getsid(other) == pid):
                member = psutil.Process(other)
                tree |= {member, *member.children(recursive=True)}
    return tree


def _age_order(process: psutil.Process) -> tuple[float, int]:
    with suppress(psutil.Error):  # it may have ended since it was listed
        return process.create_time(), process.pid
    return math.inf, process.pid


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    sys.stdin.read()
    stop_tree(int(sys.argv[1]))
