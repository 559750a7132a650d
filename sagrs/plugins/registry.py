"""Turn whatever a user gave for a plugin into an object that is ready to use."""

import inspect
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from sagrs.errors import InputError, PluginError, require_count
from sagrs.plugins.discovery import explain, find, require_kind
from sagrs.plugins.options import parameters, parse, validate, wanted_instead
from sagrs.plugins.protocols import Objective

_METHODS = {"surrogate": ["fit", "predict"], "policy": ["score"]}
TRAITS = ("maximize", "noisy", "changing")  # what an objective may declare of itself
ARGUMENTS = {"objective": ["x"], "crossover": ["parent", "partner"]}


def load_plugin(kind: str, spec: Any, /, **options: Any) -> Any:
    """A plugin, ready to use.

    Args:
        kind: "surrogate", "objective", "policy" or "crossover".
        spec: an installed name, "module:attribute" or "file.py:attribute", with any options after
            commas ("rbf,centres=20"); or a class; or a ready object.
        options: the plugin's own. Those in `spec` win over them.
    """
    label, target, given = _resolve(kind, spec)
    return _build(kind, label, target, options | given)


def accepted(kind: str, spec: Any, offered: dict[str, Any]) -> dict[str, Any]:
    """Those of the `offered` options that a plugin takes. One not given by name takes none."""
    if not offered or not isinstance(spec, str):
        return {}
    _, target, _ = _resolve(kind, spec)
    known = parameters(target) if callable(target) else {}
    return {
        option: value
        for option, value in offered.items()
        if option in known and not wanted_instead(value, known[option].annotation)
    }


def load_objective(
    spec: Any, dim: int | None = None, bounds: Any = None, seed: int | None = None
) -> Objective:
    """An objective with its space. A class is passed `dim`, `bounds` and `seed` if it takes them.

    Args:
        spec: as for `load_plugin`, or a plain function.
        dim: the number of variables.
        bounds: any space, in place of the objective's own; a plain function needs it. A single
            (low, high) pair stands for each of `dim` variables.
        seed: for the objective's own randomness, such as its noise.
    """
    label, target, options = _resolve("objective", spec)
    dim, bounds = options.pop("dim", dim), options.pop("bounds", bounds)
    require_count(dim=dim)
    bounds = as_pairs(bounds, dim)
    dim = len(bounds) if isinstance(bounds, list) else dim

    takes = parameters(target) if inspect.isclass(target) else {}
    offered = {"dim": dim, "bounds": bounds, "seed": seed}
    wanted = {key: value for key, value in offered.items() if key in takes and value is not None}
    objective: Objective = _build("objective", label, target, wanted | options)
    if bounds is not None and "bounds" not in takes:
        return Bounded(objective, bounds)
    if not hasattr(objective, "space"):
        raise InputError(f"{label} has no space of its own, so it needs bounds")
    if dim is not None and isinstance(objective.space, Sized) and len(objective.space) != dim:
        raise InputError(f"dim is {dim}, but {label} has {len(objective.space)} variables")
    return objective


@dataclass(frozen=True)
class Bounded:
    """A function on a space that the user chose. Its optimum there is not known."""

    function: Callable[[Any], Any]
    space: Any

    def __call__(self, x: Any, /) -> Any:
        return self.function(x)

    def __getattr__(self, name: str) -> Any:
        if name in (*TRAITS, "objectives"):
            return getattr(self.function, name)
        raise AttributeError(name)


def as_pairs(bounds: Any, dim: int | None) -> Any:
    """Bounds as a (low, high) pair for each of `dim` variables. Other spaces pass through."""
    match bounds:
        case object(lb=low, ub=high):  # scipy's Bounds
            return as_pairs(list(zip(low, high, strict=True)), dim)
        case object(tolist=as_list):  # an array
            return as_pairs(as_list(), dim)
        case [Real(), Real()]:
            return [tuple(bounds)] * (dim or 2)
        case [pair]:
            return [pair] * (dim or 1)
        case [*_] | {} if dim not in (None, len(bounds)):
            raise InputError(f"there are {dim} variables, but bounds for {len(bounds)}")
        case [*pairs]:
            return pairs
        case Iterator():  # as from zip(lows, highs)
            return as_pairs(list(bounds), dim)
    return bounds


def _resolve(kind: str, spec: Any) -> tuple[str, Any, dict[str, Any]]:
    """What to call the plugin in an error, what the spec names, and the options in it."""
    require_kind(kind)
    if isinstance(spec, str):
        name, options = parse(spec)
        return f"the {kind} {name!r}", find(kind, name), options
    return f"the {kind} {getattr(spec, '__name__', type(spec).__name__)!r}", spec, {}


def _build(kind: str, label: str, target: Any, options: dict[str, Any]) -> Any:
    # An objective or a crossover is itself a function. For the other kinds, a function makes one.
    is_function = inspect.isfunction(target)
    plugin: Any = target
    if inspect.isclass(target) or (is_function and kind in _METHODS):
        validate(label, target, options)
        try:
            plugin = target(**options)
            if hasattr(plugin, "_parameter_constraints"):
                plugin._validate_params()  # scikit-learn would wait for the first fit
        except Exception as error:
            blame = InputError if isinstance(error, ValueError) else PluginError
            raise blame(f"{label}: {explain(error)}") from error
    elif is_function:
        validate(label, target, options)
        try:  # a wrong signature is found now, before any evaluation is spent
            inspect.signature(target, follow_wrapped=False).bind(*ARGUMENTS[kind], **options)
        except TypeError as error:
            arguments = ", ".join(ARGUMENTS[kind])
            raise InputError(f"{label} cannot be called with ({arguments}): {error}") from None
        return partial(target, **options) if options else target
    elif options:
        raise InputError(f"{label} is a ready object, and takes no option {min(options)!r}")
    if missing := [method for method in _METHODS.get(kind, []) if not hasattr(plugin, method)]:
        raise PluginError(f"{label} has no {' or '.join(missing)} method")
    makes_mates = kind == "crossover" and hasattr(plugin, "mate_factory")
    if kind in ARGUMENTS and not (callable(plugin) or makes_mates):
        raise PluginError(f"{label} cannot be called")
    return plugin
