import array
import json
import operator
import random
from collections import Counter, namedtuple
from enum import Enum
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base, creator, gp

from sagrs.genomes.codec import Codec, genes_of

creator.create("Least", base.Fitness, weights=(-1.0,))
for kind in list, set, Counter, np.ndarray, gp.PrimitiveTree:
    creator.create(f"Own{kind.__name__}", kind, fitness=creator.Least)

Layer = namedtuple("Layer", "width activation")
Colour = Enum("Colour", "RED BLUE")


def typed_trees():
    primitives = gp.PrimitiveSetTyped("main", [float], float)
    primitives.addPrimitive(operator.mul, [float, tuple], float)
    primitives.addPrimitive(operator.mul, [float, float], float)
    primitives.addPrimitive(operator.add, [tuple, tuple], tuple)
    primitives.addEphemeralConstant("pair", partial(random.choice, [(1, 2), (3, 4)]), tuple)
    random.seed(1)
    return [creator.OwnPrimitiveTree(gp.genFull(primitives, 3, 3)) for _ in range(2)]


@pytest.mark.parametrize(
    "pair",
    [
        [creator.Ownlist([True, None, "é", 0.1]), creator.Ownlist([])],
        [creator.Ownlist([Layer(8, np.tanh), Colour.RED]), creator.Ownlist([[(1,)], {"a": {2}}])],
        [creator.Ownlist([array.array("i", [1]), np.eye(2)]), creator.Ownlist([np.ones(1, bool)])],
        [creator.Ownset({(1, 2), (0, 5)}), creator.Ownset()],
        [creator.OwnCounter("aab"), creator.OwnCounter("c")],
        [creator.Ownndarray(np.eye(2)), creator.Ownndarray([3, 4])],
        typed_trees(),
    ],
)
def test_an_individual_comes_back_from_json_as_it_was(pair):
    codec = Codec(pair[0])
    stored = json.dumps([codec.write(one) for one in pair])
    for one, data in zip(pair, json.loads(stored), strict=True):
        rebuilt = codec.read(data)
        assert type(rebuilt) is type(one) and not rebuilt.fitness.valid
        assert (
            rebuilt == one
            if isinstance(one, set | gp.PrimitiveTree)
            else repr(rebuilt) == repr(one)
        )
    assert not codec.opaque_types


def test_objects_that_refer_to_themselves_and_closures_are_told_apart():
    def ring(weight):
        node = SimpleNamespace(weight=weight)
        node.following = node
        return [node]

    powers = [lambda x, power=power: x**power for power in (1, 2)]
    assert genes_of(ring(1)) == genes_of(ring(1)) != genes_of(ring(2))
    assert genes_of(powers[:1]) != genes_of(powers[1:])


def test_attributes_come_back_unless_they_are_huge_or_no_plain_data():
    one = creator.Ownlist([1, 0])
    vars(one).update(
        scores={"a": (1, np.ones(2))}, curve=[np.zeros(20_000)], model=SimpleNamespace()
    )
    data = json.loads(json.dumps(Codec(one).write(one)))
    rebuilt = Codec(creator.Ownlist([0, 0])).read(data)
    assert repr(rebuilt.scores) == repr(one.scores)
    assert vars(rebuilt).keys() == {"fitness", "scores"}
