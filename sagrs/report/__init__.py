"""Pictures of a run, and the page that holds them all."""

from importlib.util import find_spec

from sagrs.errors import InputError

if not (find_spec("matplotlib") and find_spec("jinja2")):
    raise InputError("pictures need matplotlib and jinja2: install sagrs with its `report` extra")
