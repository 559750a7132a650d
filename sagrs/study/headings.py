"""Which column of a table holds what. Each is understood, kept as an output, or refused by name."""

import difflib
import re
from collections.abc import Iterable
from os import PathLike

from sagrs.errors import InputError
from sagrs.results.outputs import VALUE, constraint_number
from sagrs.study import cells
from sagrs.study.record import Record
from sagrs.tables import read_table
from sagrs.tables.cells import name_key

DETAILS = ("state", "predicted", "origin", "seconds", "error", "note")  # of a trial, in an export

_UNIT = re.compile(r"\s*(\([^()]*\)|\[[^][]*\]|%)$")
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


def _key_without_unit(column: str) -> str:
    return name_key(_UNIT.sub("", column))


class Headings:
    """A table that is read for a study, and its columns by what they stand for.

    It starts with the variables' columns, and `find_results` accounts for all the others. Each
    step chooses among the columns that earlier steps left.
    """

    def __init__(self, path: str | PathLike[str], record: Record, value_column: str | None = None):
        variables, roles = record.space.columns, record.outputs
        results = [value_column] if value_column else [*record.required, "result"]
        expected = ["trial", *variables, *(f"params_{name}" for name in variables), *results]
        self.table, self.record = read_table(path, expect=expected), record
        self.variables: dict[str, str] = {}
        self.outputs: dict[str, str] = {}
        self.vectors: dict[str, list[str]] = {}
        self.own: dict[str, str] = {}  # the trial's number, and its details
        self.constraint_list: str | None = None  # whose cells hold several, as Optuna's do
        self.recorded: list[str] = []  # the names of outputs that the study does not know yet
        self.left_out: list[str] = []  # Optuna's own columns
        self._unassigned = dict.fromkeys(self.table.columns)
        # What a heading stands for once its unit is removed: a name in `variables` or `outputs`.
        self._without_unit: dict[str, tuple[dict[str, str], str]] = {}
        self._required = [name for name in record.required if name != roles.residuals]
        self._optuna = any(column.startswith("params_") for column in self._unassigned)

        if value_column is not None:
            if len(roles.objectives) > 1 or roles.residuals:
                raise InputError(f"a value column is for one objective; this study is to {roles}")
            self._assign(self.outputs, roles.scored[0], self.table.require(value_column))
        short_names = [part or name for name, part in variables.values()]
        for name, (_, part) in variables.items():
            # "water" will do for "blend.water", if nothing else is called so.
            spellings = [name, part] if part and short_names.count(part) == 1 else [name]
            self._without_unit |= dict.fromkeys(map(name_key, spellings), (self.variables, name))
            self._find(self.variables, name, f"params_{name}", *spellings)

    def find_results(self, numbered: bool) -> None:
        """Account for every column. A table that is `numbered` must have the trials' numbers."""
        self._find_known_outputs()
        self._find_own(numbered)
        self._find_vectors()
        self.find_with_units()
        self._find_objectives()
        self._find_constraints()
        self._find_recorded()

    def column(self, output: str) -> str | None:
        """An output's column, or the first of a vector's."""
        return self.outputs.get(output) or next(iter(self.vectors.get(output, [])), None)

    def error(self, index: int, name: str, problem: str) -> InputError:
        """An error that names the file, the row, and the column that stands for a name."""
        column = self.column(name) or (self.own | self.variables).get(name, name)
        return self.table.error(index, column, problem)

    def _refusal(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.table.name}: the column {column!r} {problem}")

    def _assign(self, group: dict[str, str], name: str, column: str) -> None:
        """Take a column for a name, which must have no other."""
        if group.setdefault(name, column) != column:
            problem = f"and {group[name]!r} could both be {name!r}; rename or remove one"
            raise self._refusal(column, problem)
        del self._unassigned[column]

    def _find(self, group: dict[str, str], name: str, *spellings: str) -> None:
        """Give a name that has no column yet the first unassigned one of these."""
        for spelling in spellings:
            if name not in group and (column := self.table.find(spelling)) in self._unassigned:
                self._assign(group, name, column)

    def _find_known_outputs(self) -> None:
        for name in [*self._required, *self.record.names]:
            spelt = heading(name, self.record.space.columns)
            if name not in self.outputs and (name in self._required or constraint_number(name)):
                self._without_unit[name_key(spelt)] = self.outputs, name
            self._find(self.outputs, name, spelt, f"user_attrs_{name}")

    def _find_own(self, numbered: bool) -> None:
        """Find the trial's number, state and note; and in an export, all of its details."""
        taken = [*self.record.space.columns, *self._required, *self.record.names]

        def spellings(name: str) -> list[str]:
            return [f"sagrs {heading(name, taken)}", heading(name, taken)]

        names = ["trial", "state", "note"]
        if all(self.table.find(*spellings(name)) for name in DETAILS):
            names = ["trial", *DETAILS, "curve", *[VALUE] * bool(self.record.outputs.residuals)]
        for name in names:
            self._find(self.own, name, *spellings(name))
        self._find(self.own, "state", "status")
        if numbered and "trial" not in self.own:
            raise InputError(
                f"{self.table.name} has no column {heading('trial', taken)!r}, so it is not a "
                "sheet from this study; import it instead"
            )

    def _find_vectors(self) -> None:
        """Find the columns "name[0]", "name[1]", ..., and "residual 1", "residual 2", ..."""
        residuals, elements = self.record.outputs.residuals, []
        stem = re.escape(name_key(residuals or "").removesuffix("s"))
        for column in self._unassigned:
            if match := re.fullmatch(r"(.+)\[(\d+)\]", column):
                elements.append((int(match[2]), match[1], column))
            elif residuals and (match := re.fullmatch(rf"{stem}s?(\d*)", name_key(column))):
                elements.append((int(match[1] or 0), residuals, column))
        for _, name, column in sorted(elements, key=lambda element: element[0]):
            self.vectors.setdefault(name, []).append(column)
            del self._unassigned[column]

    def find_with_units(self) -> None:
        """Find the columns whose heading has a unit, such as "heat (C)" for heat."""
        for column in list(self._unassigned):
            if meaning := self._without_unit.get(_key_without_unit(column)):
                self._assign(*meaning, column)

    def _find_objectives(self) -> None:
        """Find other tools' names for the objectives, such as "result" or Optuna's "values_0"."""
        roles = self.record.outputs
        for place, name in enumerate([] if roles.residuals else roles.scored):
            others = [f"values_{name}", f"values_{place}"] if self._optuna else []
            if len(roles.objectives) == 1:
                others = [heading(n, self.record.space.columns) for n in (VALUE, "result")]
                others += [c for c in self._unassigned if self._optuna and c.startswith("value_")]
                others += [c for c in self._unassigned if _key_without_unit(c) in others]
            self._find(self.outputs, name, *others)

    def _find_constraints(self) -> None:
        """Find the columns of numbered constraints, as people and Optuna head them."""
        numbers = {}
        for column in list(self._unassigned):
            match = _NUMBERED.fullmatch(_key_without_unit(column))
            if not match or (_UNIT.search(column) and not match[1]):  # "constraint (sag)" is named
                continue
            if any(text.startswith(("(", "[")) for text in self.table.text(column)):
                self.constraint_list = column
                del self._unassigned[column]
            else:
                numbers[column] = int(match[1] or 1)
        for column, number in numbers.items():
            self._assign(self.outputs, f"constraint {number + (0 in numbers.values())}", column)
        for name in self._required:
            spellings = _OPTUNA_CONSTRAINT + name, f"constraint ({name})", f"constraint {name}"
            self._find(self.outputs, name, *spellings)
        # Optuna's named constraints are met at 0 or below, as our numbered ones are.
        listed = cells.lists(self.table, self.constraint_list)
        taken = max([0, *map(len, listed), *map(constraint_number, self.outputs)])
        named = [column for column in self._unassigned if column.startswith(_OPTUNA_CONSTRAINT)]
        for number, column in enumerate(named, taken + 1):
            self._assign(self.outputs, f"constraint {number}", column)

    def _find_recorded(self) -> None:
        """Take the remaining columns as outputs with no role."""
        absent = [name for name in self.record.space.columns if name not in self.variables]
        absent += [name for name in self._required if name not in self.outputs and name != VALUE]
        for column in self._unassigned:
            if problem := self._why_misleading(column, absent):
                raise self._refusal(column, problem)
            if self._optuna and _OPTUNA_OWN.fullmatch(column):
                self.left_out.append(column)
                continue
            name = column.removeprefix("user_attrs_").removeprefix("sagrs ")
            while name in self.outputs or name in self._required:
                name = f"other {name}"
            self.outputs[name] = column
            self.recorded.append(name)

    def _why_misleading(self, column: str, absent: Iterable[str]) -> str | None:
        """Why a column that would only be recorded may be meant to count."""
        if re.search(r"constraint|^(is|in)?feasible$", name_key(column)):
            name = re.sub(r"(?i).*?constraints?\W*|\W*$", "", column, count=2).strip("_") or "sag"
            return (
                "has no role in this study. If it is met at 0 or below, call it 'constraint "
                f"{self.record.numbered_constraints + 1}'; or give the study a limit on it, "
                f'such as --constraint "{name} <= 0"; or rename it, to have it only recorded'
            )
        key = _key_without_unit(column)
        texts = self.table.codes(column)[1] if re.search("state|status", key) else []
        if _EXCLUDES_ROWS.fullmatch(key) or {*cells.UNSUCCESSFUL} & {*map(cells.state, texts)}:
            return (
                "seems to say which rows count. Say that in one column, 'state', with complete, "
                "failed or retracted; or rename it, to have it only recorded"
            )
        near = misspelt(key, absent)
        return near and f"may be meant for {near!r}; call it that, or add that one"

    def require_roles(self, every: bool) -> None:
        """Refuse a table that has no column for any output with a role, or for `every` one."""
        wanted = self.record.required
        lacking = [name for name in wanted if not self.column(name)]
        if lacking and (every or lacking == wanted):
            name, columns = lacking[0], ", ".join(map(repr, self.table.columns))
            remedy = "Add it, even if it is empty."
            if name == self.record.outputs.residuals:
                name = f"{name} 1"
            elif [name] == self.record.scored:
                remedy = "Name the one with the results: --value-column, or value_column in Python."
            raise InputError(
                f"{self.table.name} has no column {name!r}; its columns are {columns}. {remedy}"
            )
