"""`sagrs plugins`: what is installed."""

from dataclasses import asdict

import click

from sagrs.cli import options, output
from sagrs.errors import unknown
from sagrs.plugins.discovery import GROUPS, installed
from sagrs.plugins.listing import Description, describe

HEADINGS = {kind: group.removeprefix("sagrs.") for kind, group in GROUPS.items()}


@click.command()
@click.argument("which", metavar="[KIND | NAME]", required=False)
@options.as_json
def plugins(which: str | None, as_json: bool) -> None:
    """List the installed plugins, each with its source, summary and options.

    KIND is surrogate, objective, policy or crossover. A plugin's NAME shows it in full.
    """
    kinds = [kind for kind in GROUPS if which in (None, kind, HEADINGS[kind])]
    name = None if kinds else which
    found = [plugin for kind in kinds or GROUPS for plugin in describe(kind, name)]
    if name and not found:
        names = {entry.name for kind in GROUPS for entry in installed(kind)}
        raise unknown("plugin", name, names | set(GROUPS))
    if as_json:
        output.print_json([asdict(plugin) for plugin in found])
    elif name:
        click.echo("\n\n".join(map(_in_full, found)))
    else:
        for kind in kinds:
            rows = [(p.name, p.source, _in_brief(p)) for p in found if p.kind == kind]
            output.print_table(["", "", ""], rows, title=HEADINGS[kind].capitalize())
            click.echo()
        output.note("Options follow commas, as in rbf,centres=20. More: sagrs plugins NAME")


def _in_brief(plugin: Description) -> str:
    defaults = ", ".join(f"{option}={value}" for option, value in plugin.options.items())
    lines = [
        plugin.summary,
        defaults and f"  {defaults}",
        plugin.error and f"Error: {plugin.error}",
    ]
    return "\n".join(filter(None, lines))


def _in_full(plugin: Description) -> str:
    heading = f"{plugin.name}: {plugin.kind} from {plugin.source} ({plugin.target})"
    return "\n\n".join(filter(None, [heading, _in_brief(plugin), plugin.details]))
