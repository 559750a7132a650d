import pytest

import sagrs
from sagrs.report.redaction import public_error, public_name


@pytest.mark.parametrize(
    ("problem", "shown"),
    [
        ("python s.py --token SECRET '{rate}'", "python s.py"),
        ("python s.py SECRET", "python s.py"),
        ("drag from ./sim SECRET '{rate}'", "drag from sim"),
        ("/home/SECRET/bin/python /home/SECRET/s.py '{a}'", "python s.py"),
        ("sh -c 'curl -u me:SECRET {a}'", "sh"),
        ("env KEY=SECRET sim", "env"),
        (r"'C:\SECRET\run.exe' '{a}'", "run.exe"),
        ("model.py:loss,key=SECRET", "model.py:loss"),
        ("model:loss", "model:loss"),
        ("lift/drag of the 2.5 m wing", "lift/drag of the 2.5 m wing"),
        ("<lambda 12ab34>", None),
        (None, None),
    ],
)
def test_a_name_keeps_no_arguments(problem, shown):
    assert public_name(problem) == shown


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("exit status 3 (login SECRET refused)\nLogs: /x\nSECRET", "exit status 3"),
        ("timeout: stopped after 2 s\nLogs: /x", "timeout"),
        ("its last line is not a number: 'SECRET'\nLogs: /x", "no usable output"),
        ("the value was nan", "the value was nan"),
        ("the process died each of the 3 times that it ran.", "the process died"),
        ("SECRET: denied", "failed"),
    ],
)
def test_an_error_keeps_only_its_kind(error, shown):
    assert public_error(error) == shown


def test_an_exception_keeps_only_its_class():
    class Refused(Exception):
        pass

    def fun(x):
        if x[0] == 0:
            raise Refused("postgres://me:SECRET@db\nSECRET")
        return 1

    result = sagrs.minimize(fun, [(0, 1)], x0=[[0], [1]], budget=2)
    assert public_error(result.history[0].error) == "Refused"
