"""A user's individuals as JSON data, and back again. No pickle is ever kept or loaded."""

import array
import copy
import hashlib
import inspect
import pickle
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from enum import Enum
from typing import Any

import numpy as np
from deap import gp

from sagrs.errors import InputError
from sagrs.space.variables.individuals import Genome

SCALARS = frozenset({bool, int, float, str, type(None)})
_ARRAYS = (np.ndarray, array.array)
MAX_ATTRIBUTE_SIZE = 10_000  # numbers; children inherit attributes, and each is written anew


def genes_of(thing: Any) -> Any:
    """What an individual holds, as JSON data, whatever its class.

    It is made of lists, scalars, and dicts of one key: "tree", "set", "dict", "name" (of a
    function, class or enum member), or "object" (a digest of anything else).
    """
    if type(thing) in SCALARS:
        return thing
    if isinstance(thing, gp.PrimitiveTree):
        return {"tree": [[_label(node), node.arity] for node in thing]}
    if isinstance(thing, (*_ARRAYS, np.generic)):
        return genes_of(thing.tolist())
    if isinstance(thing, list | tuple):
        return list(thing) if is_flat(thing) else list(map(genes_of, thing))
    if isinstance(thing, Set | Mapping):
        return {"set" if isinstance(thing, Set) else "dict": list(map(genes_of, _parts(thing)))}
    if _is_named(thing):
        return {"name": _name(thing)}
    return {"object": _digest(thing)}


def _digest(thing: Any) -> str:
    """What tells one object from another, whatever its fitness."""
    state = {
        name: part for name, part in getattr(thing, "__dict__", {}).items() if name != "fitness"
    }
    try:
        return hashlib.sha256(pickle.dumps(state or thing)).hexdigest()[:24]
    except (pickle.PicklingError, AttributeError, TypeError):  # a lambda, say
        return repr(state or thing)


def is_flat(items: Any) -> bool:
    """Whether a container holds only scalars."""
    return SCALARS.issuperset(map(type, items))


class Codec:
    """Writes individuals with the names of their classes, and rebuilds them from examples.

    Args:
        template: an individual as it is first made. A rebuilt one has the template's value for any
            attribute that JSON cannot hold.
    """

    def __init__(self, template: Any) -> None:
        builtins = list, tuple, dict, set, frozenset
        self._examples: dict[str, Any] = {kind.__name__: kind() for kind in builtins}
        self._nodes: dict[str, Any] = {}  # of trees
        self.opaque_types: set[str] = set()  # the classes of genes that cannot be rebuilt
        self.write(template)

    def learn(self, primitives: Any) -> None:
        """Keep an example of each node of a `gp.PrimitiveSet`; a population need not use all."""
        for node in primitives.mapping.values():
            self._keep_node(node)

    def write(self, individual: Any) -> dict[str, Any]:
        """An individual's data, in which an attribute is None if it is huge or unfit for JSON."""
        data = {
            "genes": genes_of(individual),
            "classes": self._classes(individual, self.opaque_types),
        }
        if text := _formulas(individual):
            data["text"] = text
        for name, value in vars(individual).items():
            if name != "fitness":
                size = _size(value)  # a `strategy` is as long as the genes, however many they are
                fits = size <= MAX_ATTRIBUTE_SIZE or size <= _size(individual)
                data.setdefault("attributes", {})[name] = self._attribute(value) if fits else None
        return data

    def read(self, data: dict[str, Any]) -> Any:
        """The individual that was written. Genes of a class that has no example are refused."""
        individual = self._build(data["genes"], data["classes"])
        for name, stored in data.get("attributes", {}).items():
            if stored:
                with suppress(InputError):  # a class that only `evaluate` makes has no example yet
                    setattr(individual, name, self._build(*stored))
        return individual

    def individual(self, genome: Genome) -> Any:
        """A genome's individual, which is rebuilt if the genome came from a study."""
        if genome.individual is None:
            genome.individual = self.read(genome.data)
        return genome.individual

    def _attribute(self, value: Any) -> list[Any] | None:
        classes = self._classes(value, opaque_types := set[str]())
        return None if opaque_types else [genes_of(value), classes]

    def _classes(self, thing: Any, opaque_types: set[str]) -> Any:
        """None for a scalar; the name of the class; or that with the classes of its parts."""
        if type(thing) in SCALARS or isinstance(thing, np.generic):
            return None
        name = _name(thing) if _is_named(thing) else type(thing).__name__
        if isinstance(thing, gp.PrimitiveTree):
            parts = [self._node_classes(node, opaque_types) for node in thing]
        elif isinstance(thing, list | tuple | Set | Mapping):
            flat = is_flat(thing) and not isinstance(thing, Mapping)
            parts = [] if flat else [self._classes(part, opaque_types) for part in _parts(thing)]
        elif _is_named(thing) or (isinstance(thing, _ARRAYS) and np.asarray(thing).dtype != object):
            name += f" {thing.dtype}" if isinstance(thing, np.ndarray) else ""
            parts = []
        else:
            opaque_types.add(name)
            return name
        if name not in self._examples:
            self._examples[name] = copy.deepcopy(thing)
        return [name, parts] if any(parts) else name

    def _node_classes(self, node: Any, opaque_types: set[str]) -> Any:
        """A node's signature; with the classes of its value, for a constant that is no scalar."""
        signature = self._keep_node(node)
        classes = self._classes(node.value, opaque_types) if _is_ephemeral(node) else None
        return signature if classes is None else [signature, classes]

    def _keep_node(self, node: Any) -> str:
        """Keep a node as an example, and return its signature.

        Sets may share a signature, as a renamed argument keeps its name: genes tell those apart.
        """
        signature = _signature(node)
        genes = "" if _is_ephemeral(node) else [_label(node), node.arity]
        self._nodes.setdefault(f"{signature}{genes}", node)
        return signature

    def _build(self, genes: Any, classes: Any) -> Any:
        if classes is None:
            return genes
        name, parts = (classes, None) if isinstance(classes, str) else classes
        if name not in self._examples:
            if not name.startswith("ndarray "):
                raise _never_made(name)
            return np.array(genes, dtype=name.removeprefix("ndarray "))
        if _is_named(example := self._examples[name]):
            return example
        items = next(iter(genes.values())) if isinstance(genes, dict) else genes
        if parts:
            build: Callable[[Any, Any], Any] = self._node if "tree" in genes else self._build
            items = list(map(build, items, parts))
        return _refilled(example, items)

    def _node(self, genes: list[Any], classes: Any) -> Any:
        signature, of_value = (classes, None) if isinstance(classes, str) else classes
        if (node := self._nodes.get(f"{signature}{genes}")) is not None:
            return node
        if (ephemeral := self._nodes.get(signature)) is None:
            raise _never_made(str(genes[0]))
        # It is a constant, whose value must not be drawn again.
        node = object.__new__(ephemeral if isinstance(ephemeral, type) else type(ephemeral))
        node.value = self._build(genes[0], of_value)
        return node


def _size(thing: Any) -> int:
    """How many scalars or other objects there are in nested containers."""
    if isinstance(thing, _ARRAYS):
        return int(np.size(thing))
    if not isinstance(thing, list | tuple | Set | Mapping):
        return 1
    return sum(map(_size, thing.values() if isinstance(thing, Mapping) else thing))


def _never_made(name: str) -> InputError:
    return InputError(f"the study's individuals hold a {name}, which your toolbox never makes")


def _formulas(individual: Any) -> str:
    """A tree as text, or a list of trees such as a main one and its ADFs; otherwise nothing."""
    if isinstance(individual, gp.PrimitiveTree):
        return str(individual)
    trees = isinstance(individual, list) and all(
        isinstance(t, gp.PrimitiveTree) for t in individual
    )
    return "; ".join(map(str, individual)) if trees else ""


def _refilled(example: Any, items: list[Any]) -> Any:
    """A container of the example's class, with its attributes, that holds these items."""
    if isinstance(example, tuple | frozenset):
        return getattr(example, "_make", type(example))(items)
    fresh = copy.deepcopy(example)
    if isinstance(fresh, np.ndarray):
        filled = np.array(items, dtype=fresh.dtype).view(type(fresh))
        getattr(filled, "__dict__", {}).update(getattr(fresh, "__dict__", {}))
        return filled
    if isinstance(fresh, list | array.array):
        del fresh[:]
        fresh.extend(items)
    else:
        fresh.clear()
        fresh.update(dict(items) if isinstance(fresh, Mapping) else items)
    return fresh


def _parts(thing: Any) -> list[Any]:
    """A container's items, in an order that does not depend on its history."""
    if isinstance(thing, list | tuple):
        return list(thing)
    items = thing.items() if isinstance(thing, Mapping) else thing
    return sorted(items, key=lambda item: repr(genes_of(item)))


def _is_named(thing: Any) -> bool:
    """Whether a name tells it from others, which is not so for a lambda or a closure."""
    if inspect.isfunction(thing):
        return thing.__name__ != "<lambda>" and not thing.__closure__
    return isinstance(thing, type | Enum | np.ufunc) or inspect.isbuiltin(thing)


def _name(thing: Any) -> str:
    return str(thing if isinstance(thing, Enum) else thing.__name__)


def _is_ephemeral(node: Any) -> bool:
    """Whether a node is a constant that is drawn at random, or the class of such constants."""
    return isinstance(node, gp.MetaEphemeral) or isinstance(type(node), gp.MetaEphemeral)


def _label(node: Any) -> Any:
    """A primitive's name, or a terminal's value."""
    return genes_of(node.value) if isinstance(node, gp.Terminal) else node.name


def _signature(node: Any) -> str:
    """What tells a node from the others of its primitive set, which may be typed."""
    kinds = [*getattr(node, "args", ()), node.ret]
    typed = (getattr(kind, "__name__", str(kind)) for kind in kinds if kind is not object)
    return " ".join([node.name, *typed])
