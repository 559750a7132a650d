import pytest

import sagrs
from sagrs.report import plot_slice


@pytest.mark.parametrize(("decades", "scale"), [(1, "linear"), (6, "log")])
def test_a_slice_is_logarithmic_where_values_span_decades(decades, scale):
    result = sagrs.minimize(lambda x: 10 ** (decades * x["a"]), {"a": (0, 1)}, budget=8, seed=1)
    assert plot_slice(result, "a").get_yscale() == scale


def test_a_slice_shows_the_output_crossing_its_target():
    result = sagrs.minimize(
        lambda x: {"pH": 4 + 6 * x["a"]}, {"a": (0, 1)}, objectives={"pH": 7.2}, budget=8, seed=1
    )
    target, curve, *_ = plot_slice(result, "a").lines
    assert list(target.get_ydata()) == [7.2, 7.2]
    a, ph = curve.get_data()
    measured = abs(a - 0.55) < 0.15
    assert ph[measured] == pytest.approx(4 + 6 * a[measured], abs=0.05)
