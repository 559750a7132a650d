"""Conformance checks for plugins: those of `sagrs check`, for their authors' own tests.

@pytest.mark.parametrize("check", checks("surrogate", "fourier"))
def test_contract(check):
    check()
"""

from sagrs.testing.accuracy import held_out_errors
from sagrs.testing.suite import Check, Verdict, checks
from sagrs.testing.tools import CheckFailed

__all__ = ["Check", "CheckFailed", "Verdict", "checks", "held_out_errors"]
