"""The space of a define-by-run objective, inferred from the trials that it has run."""

from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial

from sagrs.space import Choice, Integer, Real, Space, Variable
from sagrs.space.variables.labels import MOST_OPTIONS


class InferredSpace:
    """Every parameter that the trials have, over the widest range that they gave it.

    One that some trials lack gets the condition on an earlier parameter that explains which.
    If there is none, it is always suggested, and counts for nothing where it is not used.
    Values are in Optuna's internal form, in which an option is its number.
    """

    def __init__(self, trials: Sequence[FrozenTrial]):
        self.distributions: dict[str, Any] = {}
        for trial in trials:
            for name, distribution in _searched(trial).items():
                known = self.distributions.get(name, distribution)
                self.distributions[name] = _hull(known, distribution)
        # Optuna's names may be any text, so rules and settings use these in their place.
        self._keys = {name: f"v{i}" for i, name in enumerate(self.distributions)}
        rows = list(map(values_of, trials))
        self._explained: list[str] = []  # those that always apply, or whose condition is known
        variables = {}
        for name, distribution in self.distributions.items():
            always = all(name in row for row in rows)
            when = None if always else self._condition(name, rows)
            self._explained += [name] if always or when else []
            variables[self._keys[name]] = _variable(distribution, when)
        self.space = Space(variables or {"none": Choice([0])})
        self._middles = {k: v.decode(v.when_absent()[None]).item() for k, v in variables.items()}

    def _condition(self, name: str, rows: Sequence[Mapping[str, float]]) -> str | None:
        """A rule on one earlier parameter that says which of the rows have this one."""
        for parent in sorted(self._explained, key=self._rank_as_parent):
            present = {row.get(parent) for row in rows if name in row}
            absent = {row[parent] for row in rows if name not in row and parent in row}
            if None in present or present & absent:
                continue
            key, used = self._keys[parent], [value for value in present if value is not None]
            if not absent:
                return f"{key} >= {getattr(self.distributions[parent], 'low', 0)!r}"
            if isinstance(self.distributions[parent], CategoricalDistribution):
                if len(absent) < 100 or len(used) > 100:  # an option not yet tried may need it
                    return f"{key} not in {sorted(map(int, absent))}"
                return f"{key} in {sorted(map(int, used))}"
            if min(used) > max(absent):
                return f"{key} > {(min(used) + max(absent)) / 2!r}"
            if max(used) < min(absent):
                return f"{key} < {(max(used) + min(absent)) / 2!r}"
        return None

    def _rank_as_parent(self, name: str) -> int:
        """An `if` is likeliest to test a choice, and least likely to test a real number."""
        kinds = CategoricalDistribution, IntDistribution, FloatDistribution
        return kinds.index(type(self.distributions[name]))

    def explains(self, trial: FrozenTrial) -> bool:
        """Whether a complete trial has nothing that calls for another space."""
        for name, distribution in _searched(trial).items():
            known = self.distributions.get(name)
            if known is None or _hull(known, distribution) != known:
                return False
        setting = self.setting(values_of(trial))
        return all((self._keys[n] in setting) == (n in trial.params) for n in self._explained)

    def setting(self, values: Mapping[str, float]) -> dict[str, Any]:
        """The setting with these values, and the middle of its range for any that is missing."""
        given = {self._keys[name]: value for name, value in values.items() if name in self._keys}
        return dict(self.space.clean(self._middles | given))

    def values(self, setting: Mapping[str, Any]) -> dict[str, float]:
        """The reverse of `setting`."""
        return {name: setting[key] for name, key in self._keys.items() if key in setting}


def values_of(trial: FrozenTrial) -> dict[str, float]:
    """A trial's parameters in Optuna's internal form."""
    return {name: d.to_internal_repr(trial.params[name]) for name, d in _searched(trial).items()}


def _searched(trial: FrozenTrial) -> dict[str, Any]:
    """The distributions, but for one that is too wide for an Integer, as a 64-bit seed's is."""
    return {
        name: each
        for name, each in trial.distributions.items()
        if not isinstance(each, IntDistribution) or max(-each.low, each.high) <= 2**53
    }


def nearest(distribution: Any, value: float) -> float:
    """The value of a distribution that is nearest to one from a wider distribution."""
    if isinstance(distribution, CategoricalDistribution) or distribution._contains(value):
        return value
    if step := distribution.step:
        value = distribution.low + round((value - distribution.low) / step) * step
    return float(min(max(value, distribution.low), distribution.high))


def _hull(one: Any, other: Any) -> Any:
    """The narrowest distribution that holds the values of both."""
    if one == other or isinstance(one, CategoricalDistribution):
        return one
    low, high = min(one.low, other.low), max(one.high, other.high)
    finest = 1 if isinstance(one, IntDistribution) else None
    aligned = one.step and one.step == other.step and (one.low - other.low) % one.step == 0
    return type(one)(low, high, log=one.log, step=one.step if aligned else finest)


def _variable(distribution: Any, when: str | None) -> Variable:
    if isinstance(distribution, CategoricalDistribution):
        count = len(distribution.choices)
        return Choice(range(count), ordered=count > MOST_OPTIONS, when=when)
    kind: Any = Integer if isinstance(distribution, IntDistribution) else Real
    low, high, log, step = distribution.low, distribution.high, distribution.log, distribution.step
    variable: Variable = kind(low, high, log=log, step=step, when=when)
    return variable
