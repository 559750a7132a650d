"""The tables of a study's file, its trials as rows, and the migration from format 1."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sagrs.results.outputs import VALUE, Measured, Outputs, numbered_constraints, vector
from sagrs.results.trial import Trial
from sagrs.space import Space

APPLICATION_ID = int.from_bytes(b"sagr")
FORMAT = 2

_TABLES = {
    "problems": """
    id INTEGER PRIMARY KEY, time REAL NOT NULL, study TEXT NOT NULL, name TEXT, fingerprint TEXT,
    edited_after INTEGER NOT NULL, outputs TEXT NOT NULL, space TEXT NOT NULL,
    added_rules TEXT NOT NULL""",
    "history": """
    id INTEGER PRIMARY KEY, trial INTEGER NOT NULL, x TEXT NOT NULL, state TEXT NOT NULL,
    outputs TEXT, error TEXT, curve TEXT, predictions TEXT, origin TEXT NOT NULL, seconds REAL,
    note TEXT NOT NULL, asked TEXT, claim TEXT, time REAL NOT NULL""",
}
_JSON_COLUMNS = (2, 4, 6, 7, 11)  # of history: x, outputs, curve, predictions and asked
_SEARCH = """CREATE TABLE search (
    id INTEGER PRIMARY KEY CHECK (id = 1), seed TEXT NOT NULL, options TEXT NOT NULL,
    state TEXT NOT NULL)"""
_TRIALS = """CREATE VIEW trials AS
    SELECT *, json_extract(outputs, '$.value') AS value FROM history
    WHERE id IN (SELECT max(id) FROM history GROUP BY trial)"""

# The rows of format 2, from the tables of format 1.
_FROM_FORMAT_1 = {
    "problems": """
    SELECT id, time, (SELECT identity_of(time) FROM main.problems ORDER BY id) AS study, name,
    NULL AS fingerprint, 0 AS edited_after, roles_of(maximize) AS outputs, space,
    '[]' AS added_rules FROM main.problems""",
    "history": """
    SELECT id, trial, x, state, outputs_of(value, constraints) AS outputs, error, NULL AS curve,
    outputs_of(predicted, NULL) AS predictions, origin, seconds, note, asked, claim, time
    FROM main.history""",
}


def create(database: sqlite3.Connection) -> None:
    """Make the tables of an empty study."""
    for name, columns in _TABLES.items():
        database.execute(f"CREATE TABLE {name} ({columns})")
    database.execute(_SEARCH)
    _finish(database)


def _finish(database: sqlite3.Connection) -> None:
    database.execute(_TRIALS)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def view_format_1(database: sqlite3.Connection) -> None:
    """Show a file of format 1 to this connection as format 2, without writing to it."""
    _add_conversions(database)
    for name, rows in _FROM_FORMAT_1.items():
        database.execute(f"CREATE TEMP VIEW IF NOT EXISTS {name} AS {rows}")


def migrate_format_1(database: sqlite3.Connection) -> None:
    """Rewrite the tables, inside the caller's transaction: a crash leaves format 1 whole."""
    _add_conversions(database)
    database.execute("DROP VIEW trials")
    for name, rows in _FROM_FORMAT_1.items():
        database.execute(f"CREATE TABLE migrated ({_TABLES[name]})")
        database.execute(f"INSERT INTO migrated {rows}")
        database.execute(f"DROP TABLE {name}")
        database.execute(f"ALTER TABLE migrated RENAME TO {name}")
    _finish(database)


def _add_conversions(database: sqlite3.Connection) -> None:
    """Define the functions that `_FROM_FORMAT_1` calls. SQLite's JSON would round to 15 digits."""

    def identity_of(began: float) -> str:
        return hashlib.sha256(repr(began).encode()).hexdigest()[:16]

    def roles_of(maximize: int) -> str:
        return json.dumps(Outputs(["max" if maximize else "min"]).describe())

    def outputs_of(value: float | None, constraints: str | None) -> str | None:
        outputs = {} if value is None else {VALUE: value}
        return _outputs_json(outputs | numbered_constraints(json.loads(constraints or "[]")))

    for function in (identity_of, roles_of, outputs_of):
        database.create_function(function.__name__, -1, function, deterministic=True)


def as_row(space: Space, trial: Trial) -> tuple[object, ...]:
    """A trial's columns in `history`, but for the id. What follows from the roles is left out."""
    return (
        trial.number,
        json.dumps(space.plain(trial.setting)),
        trial.reported_state,
        _outputs_json(trial.outputs),
        trial.failure,
        _json(trial.curve) if trial.curve else None,
        _outputs_json(trial.predictions),
        trial.origin,
        trial.seconds,
        trial.note,
        None if trial.asked is None else json.dumps(space.plain(trial.asked)),
        trial.claim,
        trial.time,
    )


def from_rows(space: Space, rows: Sequence[tuple[Any, ...]]) -> Iterator[Trial]:
    """The trials in rows of `history`, of which there must be at least one."""
    blank = Trial(0, None)  # copying it is twice as fast as a frozen dataclass's constructor
    parsed = [_parsed([row[column] for row in rows]) for column in _JSON_COLUMNS]
    for row, x, outputs, curve, predictions, asked in zip(rows, *parsed, strict=True):
        _, number, _, state, _, error, _, _, origin, seconds, note, _, claim, time = row
        yield blank.with_fields(
            number=number,
            setting=space.restore(x),
            state=state,
            outputs=_read_outputs(outputs),
            failure=error,
            curve=tuple(vector(curve).tolist()) if curve else (),
            predictions=_read_outputs(predictions),
            origin=origin,
            seconds=seconds,
            note=note,
            asked=asked and space.restore(asked),
            claim=claim,
            time=time,
        )


def _parsed(column: Sequence[str | None]) -> Any:
    """A column's JSON cells. One call for all of them is several times faster than one each."""
    return json.loads(f"[{','.join([cell or 'null' for cell in column])}]")


def _outputs_json(outputs: Measured) -> str | None:
    pairs = (f"{json.dumps(name)}: {_json(output)}" for name, output in outputs.items())
    return f"{{{', '.join(pairs)}}}" if outputs else None


def _json(output: Any) -> str:
    """An output as JSON, which lacks NaN and infinity: they become null and 1e999."""
    if isinstance(output, str):
        return json.dumps(output)
    text = json.dumps(output.tolist() if isinstance(output, np.ndarray) else output)
    return text.replace("NaN", "null").replace("Infinity", "1e999")


def _read_outputs(stored: dict[str, Any] | None) -> dict[str, Any]:
    outputs = stored or {}
    for name, output in outputs.items():
        if output is None or isinstance(output, list):
            outputs[name] = np.nan if output is None else vector(output)
    return outputs
