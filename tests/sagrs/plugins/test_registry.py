import pickle
import subprocess
import sys
from typing import Literal

import numpy as np
import pytest
from deap import tools
from loky.backend.reduction import dumps
from scipy.optimize import Bounds
from sklearn.linear_model import Ridge

from sagrs import InputError, PluginError, load_objective, load_plugin
from sagrs.plugins.options import parse


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("rbf", {}),
        (" rbf , form = paper , centres=20, ", {"form": "paper", "centres": 20}),
        ("rbf,a=-1e-3,b=true,c=False,d=none", {"a": -1e-3, "b": True, "c": False, "d": None}),
        ("rbf,sizes=(8, 4),path=a/b=c.csv", {"sizes": (8, 4), "path": "a/b=c.csv"}),
        ("rbf,members=['gp', 'rbf,centres=3'],n=1", {"members": ["gp", "rbf,centres=3"], "n": 1}),
        ("rbf,members=gp+rbf", {"members": "gp+rbf"}),
    ],
)
def test_options_follow_commas(spec, options):
    assert parse(spec) == ("rbf", options)


def test_options_in_the_spec_win():
    network = load_plugin("surrogate", "rbf,centres=7", centres=3, form="paper")
    assert (network.centres, network.form) == (7, "paper")


def test_a_class_is_built_and_an_object_is_kept():
    ready = Ridge()
    assert load_plugin("surrogate", ready) is ready
    assert load_plugin("surrogate", Ridge, alpha=3).alpha == 3
    assert load_plugin("surrogate", "sklearn.linear_model:Ridge,alpha=2").alpha == 2


def test_a_function_makes_a_surrogate_but_is_a_crossover():
    assert load_plugin("surrogate", lambda strength=1: Ridge(strength), strength=5).alpha == 5
    assert load_plugin("crossover", tools.cxTwoPoint) is tools.cxTwoPoint
    swap_all = load_plugin("crossover", "deap.tools:cxUniform,indpb=1")
    assert swap_all([0, 0], [1, 1]) == ([1, 1], [0, 0])


@pytest.mark.parametrize(
    ("kind", "spec", "message"),
    [
        ("surogate", "rbf", "did you mean 'surrogate'"),
        ("surrogate", "rfb", "did you mean 'rbf'"),
        ("policy", "zzz", "choose from: best, cluster"),
        ("surrogate", "rbf,centers=3", "'rbf': unknown option 'centers'; did you mean 'centres'"),
        ("surrogate", "rbf,paper", "as option=value"),
        ("surrogate", "rbf,form=papr", "form must be 'default' or 'paper', not 'papr'"),
        ("surrogate", "rbf,centres=2.5", "centres must be a whole number or none"),
        ("surrogate", "rbf,centres=0", "'rbf': centres must be at least 1"),
        ("surrogate", "ensemble,members=rbf+polynomal", "did you mean 'polynomial'"),
        ("surrogate", "model.py", "as file.py:attribute"),
        ("surrogate", "sklearn.linear_model:Rigde", "did you mean 'Ridge'"),
        ("surrogate", "sklearn.svm:SVR,kernel=round", "'kernel' parameter of SVR must be"),
        ("crossover", "deap.tools:cxBlend", "missing a required argument: 'alpha'"),
        ("objective", "ackley,dim=two", "dim must be a whole number"),
    ],
)
def test_mistakes_are_named(kind, spec, message):
    with pytest.raises(InputError, match=message):
        load_plugin(kind, spec)


def test_annotations_that_are_not_plain_are_left_to_the_plugin():
    def make(sizes: list[int], mode: Literal["a"] | str = "a", later: "Ridge" = None):
        return Ridge(sizes[0])

    assert load_plugin("surrogate", make, sizes=[4], mode="b", later=1).alpha == 4


def test_a_ready_object_takes_no_options():
    with pytest.raises(InputError, match="takes no option 'alpha'"):
        load_plugin("surrogate", Ridge(), alpha=2)


def test_an_object_of_the_wrong_kind_is_refused():
    with pytest.raises(PluginError, match="has no fit or predict method"):
        load_plugin("surrogate", load_plugin("policy", "best"))
    with pytest.raises(PluginError, match="cannot be called"):
        load_plugin("crossover", 3)


def test_a_file_sees_its_neighbours_and_skips_its_main_block(tmp_path):
    (tmp_path / "my work").mkdir()
    (tmp_path / "my work/neighbour_of_model.py").write_text("OFFSET = 10")
    (tmp_path / "my work/model.py").write_text(
        "from neighbour_of_model import OFFSET\n"
        "def cost(x, scale=1): return scale * x[0] + OFFSET\n"
        "if __name__ == '__main__': raise RuntimeError\n"
    )
    objective = load_objective("my work/model.py:cost,scale=2", bounds=[(0, 5)])
    assert objective([3]) == 16
    (tmp_path / "my work/model.py").unlink()
    assert pickle.loads(dumps(objective))([3]) == 16  # so a worker needs no copy of the file


def test_a_module_in_the_current_folder_is_found(tmp_path):
    (tmp_path / "module_in_this_folder.py").write_text("def cost(x): return 7")
    assert load_objective("module_in_this_folder:cost", bounds=(0, 1))([0, 0]) == 7


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "cannot load model.py: there is no such file"),
        ("a = 1\nb = c", "model.py, line 2: NameError"),
        ("def cost(:", r"SyntaxError: .*\(model.py, line 1\)"),
        ("import sys; sys.exit(2)", "line 1: SystemExit"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, code, message):
    if code:
        (tmp_path / "model.py").write_text(code)
    with pytest.raises(PluginError, match=message):
        load_objective("model.py:cost", bounds=(0, 1))


@pytest.mark.parametrize(
    ("dim", "bounds", "space"),
    [
        (None, (0, 1), [(0, 1)] * 2),
        (3, (0, 1), [(0, 1)] * 3),
        (3, [(0, 1)], [(0, 1)] * 3),
        (None, [(0, 1)], [(0, 1)]),
        (None, Bounds([0, 0, 0], 1), [(0, 1)] * 3),
        (None, np.array([(0, 1)] * 3), [(0, 1)] * 3),
        (None, [(0, 1), (2, 3), (4, 5)], [(0, 1), (2, 3), (4, 5)]),
    ],
)
@pytest.mark.parametrize("objective", ["ackley", sum])
def test_bounds_and_dim_make_the_space(objective, dim, bounds, space):
    assert np.array_equal(load_objective(objective, dim, bounds).space, space)


def test_a_spec_can_bring_the_bounds_of_a_plain_function():
    assert load_objective("scipy.optimize:rosen,bounds=(-2,2),dim=3").space == [(-2, 2)] * 3


def test_an_objective_that_cannot_run_is_refused():
    with pytest.raises(InputError, match="needs bounds"):
        load_objective(lambda x: 0)
    with pytest.raises(InputError, match="there are 3 variables, but bounds for 2"):
        load_objective("ackley", 3, [(0, 1), (0, 2)])
    with pytest.raises(InputError, match=r"dim is 3, but .* has 2 variables"):
        load_objective(load_objective("ackley"), dim=3)
    with pytest.raises(InputError, match="1 or more, not 0"):
        load_objective("ackley,dim=0")
    with pytest.raises(InputError, match=r"cannot be called with \(x\)"):
        load_objective(lambda a, b: 0, bounds=(0, 1))


def test_new_bounds_keep_the_direction_and_drop_the_optimum():
    assert load_objective("moving-peaks", bounds=(0, 50)).maximize
    assert getattr(load_objective("bbob", bounds=(0, 1)), "optimum", None) is None


def test_loading_one_plugin_imports_no_other():
    code = (
        "import sys, sagrs; sagrs.load_plugin('surrogate', 'rbf');"
        "print({'sklearn', 'ioh', 'sagrs_plugins.objectives'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("bounds", [tuple(np.array([0, 4])), zip([0] * 3, [4] * 3, strict=True)])
def test_bounds_may_be_numpy_numbers_or_an_iterator(bounds):
    assert load_objective(sum, dim=3, bounds=bounds).space == [(0, 4)] * 3


@pytest.mark.parametrize(
    ("kind", "spec", "cause"),
    [
        ("surogate", Ridge, "did you mean 'surrogate'"),
        ("surrogate", "rbf,centres=true", "centres must be a whole number"),
        ("surrogate", "rbf,centres={[1]}", "centres must be a whole number"),
    ],
)
def test_a_wrong_kind_or_type_is_named(kind, spec, cause):
    with pytest.raises(InputError, match=cause):
        load_plugin(kind, spec)
