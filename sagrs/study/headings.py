"""Which column of a table holds what. Each is understood, kept as an output, or refused by name."""

import difflib
import re
from collections.abc import Collection, Iterable

from sagrs.errors import InputError
from sagrs.results.outputs import VALUE, constraint_number
from sagrs.study import cells
from sagrs.study.record import Record
from sagrs.tables import Table
from sagrs.tables.cells import name_key

DETAILS = ("state", "predicted", "origin", "seconds", "error", "note")  # of a trial, in an export

_UNIT = re.compile(r"\s*(\([^()]*\)|\[[^][]*\]|%)$")
_ELEMENT = re.compile(r"(.+)\[(\d+)\]")
_NUMBERED = re.compile(r"(?:sagrs|userattrs|systemattrs)?constraints?(\d{0,3})")
_EXCLUDES_ROWS = re.compile(
    r"(is)?((in)?valid|excluded?|ignored?|discard(ed)?|failed|retracted|withdrawn|pruned|outlier)"
)
_OPTUNA_OWN = re.compile(r"number|datetime_(start|complete)|duration|system_attrs_.*|Unnamed: 0")
_OPTUNA_CONSTRAINT = "system_attrs_constraints:"


def heading(name: str, taken: Iterable[str]) -> str:
    """A column's heading: its name, after "sagrs " if that name is taken."""
    keys = set(map(name_key, taken))
    while name_key(name) in keys:
        name = f"sagrs {name}"
    return name


def misspelt(name: str, wanted: Iterable[str]) -> str | None:
    """The wanted name that this may be a misspelling of, if any."""
    keys = {name_key(each): each for each in wanted}
    near = difflib.get_close_matches(name_key(name), keys, n=1, cutoff=0.75)
    return keys[near[0]] if near else None


class Headings:
    """A table's columns, as the file spells them, by what they stand for."""

    def __init__(self, table: Table, record: Record):
        self._table, self._record = table, record
        self._unassigned = dict.fromkeys(table.columns)
        self._optuna = any(c.startswith("params_") for c in table.columns)
        self.variables: dict[str, str] = {}
        self.outputs: dict[str, str] = {}
        # What a heading stands for once its unit is removed: a name in `variables` or `outputs`.
        self._without_unit: dict[str, tuple[dict[str, str], str]] = {}
        self.vectors: dict[str, list[str]] = {}
        self.constraint_list: str | None = None  # whose cells hold several, as Optuna's do
        self.left_out: list[str] = []  # Optuna's own columns
        self.own: dict[str, str] = {}  # the trial's number, and its details
        self.recorded: list[str] = []  # the names of outputs that the study does not know yet
        self._required = [n for n in record.required if n != record.outputs.residuals]

    def find_variables(self) -> None:
        """Find the variables' columns, and ignore the rest."""
        self._find_variables()
        self._find_with_units()

    def find_all(self, numbered: bool, value_column: str | None) -> None:
        """Account for every column. Each step chooses among those that earlier ones left."""
        table, roles = self._table, self._record.outputs
        if value_column is not None:
            if len(roles.objectives) > 1 or roles.residuals:
                raise InputError(f"a value column is for one objective; this study is to {roles}")
            self.outputs[roles.scored[0]] = self._assign(table.require(value_column)) or ""
        self._find_variables()
        self._find_known_outputs()
        if value_column is not None:  # a column with the objective's name is then only recorded
            self._without_unit.pop(
                name_key(heading(roles.scored[0], self._record.space.columns)), None
            )
        self.own = self._find_own()
        if numbered and "trial" not in self.own:
            raise InputError(
                f"{table.name} has no column {self._own_heading('trial')!r}, so it is not a sheet "
                "from this study; import it instead"
            )
        self._find_vectors()
        self._find_with_units()
        self._find_objectives()
        self._find_constraints()
        self.recorded = self._find_recorded()

    def _assign(self, *names: str) -> str | None:
        """The first unassigned column with one of these names, which then counts as assigned."""
        for name in names:
            if (column := self._table.find(name)) in self._unassigned:
                del self._unassigned[column]
                return column
        return None

    def _error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self._table.name}: the column {column!r} {problem}")

    def _find_variables(self) -> None:
        columns = self._record.space.columns
        for column, (_, part) in columns.items():
            sharing = sum((p or name) == part for name, p in columns.values()) if part else 0
            short = [part] if part and sharing == 1 else []  # "water" for "blend.water"
            self._without_unit |= {name_key(n): (self.variables, column) for n in [column, *short]}
            if spelt := self._assign(f"params_{column}", column, *short):
                self.variables[column] = spelt

    def _find_known_outputs(self) -> None:
        variables = self._record.space.columns
        for name in dict.fromkeys([*self._required, *self._record.names]):
            spelt = heading(name, variables)
            if name in self._required or constraint_number(name):
                self._without_unit[name_key(spelt)] = self.outputs, name
            if name not in self.outputs and (column := self._assign(spelt, f"user_attrs_{name}")):
                self.outputs[name] = column

    def _own_heading(self, name: str) -> str:
        return heading(name, [*self._record.space.columns, *self._required, *self._record.names])

    def _find_own(self) -> dict[str, str]:
        """The columns of the trial's number, state and note; in an export, of all its details."""

        def spellings(name: str) -> list[str]:
            return [f"sagrs {self._own_heading(name)}", self._own_heading(name)]

        names = ["trial", "state", "note"]
        if all(self._table.find(*spellings(name)) for name in DETAILS):
            names = ["trial", *DETAILS, "curve", *[VALUE] * bool(self._record.outputs.residuals)]
        own = {name: column for name in names if (column := self._assign(*spellings(name)))}
        if "state" not in own and (column := self._assign("status")):
            own["state"] = column
        return own

    def _find_vectors(self) -> None:
        """Find the columns "name[0]", "name[1]", ..., and "residual 1", "residual 2", ..."""
        residuals, elements = self._record.outputs.residuals, {}
        stem = re.escape(name_key(residuals or "").removesuffix("s"))
        for column in self._unassigned:
            if match := _ELEMENT.fullmatch(column):
                elements[column] = match[1], int(match[2])
            elif residuals and (match := re.fullmatch(rf"{stem}s?(\d*)", name_key(column))):
                elements[column] = residuals, int(match[1] or 0)
        for column in sorted(elements, key=lambda column: elements[column][1]):
            self.vectors.setdefault(elements[column][0], []).append(column)
            del self._unassigned[column]

    def _find_with_units(self) -> None:
        """Find the columns whose heading has a unit, such as "heat (C)" for heat."""
        for column in list(self._unassigned):
            if (meaning := self._without_unit.get(name_key(_UNIT.sub("", column)))) is None:
                continue
            group, name = meaning
            if group.setdefault(name, column) != column:
                problem = f"and {group[name]!r} could both be {name!r}; rename or remove one"
                raise self._error(column, problem)
            del self._unassigned[column]

    def _find_objectives(self) -> None:
        """Find other tools' names for the objectives, such as "result" or Optuna's "values_0"."""
        roles = self._record.outputs
        for place, name in enumerate([] if roles.residuals else roles.objectives):
            others = [f"values_{name}", f"values_{place}"] if self._optuna else []
            if len(roles.objectives) == 1:
                others = [heading(n, self._record.space.columns) for n in (VALUE, "result")]
                others += [c for c in self._unassigned if self._optuna and c.startswith("value_")]
                others += [c for c in self._unassigned if name_key(_UNIT.sub("", c)) in others]
            if name not in self.outputs and (column := self._assign(*others)):
                self.outputs[name] = column

    def _find_constraints(self) -> None:
        """Find the columns of numbered constraints, as people and Optuna head them."""
        numbers = {
            column: int(match[1] or 1)
            for column in self._unassigned
            if (match := _NUMBERED.fullmatch(name_key(column)))
            or ((match := _NUMBERED.fullmatch(name_key(_UNIT.sub("", column)))) and match[1])
        }
        for column in list(numbers):
            if any(text.startswith(("(", "[")) for text in self._table.codes(column)[1]):
                self.constraint_list = self._assign(column)
                del numbers[column]
        for column, number in numbers.items():
            name = f"constraint {number + (0 in numbers.values())}"
            if self.outputs.setdefault(name, column) != column:
                problem = f"and {self.outputs[name]!r} could both be {name!r}; rename one"
                raise self._error(column, problem)
            del self._unassigned[column]
        for name in self._required:
            spellings = (
                f"{_OPTUNA_CONSTRAINT}{name}",
                f"constraint ({name})",
                f"constraint {name}",
            )
            if name not in self.outputs and (found := self._assign(*spellings)):
                self.outputs[name] = found
        # Optuna's named constraints are met at 0 or below, as our numbered ones are.
        listed = cells.lists(self._table, self.constraint_list)
        taken = max([0, *map(len, listed), *map(constraint_number, self.outputs)])
        named = [column for column in self._unassigned if column.startswith(_OPTUNA_CONSTRAINT)]
        for number, column in enumerate(named, taken + 1):
            self.outputs[f"constraint {number}"] = self._assign(column) or ""

    def _find_recorded(self) -> list[str]:
        """Take the remaining columns as outputs with no role, and return their names."""
        absent = [c for c in self._record.space.columns if c not in self.variables]
        absent += [name for name in self._required if name not in self.outputs and name != VALUE]
        recorded = []
        for column in self._unassigned:
            self._refuse_if_meant_to_count(column, absent)
            if self._optuna and _OPTUNA_OWN.fullmatch(column):
                self.left_out.append(column)
                continue
            name = column.removeprefix("user_attrs_").removeprefix("sagrs ")
            while name in self.outputs or name in self._required:
                name = f"other {name}"
            self.outputs[name] = column
            recorded.append(name)
        return recorded

    def _refuse_if_meant_to_count(self, column: str, absent: Collection[str]) -> None:
        if re.search(r"constraint|^(is|in)?feasible$", name_key(column)):
            name = re.sub(r"(?i).*?constraints?\W*|\W*$", "", column, count=2).strip("_") or "sag"
            raise self._error(
                column,
                "has no role in this study. If it is met at 0 or below, call it 'constraint "
                f"{self._record.numbered_constraints + 1}'; or give the study a limit on it, "
                f'such as --constraint "{name} <= 0"; or rename it, to have it only recorded',
            )
        if _EXCLUDES_ROWS.fullmatch(key := name_key(_UNIT.sub("", column))) or (
            re.search("state|status", key)
            and any(
                cells.state(text) in ("failed", "stopped", "retracted")
                for text in self._table.codes(column)[1]
            )
        ):
            raise self._error(
                column,
                "seems to say which rows count. Say that in one column, 'state', with complete, "
                "failed or retracted; or rename it, to have it only recorded",
            )
        if near := misspelt(_UNIT.sub("", column), absent):
            raise self._error(column, f"may be meant for {near!r}; call it that, or add that one")

    def require_roles(self, every: bool) -> None:
        """Refuse a table that has no column for any output with a role, or for `every` one."""
        wanted = self._record.required
        lacking = [n for n in wanted if n not in self.outputs and n not in self.vectors]
        if lacking and (every or lacking == wanted):
            name, columns = lacking[0], ", ".join(map(repr, self._table.columns))
            remedy = "Add it, even if it is empty."
            if name == self._record.outputs.residuals:
                name = f"{name} 1"
            elif [name] == self._record.scored:
                remedy = "Name the one with the results: --value-column, or value_column in Python."
            raise InputError(
                f"{self._table.name} has no column {name!r}; its columns are {columns}. {remedy}"
            )
