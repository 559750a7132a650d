"""scikit-learn's `param_distributions` as a space."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real as Number
from typing import Any

import numpy as np
from scipy import stats

from sagrs.space import Choice, Integer, Real, Variable
from sagrs.space.variables.base import naming
from sagrs.space.variables.labels import MAX_OPTIONS, MAX_ORDERED, distinct

WHICH = "which dict"  # the variable that chooses among a list of dicts
QUANTILES = 999
MARGIN = 1e-6  # of a uniform range, whose ends are never drawn: uniform(0, 4) is a valid C
MIN_ORDERED = 3
# A name, or a text, in a rule.
_WORD = re.compile(r"""x\[["'](?P<quoted>.*?)["']\]|".*?"|'.*?'|\w+""")


class Parameters:
    """A dict of distributions, or a list of such dicts, as sagrs `variables`.

    A parameter that has other values in a later dict is another variable there: "C #2".
    """

    def __init__(self, given: Any, rng: np.random.RandomState):
        dicts = [given] if isinstance(given, Mapping) else list(given)
        if not dicts or not all(isinstance(each, Mapping) for each in dicts):
            raise TypeError(f"param_distributions must be a dict or a list of dicts, not {given!r}")
        self.variables: dict[str, Variable] = {}
        if len(dicts) > 1 or not dicts[0]:
            self.variables[WHICH] = Choice(range(len(dicts)))
        self._parameters: dict[str, str] = {}  # by variable
        keys: list[dict[str, str]] = [{} for _ in dicts]  # each dict's variables, by parameter
        for name in dict.fromkeys(name for each in dicts for name in each):
            places: dict[int, list[int]] = {}  # the dicts that share each way to draw it
            for place, each in enumerate(dicts):
                if name in each:
                    first = next((p for p in places if _same(dicts[p][name], each[name])), place)
                    places.setdefault(first, []).append(place)
            for count, (first, sharing) in enumerate(places.items(), 1):
                with naming(name):
                    variable = _variable(dicts[first][name], rng)
                key = name if count == 1 else f"{name} #{count}"
                self.variables[key], self._parameters[key] = variable, name
                for place in sharing:
                    keys[place][name] = key
        for key, name in self._parameters.items():
            own = {place: each for place, each in enumerate(keys) if each.get(name) == key}
            self.variables[key].when = _condition(self.variables[key].when, own, len(dicts))

    def candidate(self, x: Mapping[str, Any]) -> dict[str, Any]:
        """A setting as the estimator's parameters."""
        return {name: x[key] for key, name in self._parameters.items() if key in x}


def _condition(when: str | None, keys: Mapping[int, Mapping[str, str]], dicts: int) -> str | None:
    """When a variable applies: in the dicts that have it, each by `when` on its own variables."""
    places: dict[str | None, list[int]] = {}
    for place, own in keys.items():
        places.setdefault(when and _renamed(when, own), []).append(place)
    if len(keys) == dicts and len(places) == 1:
        return next(iter(places))
    return " or ".join(
        f"x[{WHICH!r}] in {sharing}" + (f" and ({text})" if text else "")
        for text, sharing in places.items()
    )


def _renamed(rule: str, keys: Mapping[str, str]) -> str:
    def key_for(word: re.Match[str]) -> str:
        name = word["quoted"] or word[0]
        return word[0] if keys.get(name, name) == name else f"x[{keys[name]!r}]"

    return _WORD.sub(key_for, rule)


def _same(one: Any, other: Any) -> bool:
    if all(isinstance(each, list | tuple | range | np.ndarray) for each in (one, other)):
        return len(distinct([tuple(one), tuple(other)])) == 1
    return one is other


def _variable(given: Any, rng: np.random.RandomState) -> Variable:
    if isinstance(given, Variable):
        return copy.copy(given)  # a Space prepares it in place, and fit must not change parameters
    if hasattr(given, "rvs"):
        return _distribution(given, rng)
    if isinstance(given, range) and len(given) > 1:
        return Integer(min(given[0], given[-1]), max(given[0], given[-1]), step=abs(given.step))
    is_sequence = hasattr(given, "__getitem__") and not isinstance(given, str | Mapping)
    if is_sequence and np.iterable(given):
        return _options(distinct(list(given)))
    return Choice(given)  # which says what is wrong with it


def _distribution(given: Any, rng: np.random.RandomState) -> Variable:
    family = getattr(given, "dist", given)
    kind = getattr(family, "name", None)
    if kind == "randint":
        return Integer(*given.support())
    if kind in ("loguniform", "reciprocal") and not given.kwds.get("loc") and len(given.args) < 3:
        return Real(*given.support(), log=True)
    if kind == "uniform":
        low, high = given.support()
        return Real(low + MARGIN * (high - low), high - MARGIN * (high - low))
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        return _options(distinct([given.rvs(random_state=rng) for _ in range(QUANTILES)]))
    quantiles = np.unique(given.ppf(np.arange(1, QUANTILES + 1) / (QUANTILES + 1)))
    whole = isinstance(family, stats.rv_discrete) and (quantiles % 1 == 0).all()
    return _options((quantiles.astype(int) if whole else quantiles).tolist())


def _options(options: Sequence[Any]) -> Variable:
    """A choice, which is ordered if it is mostly numbers. Others, such as None, come last."""
    numbers = sorted(filter(_is_number, options))
    others = [option for option in options if not _is_number(option)]
    if len(numbers) < MIN_ORDERED * (1 + len(others)) and len(options) <= MAX_OPTIONS:
        return Choice(options)
    if len(numbers) > MAX_ORDERED // 2:  # far finer than any search can tell apart
        numbers = [*numbers[: -1 : 1 + 2 * len(numbers) // MAX_ORDERED], numbers[-1]]
    return Choice([*numbers, *others], ordered=True)


def _is_number(option: Any) -> bool:
    return isinstance(option, Number) and not isinstance(option, bool) and not math.isnan(option)
