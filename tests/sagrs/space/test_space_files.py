import pytest

from sagrs import Choice, Fixed, InputError, Integer, Mixture, Real, Rows, Space
from sagrs.space.parsing import read_setting

TOML = """
rules = ["depth * rate < 4"]
rate = { low = 1e-5, high = 1, log = true }
loss = { options = ["l1", "Hüber"] }
folds = { value = 5 }
pump = { table = "pumps.csv" }

[depth]
type = "Integer"
low = 1
high = 9

[blend]
parts = { a = [0, 0.5], b = [0, 1] }
step = 0.1
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_gives_the_same_space_as_python(tmp_path, encoding, newline):
    (tmp_path / "pumps.csv").write_text("name,flow\np,1\nq,2\n")
    (tmp_path / "space.toml").write_text(TOML, encoding=encoding, newline=newline)
    variables = {
        "rate": Real(1e-5, 1, log=True),
        "loss": Choice(["l1", "Hüber"]),
        "folds": Fixed(5),
        "pump": Rows({"name": ["p", "q"], "flow": [1, 2]}),
        "depth": Integer(1, 9),
        "blend": Mixture({"a": (0, 0.5), "b": (0, 1)}, step=0.1),
    }
    assert repr(Space.from_toml(tmp_path / "space.toml")) == repr(
        Space(variables, "depth * rate < 4")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = [0, 1]", "variable 'x': write a range as"),
        ("x = { low = 0 }", "high is missing"),
        ("x = { low = 0, hihg = 1 }", "did you mean 'high'"),
        ("x = { low = '0', high = 1 }", "low must be a finite number"),
        ("x = { low = 1, high = 2, log = 'no' }", "true or false"),
        ("x = { type = 'int', low = 0, high = 1 }", "integer"),
        ("x = { choices = [1, 2] }", "options"),
        ("x = { options = { a = 1 } }", "must be a list"),
        ("x = { table = 'gone.csv' }", "cannot read .*gone.csv"),
        ("[x]\nlow = 0\nhigh = 1\nrules = ['x < 1']", "move `rules` to the top"),
        ("[variables.x]\nlow = 0\nhigh = 1", r"\[x\]"),
        ("rules = 'x < 1'", "a list of texts"),
        ("x = { low = 0,5, high = 1 }", "line 1"),
        ("", "no variables"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(InputError, match=f"space.toml.*{cause}"):
        Space.from_toml(tmp_path / "space.toml")


@pytest.mark.parametrize("last", ["\nSource: the catalogue,", "Grand total,6"])
def test_a_line_under_a_table_is_no_candidate(tmp_path, last):
    (tmp_path / "pumps.csv").write_text(f"name,flow\np,1\nq,2\nr,3\n{last}\n")
    with pytest.raises(InputError, match="every row is a candidate"):
        Space({"pump": Rows(tmp_path / "pumps.csv")})


def test_a_long_id_in_a_file_keeps_every_digit(tmp_path):
    ids = [2**62 + 1, 2**62 + 2]
    (tmp_path / "parts.csv").write_text(f"id,mass\n{ids[0]},1.5\n{ids[1]},2\n")
    space = Space({"part": Rows(tmp_path / "parts.csv", features=["mass"])})
    assert [x["part"]["id"] for x in space.decode_all(space.enumerate())] == ids


@pytest.mark.parametrize("option", [float("nan"), "nan", "NaN"])
def test_nan_can_be_an_option(option):
    assert Space({"missing": Choice([option, 0])}).clean({"missing": option})["missing"] is option


def test_a_setting_names_each_variable_once():
    with pytest.raises(InputError, match="heat is given twice"):
        read_setting(Space({"heat": (0, 9)}), "heat=1,heat=2")


def test_a_fraction_is_not_typed_in_per_cent():
    space = Space({"share": (0, 1), "load": (0, 100)})
    assert read_setting(space, "share=0.4,load=40%") == {"share": 0.4, "load": 40}
    with pytest.raises(InputError, match="40% is in per cent, but share goes up to 1"):
        read_setting(space, "share=40%")
