"""The space of a define-by-run objective, inferred from the trials that it has run."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise, takewhile
from typing import Any, TypeAlias

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial

from sagrs.arrays import Array
from sagrs.space import Choice, Integer, Real, Space, Variable
from sagrs.space.variables.labels import MAX_OPTIONS

Range: TypeAlias = tuple[Any, list[str] | None]  # a distribution, and rules that narrow it

MIN_STEADY = 4  # trials for each change of a range, if those changes are edits to the objective


class InferredSpace:
    """Every parameter that the trials have, over its present range.

    One that some trials lack gets the condition on an earlier parameter that explains which.
    If there is none, it is always suggested, and counts for nothing where it is not used.
    Values are in Optuna's internal form, in which an option is its number.

    Args:
        trials: those that show which parameters there are, and when each applies.
        everyone: all of the study's trials, since even a failed one shows its ranges.

    Attributes:
        irregular: the parameters whose range keeps changing in a way that no rule explains.
    """

    def __init__(self, trials: Sequence[FrozenTrial], everyone: Sequence[FrozenTrial]):
        names = dict.fromkeys(name for trial in trials for name in _searched(trial))
        # Optuna's names may be any text, so rules and settings use these in their place.
        self._keys = {name: f"v{i}" for i, name in enumerate(names)}
        self._ranges = {name: self._range(name, everyone) for name in names}
        self.distributions = {name: each for name, (each, _) in self._ranges.items()}
        self.irregular = [name for name, (_, rules) in self._ranges.items() if rules is None]
        rows = list(map(values_of, trials))
        self._explained: list[str] = []  # those that always apply, or whose condition is known
        variables = {}
        for name, distribution in self.distributions.items():
            always = all(name in row for row in rows)
            when = None if always else self._condition(name, rows)
            self._explained += [name] if always or when else []
            variables[self._keys[name]] = _variable(distribution, when)
        rules = [rule for _, own in self._ranges.values() for rule in own or ()]
        self.space = Space(variables or {"none": Choice([0])}, rules)
        self._middles = {k: v.decode(v.when_absent()[None]).item() for k, v in variables.items()}

    def _range(self, name: str, trials: Sequence[FrozenTrial]) -> Range:
        """A range that follows earlier parameters; or the latest, if it seldom changes; or any."""
        trials = [trial for trial in trials if name in _searched(trial)]
        seen: list[Any] = [trial.distributions[name] for trial in trials]
        changes = sum(one != other for one, other in pairwise(seen))
        if not changes or isinstance(seen[0], CategoricalDistribution):
            return seen[0], []
        rows = list(map(values_of, trials))
        earlier = takewhile(name.__ne__, self._keys)
        parents = {
            self._keys[n]: np.array([row[n] for row in rows])
            for n in earlier
            if all(n in row for row in rows)
        }
        key, ends = self._keys[name], np.array([(each.low, each.high) for each in seen])
        rules = _linear_rules(key, ends, parents) or _tabled_rules(key, ends, parents)
        if rules is None and changes * MIN_STEADY <= len(seen):
            return seen[-1], []
        return reduce(_hull, seen), rules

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

    def has_ranges_of(self, trial: FrozenTrial, everyone: Sequence[FrozenTrial]) -> bool:
        """Whether the ranges stay as they are, now that this trial is among the study's."""
        return all(
            self._ranges[name] == (each, []) or self._ranges[name] == self._range(name, everyone)
            for name, each in _searched(trial).items()
            if name in self._ranges
        )

    def explains(self, trial: FrozenTrial) -> bool:
        """Whether a complete trial has just those parameters that the conditions give it."""
        if not _searched(trial).keys() <= self._keys.keys():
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


def _linear_rules(key: str, ends: Array, parents: Mapping[str, Array]) -> list[str] | None:
    """Rules such as `b <= a`, if each end that moves is linear in one parent, or in all of them."""
    rules = []
    for operator, end in zip((">=", "<="), ends.T, strict=True):
        if np.ptp(end):
            groups = [*({name: column} for name, column in parents.items()), parents]
            if not (formula := next(filter(None, (_formula(end, each) for each in groups)), None)):
                return None
            rules.append(f"{key} {operator} {formula}")
    return rules


def _formula(end: Array, parents: Mapping[str, Array]) -> str | None:
    """The linear formula that gives these numbers exactly, with at least one to spare."""
    table = np.column_stack([np.ones(len(end)), *parents.values()])
    factors = np.linalg.lstsq(table, end)[0].round(9)
    if len(end) <= len(factors) or np.abs(table @ factors - end).max() > 1e-7 * np.ptp(end):
        return None
    terms = zip(factors.tolist(), ["", *(f" * {name}" for name in parents)], strict=True)
    return " + ".join(f"{factor!r}{name}" for factor, name in terms if factor)


def _tabled_rules(key: str, ends: Array, parents: Mapping[str, Array]) -> list[str] | None:
    """A rule for each value of a parent, if its values recur and always bring the same range."""
    for name, column in parents.items():
        table = np.unique(np.column_stack([column, ends]), axis=0)
        if len(table) == len(set(column)) <= len(column) / 2:
            return [
                f"{name} != {v!r} or {low!r} <= {key} <= {high!r}"
                for v, low, high in table.tolist()
            ]
    return None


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
        return Choice(range(count), ordered=count > MAX_OPTIONS, when=when)
    kind: Any = Integer if isinstance(distribution, IntDistribution) else Real
    low, high, log, step = distribution.low, distribution.high, distribution.log, distribution.step
    variable: Variable = kind(low, high, log=log, step=step, when=when)
    return variable
