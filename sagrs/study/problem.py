"""What a study is about, and what may change when it is resumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sagrs.errors import InputError, StudyError
from sagrs.results.outputs import VALUE, Outputs
from sagrs.space import Space
from sagrs.space.stored import describe
from sagrs.study.record import Record

SAME_PROBLEM = "pass --same-problem (same_problem=True in Python)"


@dataclass(frozen=True)
class Problem:
    """A study's space and roles, and what is known of its objective."""

    space: Space
    outputs: Outputs
    name: str | None = None
    fingerprint: str | None = None  # of the objective's code; a second is of how a run left it
    edited_after: int = 0  # the last trial that an earlier version of that code evaluated
    added_rules: Sequence[str] = ()  # those of the space's rules that were given beside it
    missing_rules: Sequence[str] = ()  # functions that the study names and this process lacks

    def __post_init__(self) -> None:
        named = [name for name in self.outputs.limited if name in self.space.columns]
        options = {name: each for name in named if (each := self.space.listed(name))}
        sizes = {name: self.space.variables[self.space.columns[name][0]].size for name in named}
        self.outputs.check_options(options, sizes)
        measured = self.outputs.measured_objectives(self.space.columns)
        roles = {name: "objective" for name in self.outputs.scored if name not in measured}
        if (cost := self.outputs.cost) and cost in self.space.columns:
            roles[cost] = "cost"
        for name, role in roles.items():
            if not self.space.is_number(name):
                raise InputError(
                    f"the {role} {name!r} is a variable that is not a number in every setting; "
                    "compute it as an output of another name"
                )

    def described_space(self) -> dict[str, Any]:
        """The space as plain data, as it is stored."""
        described = describe(self.space)
        described["functions"] += self.missing_rules
        return described


@dataclass(frozen=True)
class Statement:
    """What a caller says about a problem. Whatever is None stays as the study has it."""

    space: Space | None = None  # with `rules` among its own
    rules: Sequence[Any] | None = None
    objectives: Any = None
    constraints: Any = None
    residuals: Any = None
    maximize: bool | None = None
    name: str | None = None
    fingerprint: str | None = None
    same_problem: bool = False
    cost: str | None = None
    max_cost: float | None = None

    def __post_init__(self) -> None:
        if self.objectives is not None and self.maximize is not None:
            raise InputError(
                "give maximize or objectives, not both: each objective has its own direction, "
                'as in objectives={"yield": "max"} or --max yield'
            )

    @property
    def _added_rules(self) -> list[str]:
        return [rule for rule in self.rules or () if isinstance(rule, str)]

    def begin(self) -> Problem:
        """The problem of a new study."""
        assert self.space is not None
        objectives = ["max"] if self.maximize else self.objectives
        constraints = () if self.constraints is None else self.constraints
        outputs = Outputs(objectives, constraints, self.residuals, self.cost, self.max_cost)
        return Problem(self.space, outputs, self.name, self.fingerprint, 0, self._added_rules)

    def resume(self, stored: Problem, record: Record, study: str) -> Problem:
        """The stored problem with this statement's changes. Another problem is refused."""
        outputs = self._roles(stored.outputs)
        if difference := self._difference(stored, outputs, record):
            raise StudyError(f"{study} holds another problem: {difference}")
        # In one step, since a constraint may name an option that only one of the spaces has.
        changes = {} if self.space is None else self._space_changes(stored, self.space)
        problem = replace(stored, outputs=outputs, **changes)
        fingerprint = stored.fingerprint or self.fingerprint
        if self.edits(stored):
            evaluated = (t.number for t in record.trials.values() if t.finished)
            problem = replace(problem, edited_after=max(evaluated, default=0))
            fingerprint = self.fingerprint
        return replace(problem, name=self.name or stored.name, fingerprint=fingerprint)

    def edits(self, stored: Problem) -> bool:
        """Whether the objective's code or data is other than the study's."""
        if not self.fingerprint or not stored.fingerprint:
            return False
        return self.fingerprint not in (stored.fingerprint, *stored.fingerprint.split())

    def _roles(self, stored: Outputs) -> Outputs:
        """The roles given, and the stored ones for the rest. Bare directions keep the names."""
        objectives, residuals = self.objectives, self.residuals
        directions = stored.describe()["objectives"]
        if objectives is None and residuals is None:
            objectives, residuals = directions, stored.residuals
        elif objectives is None and not residuals:
            objectives = directions
        elif residuals is True:
            residuals = stored.residuals or True
        constraints = stored.constraints if self.constraints is None else self.constraints
        cost = stored.cost if self.cost is None else self.cost
        max_cost = stored.max_cost if self.max_cost is None else self.max_cost
        outputs = Outputs(objectives, constraints, residuals, cost, max_cost)
        unnamed = not hasattr(objectives, "keys") and not residuals and not stored.targets
        if unnamed and outputs.signs.tolist() == stored.signs.tolist():
            outputs = Outputs(directions, constraints, None, cost, max_cost)
        return stored if outputs == stored else outputs

    def _space_changes(self, stored: Problem, space: Space) -> dict[str, Any]:
        """A problem's fields in another space. Its rules stay in force, unless `rules` is given."""
        if self.rules is not None:
            return {"space": space, "added_rules": self._added_rules, "missing_rules": ()}
        kept: list[Any] = [rule for rule in stored.space.rules if isinstance(rule, str)]
        if any(isinstance(rule, str) for rule in space.rules):
            kept = list(stored.added_rules)
        has_functions = any(map(callable, space.rules))
        kept += [] if has_functions else filter(callable, stored.space.rules)
        kept = [rule for rule in kept if rule not in space.rules]
        try:
            space = Space(space, kept) if kept else space
        except InputError as error:
            raise InputError(
                f"{error}. The study's own rules stay in force, unless you pass --no-rules "
                "(rules=[] in Python)"
            ) from None
        return {"space": space, "missing_rules": () if has_functions else stored.missing_rules}

    def _difference(self, stored: Problem, outputs: Outputs, record: Record) -> str | None:
        """Why this is another problem than the stored one, or None if it is the same."""
        if difference := self.space and _other_variables(stored.space, self.space):
            return f"{difference}. Name a new study."
        has_no_direction = len(outputs.signs) > 1 or outputs.residuals or outputs.targets
        if self.maximize is not None and has_no_direction:
            return f"it is to {stored.outputs}. Leave out maximize, or name a new study."
        if self.maximize is not None and self.maximize != outputs.maximize:
            name, direction = next(iter(outputs.objectives.items()))
            return (
                f"it {direction}imises {'its value' if name == VALUE else name}. Name a new study."
            )
        if self.same_problem:
            return None
        if self.name and stored.name and self.name != stored.name:
            return (
                f"it is about {stored.name!r}, not {self.name!r}. Name a new study. "
                f"If the problem is the same, {SAME_PROBLEM}."
            )
        known = {*record.names, *record.required}
        new = [name for name in outputs.required(record.space.columns) if name not in known]
        if new and any(trial.state in ("complete", "stopped") for trial in record.trials.values()):
            return (
                f"it is to {stored.outputs}, and none of its results has {new[0]!r}; they have "
                f"{', '.join(record.names)}. Name a new study, or first tell {new[0]!r} for the "
                f"earlier trials. To go on without those trials, {SAME_PROBLEM}."
            )
        return None


def _other_variables(stored: Space, space: Space) -> str | None:
    old, new = stored.variables, space.variables
    if old.keys() != new.keys():
        return f"its variables are {', '.join(old)}, not {', '.join(new)}"
    if space.named != stored.named:
        return f"its settings are {'arrays' if space.named else 'dicts'}"
    for name in old:
        if not new[name].can_replace(old[name]):
            if old[name].family == new[name].family:
                return f"its {name!r} has other columns or items"
            return f"its {name!r} is {old[name].family}, not {new[name].family}"
    return None
