"""`sagrs paper`: the two papers' figures and tables."""

from dataclasses import replace
from pathlib import Path

import click

from sagrs.cli import options, output
from sagrs.cli.experiment import run_options, running
from sagrs.errors import SagrsError

KINDS = {"figure": range(2, 9), "table": range(1, 5)}
NAMES = ["figures", "tables", *(f"{kind}-{n}" for kind, numbers in KINDS.items() for n in numbers)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[NAME]...")
@click.option("--quick", is_flag=True, help="Fewer seeds, cycles and settings: a few minutes.")
@click.option("--seeds", type=options.POSITIVE, metavar="N", help="[default: 10; for tables 3]")
@click.option("--data", metavar="PATH", help="MovieLens 100K, for the tables.  [default: download]")
@run_options("sagrs-paper")
def paper(
    names: tuple[str, ...],
    quick: bool,
    seeds: int | None,
    data: str | None,
    folder: Path,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Repeat the papers' experiments.

    NAME is figure-2 to figure-8 of the first paper, table-1 to table-4 of the second, figures or
    tables. With no name, all are made.
    """
    from sagrs.experiments.journal import Runner
    from sagrs.experiments.papers.exhibits import (
        choose_folder,
        run_figures,
        run_tables,
        write_exhibits,
    )
    from sagrs.experiments.papers.setups import QUICK, Size
    from sagrs.recommend.data import load
    from sagrs.report.page import Table

    figures, tables = (
        [n for n in numbers if not names or {f"{kind}s", f"{kind}-{n}"} & set(names)]
        for kind, numbers in KINDS.items()
    )
    size = replace(QUICK if quick else Size(), **options.given(seeds=seeds, table_seeds=seeds))
    dataset = None
    try:
        dataset = load(data or "ml-100k") if tables else None
    except (SagrsError, OSError) as error:
        if data or names:
            raise
        output.note(f"{error}\nThe tables are left out. For them, give MovieLens 100K as --data.")

    wanted = [f"figure-{n}" for n in figures] + [f"table-{n}" for n in tables if dataset]
    seeded = f"seeds-{seeds}" if seeds else ""
    words = filter(None, [*sorted(set(names)), "quick" if quick else "", seeded])
    target = choose_folder(folder, wanted, size, "_".join(words) or "figures")
    if target.path != folder:
        output.note(f"{folder} shows more than this run will, so this one goes in {target.path}.")
    with running(folder, workers, scheduler) as where:
        runner = Runner(**where)
        exhibits = run_tables(tables, dataset, size, runner) if dataset else {}
        pictures, runs = run_figures(figures, size, runner)
        exhibits |= pictures
        page = write_exhibits(exhibits, runs, size, target)
    shown = {n: b for n in sorted(exhibits) for b in exhibits[n] if isinstance(b, Table)}
    if as_json:
        output.print_json({"page": page} | {name: vars(table) for name, table in shown.items()})
    else:
        for name, table in shown.items():
            output.print_table(table.columns, table.rows, f"{name}  {table.caption}".strip())
            click.echo()
    output.note(f"Wrote {page}, with each picture and table beside it.")
