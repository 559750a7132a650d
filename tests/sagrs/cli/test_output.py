import json

import numpy as np

from sagrs.cli import output


def test_a_table_aligns_numbers_on_the_right_and_keeps_text_as_it_is(capsys):
    output.print_table(["n", "name"], [[1 / 3, "[bold]a"], [20, "b\nc"], [None, ":+1:"]])
    assert capsys.readouterr().out.splitlines() == [
        "       n  name",
        "0.333333  [bold]a",
        "      20  b",
        "          c",
        "          :+1:",
    ]


def test_json_has_no_nan_and_no_numpy(capsys):
    output.print_json({"x": np.array([1, np.nan]), "n": np.int64(2)})
    assert json.loads(capsys.readouterr().out) == {"x": [1, None], "n": 2}
