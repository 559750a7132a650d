"""The tables of a study's file, its trials as rows, and the migration from format 1."""

import hashlib
import json
import sqlite3
from typing import Any

import numpy as np

from sagrs.outputs import VALUE, Measured, Outputs, numbered_constraints, vector
from sagrs.space import Space
from sagrs.trial import Trial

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
    """In Python, as SQLite's own JSON rounds to 15 digits."""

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


def from_row(space: Space, row: tuple[Any, ...]) -> Trial:
    number, x, state, outputs, error, curve, predictions, *middle, asked, claim, time = row
    origin, seconds, note = middle
    return Trial(
        number,
        space.restore(json.loads(x)),
        state,
        _read_outputs(outputs),
        error,
        tuple(vector(json.loads(curve)).tolist()) if curve else (),
        _read_outputs(predictions),
        origin,
        seconds,
        note,
        asked and space.restore(json.loads(asked)),
        claim,
        time,
    )


def _outputs_json(outputs: Measured) -> str | None:
    pairs = (f"{json.dumps(name)}: {_json(output)}" for name, output in outputs.items())
    return f"{{{', '.join(pairs)}}}" if outputs else None


def _json(output: Any) -> str:
    """JSON has no NaN or infinity. Here they are null, and a number too large for a float."""
    if isinstance(output, str):
        return json.dumps(output)
    text = json.dumps(output.tolist() if isinstance(output, np.ndarray) else output)
    return text.replace("NaN", "null").replace("Infinity", "1e999")


def _read_outputs(text: str | None) -> dict[str, Any]:
    return {
        name: vector(output) if isinstance(output, list) else np.nan if output is None else output
        for name, output in (json.loads(text) if text else {}).items()
    }
