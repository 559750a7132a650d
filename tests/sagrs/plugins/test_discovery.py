"""Other people's distributions, installed beside ours."""

import json

import pytest
from click.testing import CliRunner

from sagrs import PluginError, load_plugin
from sagrs.cli.main import main
from sagrs.plugins import discovery


@pytest.fixture(autouse=True)
def third_parties(tmp_path, monkeypatch):
    entries = {
        "acme": "broken = no_such_module:Model\ntwin = sklearn.linear_model:Ridge",
        "zenith": "twin = sklearn.linear_model:Lasso\ntree = sklearn.tree:ExtraTreeRegressor",
    }
    for name, lines in entries.items():
        folder = tmp_path / f"{name}-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[sagrs.surrogates]\n{lines}\n")
    monkeypatch.syspath_prepend(tmp_path)
    discovery._scan.cache_clear()
    yield
    discovery._scan.cache_clear()


def plugins(*arguments):
    return CliRunner().invoke(main, ["plugins", *arguments])


def test_the_others_still_work():
    assert load_plugin("surrogate", "tree,max_depth=2").max_depth == 2
    assert load_plugin("surrogate", "rbf").form == "default"


def test_a_failed_import_names_the_distribution():
    with pytest.raises(PluginError, match=r"'broken' of acme 1\.0 failed .* 'no_such_module'"):
        load_plugin("surrogate", "broken")


def test_a_shared_name_names_both_claimants():
    with pytest.raises(PluginError, match="claimed by") as error:
        load_plugin("surrogate", "twin")
    assert "acme 1.0 (sklearn.linear_model:Ridge)" in str(error.value)
    assert "zenith 1.0 (sklearn.linear_model:Lasso)" in str(error.value)


def test_the_listing_shows_sources_summaries_options_and_faults():
    listed = json.loads(plugins("--json").stdout)
    assert {plugin["kind"] for plugin in listed} == set(discovery.GROUPS)
    assert [p["name"] for p in listed if p["error"]] == ["broken", "twin", "twin"]
    assert all(p["summary"] for p in listed if p["source"].startswith("sagrs "))
    text = plugins("surrogates").stdout
    for expected in "zenith 1.0", "radial basis", "centres=None", "no_such_module":
        assert expected in text
    assert "ackley" not in text


def test_one_plugin_is_shown_in_full():
    assert "shift: moves the box" in plugins("ackley").stdout
    misspelt = plugins("akley")
    assert misspelt.exit_code == 1
    assert "did you mean 'ackley'" in misspelt.stderr
