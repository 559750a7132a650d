"""A result as a person types it after `sagrs tell STUDY TRIAL`, or as a job printed it."""

import math
import re
from collections import deque
from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from sagrs.cli import output
from sagrs.errors import EvaluationError, InputError
from sagrs.results.outcome import Outcome
from sagrs.results.outputs import VALUE
from sagrs.space.parsing import read_assignments
from sagrs.study.cells import FAILURES, of_word, per_cent_doubt
from sagrs.study.headings import misspelt
from sagrs.study.mismatches import missing_output
from sagrs.tables.cells import is_number, name_key, read_number, unit_of

if TYPE_CHECKING:
    from sagrs import Optimizer

_ENDS_IN_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\s*\n(?: .*\n)++(\S.*)\s*\Z")


def split_constraints(constraints: list[str] | None) -> tuple[list[float], list[str] | None]:
    """What was given as --constraint: the measured numbers, and the rules."""
    numbers = [read_number(text) for text in constraints or () if is_number(text)]
    rules = [text for text in constraints or () if not is_number(text)]
    return numbers, (rules or None) if numbers else constraints


def read_result(
    optimizer: "Optimizer",
    number: int | None,
    words: Sequence[str],
    used: Sequence[str],
    limits: Sequence[float],
) -> tuple[Outcome, dict[str, Any] | None]:
    """The outcome, and the variables that are given another value."""
    roles, space = optimizer.outputs, optimizer.space
    counted = roles.required(space.columns)
    known = {name_key(name): name for name in [*optimizer.output_names, *counted]}
    bare, assignments, texts = _classify(words, space.columns.keys() - counted, known)
    failed = any(
        word.casefold() in FAILURES for word in [*bare, *(texts.get(n, "") for n in roles.scored)]
    )
    outputs = {} if failed else _unnamed(optimizer, bare)
    for name, text in texts.items():
        if name in outputs:
            raise InputError(f"{name} is given twice")
        if name in roles.words:
            outputs[name] = text
        elif name not in counted and not name.startswith("constraint "):
            outputs[name] = of_word(text)
        elif text.casefold() not in FAILURES:
            outputs[name] = _measurement(name, text)
    typed = dict(zip(roles.measured_objectives(space.columns), bare, strict=False)) | texts
    in_per_cent = {n: [outputs.get(n)] for n in counted if unit_of(typed.get(n, "")) == "%"}
    if in_per_cent and (doubt := per_cent_doubt(roles, optimizer.trials, in_per_cent)):
        raise InputError(f"{doubt[0]} is in per cent, but {doubt[1]}; write it as a plain number")
    has = optimizer.versions(number)[-1].outputs if number else {}
    present = {*texts, *outputs, *has}
    absent = [name for name in counted if name not in present]
    for name in texts.keys() - known.values():
        if near := misspelt(name, absent):
            raise InputError(f"unknown output {name!r}; did you mean {near!r}?")
    if absent[:1] == [VALUE] and not failed and any(isinstance(v, float) for v in outputs.values()):
        raise InputError(missing_output(roles, VALUE, outputs))
    outcome = Outcome(outputs, limits, "failed" if failed else None)
    return outcome, read_assignments(space, [*used, *assignments]) or None


def read_printed(optimizer: "Optimizer", number: int | None, file: BinaryIO) -> Outcome:
    """The outcome in a job's output, as `sagrs run` would read it. With no value, it has failed."""
    from sagrs.evaluation.reading import READ_BYTES, Reader

    reader = Reader.of(optimizer.outputs, optimizer.space)
    end = b"".join(deque(iter(partial(file.read, READ_BYTES), b""), maxlen=2))[-READ_BYTES:]
    if b"\0" in end[:4]:
        raise InputError("what --from gives is not UTF-8 text")
    text = end.decode("utf-8-sig", errors="replace")
    if crash := _ENDS_IN_TRACEBACK.search(text):  # there is no exit code to go by
        return Outcome(error=f"it ended with {crash[1].strip()[:80]!r}")
    try:
        reading = reader.read(text)
    except EvaluationError as error:
        return Outcome(error=str(error))
    if reading.label:
        output.note(f"The value is taken to be the number after {reading.label!r}.")
    known = {*reading.value, *(optimizer.versions(number)[-1].outputs if number else ())}
    if not (absent := [name for name in reader.objectives if name not in known]):
        return reading
    if absent[0] not in optimizer.output_names:  # no job has printed it, so it may be misspelt
        raise InputError(missing_output(optimizer.outputs, absent[0], reading.value))
    return Outcome(reading.value, error=f"it printed no number after {absent[0]!r}")


def _classify(
    words: Sequence[str], variables: Container[str], known: Mapping[str, str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """The words with no name, those that set a variable, and each output's text by its name.

    `known` has the study's own spelling of each output, by `name_key`.
    """
    bare, assignments, texts = [], [], {}
    for word in words:
        spelt, equals, text = map(str.strip, word.partition("="))
        if not equals:
            bare.append(word)
        elif spelt in variables:
            assignments.append(word)
        elif not (spelt and text):
            raise InputError(f"write an output as NAME=VALUE, not {word!r}")
        elif (name := known.get(name_key(spelt), spelt)) in texts:
            raise InputError(f"{name} is given twice")
        else:
            texts[name] = text
    return bare, assignments, texts


def _unnamed(optimizer: "Optimizer", words: list[str]) -> dict[str, Any]:
    """Bare numbers as outputs: the one objective, or the residuals."""
    roles = optimizer.outputs
    if not words:
        return {}
    numbers = [_measurement("the value", word) for word in words]
    if roles.residuals:
        return {roles.residuals: numbers}
    scored = roles.measured_objectives(optimizer.space.columns)
    if len(scored) == 1 and words[1:]:
        raise click.UsageError(f"give one value, not {' '.join(words)}; name others, as cost=3.4")
    by_place = all(name.startswith(VALUE) for name in scored)
    if len(scored) > 1 and not (by_place and len(words) == len(scored)):
        example = " ".join(f"{name}=NUMBER" for name in scored)
        raise InputError(f"the study has {len(roles.scored)} objectives, so name them: {example}")
    return dict(zip(scored, numbers, strict=True))


def _measurement(name: str, text: str) -> float | bool:
    if isinstance(truth := of_word(text), bool):
        return truth
    if not is_number(text) or math.isnan(value := read_number(text)):
        raise InputError(f'{name} is a number or "failed", not {text!r}')
    return value
