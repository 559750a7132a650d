"""The argument and options of every command that reads a catalogue."""

import click

from sagrs.cli.options import together

data_options = together(
    click.argument("source", metavar="DATA"),
    click.option("--ratings", metavar="FILE", help="Other people's ratings of the items in DATA."),
    click.option(
        "--scale",
        type=(float, float),
        metavar="LOW HIGH",
        help="The lowest and highest rating.  [default: as the ratings show]",
    ),
)
