"""`sagrs paper`: the two papers' figures and tables."""

from typing import Any

import click

from sagrs.cli import options, output
from sagrs.cli.bench import run_options, running

NAMES = ["figures", "tables"]
NAMES += [*(f"figure-{n}" for n in range(2, 9)), *(f"table-{n}" for n in range(1, 5))]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[NAME]...")
@click.option("--quick", is_flag=True, help="Fewer seeds, cycles and settings: a few minutes.")
@click.option("--seeds", type=options.POSITIVE, metavar="N", help="[default: 10; for tables 3]")
@click.option("--data", metavar="PATH", help="MovieLens 100K, for the tables.  [default: download]")
@run_options("sagrs-paper")
def paper(
    names: tuple[str, ...], quick: bool, seeds: int | None, data: Any, as_json: bool, **where: Any
) -> None:
    """Repeat the papers' experiments.

    NAME is figure-2 to figure-8 of the first paper, table-1 to table-4 of the second, figures or
    tables. With no name, all are made.
    """
    from sagrs.experiments.journal import Runner
    from sagrs.experiments.papers.exhibits import repeat_papers

    with running(**where) as arguments:
        page, shown = repeat_papers(names, quick, seeds, data, Runner(**arguments))
    if as_json:
        output.print_json({"page": page} | {name: vars(table) for name, table in shown.items()})
    else:
        for name, table in shown.items():
            output.print_table(table.columns, table.rows, f"{name}  {table.caption}".strip())
            click.echo()
    output.note(f"Wrote {page}, with each picture and table beside it.")
