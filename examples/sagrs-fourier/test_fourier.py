import pytest

from sagrs.testing import checks


@pytest.mark.parametrize("check", checks("surrogate", "fourier"))
def test_contract(check):
    check()
