import subprocess
import sys

from sagrs.evaluation import children


def test_a_process_that_ends_once_it_is_listed_does_not_spare_the_others(monkeypatch):
    waiting = [sys.executable, "-c", "input()"]
    with subprocess.Popen(waiting, stdin=-1) as ended, subprocess.Popen(waiting, stdin=-1) as other:
        listed = children._tree(ended.pid) | children._tree(other.pid)
        ended.kill()
        ended.wait()
        monkeypatch.setattr(children, "_tree", lambda pid: listed)
        children.stop_tree(other.pid)
        assert other.wait() < 0
