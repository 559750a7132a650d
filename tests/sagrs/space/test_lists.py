import itertools
from collections import Counter

import numpy as np
import pytest

from sagrs import Choice, InputError, Permutation, Space, Subset
from sagrs.space.parsing import cell_reader, nested, read_setting
from sagrs.space.stored import describe, rebuild

STEPS = ["wash", "dry", "coat"]
SPACE = Space({"order": Permutation(STEPS), "inputs": Subset([1, 20, "a, b", len], size=(0, 2))})


def test_every_order_and_subset_is_listed_once():
    subsets = [c for n in range(3) for c in itertools.combinations([1, 20, "a, b", len], n)]
    expected = itertools.product(itertools.permutations(STEPS), subsets)
    listed = SPACE.decode_all(SPACE.enumerate())
    assert listed == [{"order": list(order), "inputs": list(some)} for order, some in expected]
    assert SPACE.size == 6 * 11
    np.testing.assert_array_equal(SPACE.encode_all(listed), SPACE.enumerate())


def test_snapping_ranks_an_order_and_repairs_a_size():
    snapped = SPACE.snap(np.array([[0.9, 0.1, 0.3, 0.6, 0.9, 0.2, 0.7]]))
    assert snapped.tolist() == [[1, 0, 0.5, 0, 1, 0, 1]]
    assert SPACE.decode(snapped[0]) == {"order": ["dry", "coat", "wash"], "inputs": [20, len]}


def test_subsets_of_each_size_are_drawn():
    space = Space({"s": Subset(100, size=(1, 4))})
    sizes = Counter(space.sample(2000, np.random.default_rng(0)).sum(axis=1))
    assert all(400 < sizes[size] < 600 for size in (1, 2, 3, 4))


def test_a_subset_of_another_size_is_a_result_out_of_bounds():
    x = SPACE.clean({"order": STEPS, "inputs": {20, 1, len}})
    assert x["inputs"] == [1, 20, len]
    assert not SPACE.holds([x])[0]


def test_every_value_reads_back_from_its_cell_and_from_a_study():
    stored, _ = rebuild(describe(SPACE), None)
    for x in SPACE.decode_all(SPACE.enumerate()):
        cells = {c: cell_reader(SPACE, c)(text) for c, text in SPACE.flatten(x).items()}
        assert SPACE.clean(nested(SPACE, cells)) == x
        assert SPACE.clean(read_setting(SPACE, SPACE.format(x))) == x
        assert stored.flatten(stored.restore(SPACE.plain(x))) == SPACE.flatten(x)


@pytest.mark.parametrize(
    "text", ["dry,coat,wash", "Dry Coat Wash", "dry; coat; wash", "['dry', 'coat', 'wash']"]
)
def test_a_list_is_read_as_people_write_it(text):
    x = SPACE.clean(read_setting(SPACE, f"order={text},inputs=[]"))
    assert SPACE.arguments(x) == {"order": "dry,coat,wash", "inputs": ""}


@pytest.mark.parametrize(
    ("order", "cause"),
    [("wash, dry", "lacks 'coat'"), ("wash, dry, dry", "'dry' is there twice"), ("wsh", "'wash'")],
)
def test_a_bad_order_is_explained(order, cause):
    with pytest.raises(InputError, match=cause):
        SPACE.clean({"order": order, "inputs": []})


def test_rules_can_speak_of_lists():
    rules = ["order.index('wash') < order.index('dry')", "order[-1] != 'dry'"]
    space = Space(SPACE, [*rules, "20 in inputs and len(inputs) < 2"])
    [x] = space.decode_all(space.enumerate())
    assert x == {"order": STEPS, "inputs": [20]}
    assert space.holds([x, x | {"inputs": [1]}]).tolist() == [True, False]


@pytest.mark.parametrize(
    "rule",
    [
        "order.index(1) < order.index('b')",
        "order.index(pick) == 0",
        "order[-2] == 'a' or order[0] == pick",
        "pick in some",
        "'b' not in some and 1 in some",
        "len(some) > 1 and some[1] == 'a'",
        "len(some) > 0 and some[-1] != order[0]",
        "'a' in some and some.index('a') == 1",
    ],
)
def test_a_rule_on_lists_means_what_it_does_in_python(rule):
    items = [1, "a", "b"]
    free = Space({"order": Permutation(items), "some": Subset(items), "pick": Choice(items)})
    space, every = Space(free, rule), free.decode_all(free.enumerate())
    expected = [eval(rule, dict(x)) for x in every]
    assert space.allows(free.enumerate()).tolist() == expected
    assert space.holds(every).tolist() == expected
    assert space.size == sum(expected)


@pytest.mark.parametrize("rule", ["order != [1, 0]", "[1] in order", "order[0] == [0, 1]"])
def test_a_whole_list_cannot_be_compared(rule):
    with pytest.raises(InputError, match="compare its items"):
        Space({"order": Permutation(2)}, rule)


def test_a_condition_can_speak_of_lists():
    space = Space({"a": Permutation(3), "b": Subset(2, when="a[0] < a[1] < a[2]")})
    assert space.size == 5 + 4


def test_lists_in_a_space_file(tmp_path):
    path = tmp_path / "space.toml"
    path.write_text(
        'a = { type = "permutation", items = 4 }\n'
        'b = { type = "subset", items = ["p", "q", "r"], size = [1, 2] }\n'
    )
    assert Space.from_toml(path).size == 24 * 6
    path.write_text("a = { items = 4 }")
    with pytest.raises(InputError, match='type = "permutation"'):
        Space.from_toml(path)


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        (Permutation(["a", "a"]), "twice"),
        (Permutation(10**9), "1,000 items"),
        (Subset("abc"), "a list"),
        (Subset(3, size=4), "size must be"),
        (Subset(3, size=(2, 1)), "size must be"),
    ],
)
def test_a_bad_list_variable_is_named(variable, cause):
    with pytest.raises(InputError, match=f"'bad': .*{cause}"):
        Space({"bad": variable})
