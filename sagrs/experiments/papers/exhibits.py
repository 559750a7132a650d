"""The figures and tables that are asked for: run, and then written as files and as one page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sagrs.errors import InputError
from sagrs.experiments.export import write_csv
from sagrs.experiments.journal import Runner
from sagrs.experiments.papers import figures, preferences
from sagrs.experiments.papers.setups import Size, run_setups
from sagrs.recommend.data import Dataset
from sagrs.report.page import Block, Heading, Picture, Table, write_page
from sagrs.tables import write_table

Exhibits = dict[str, list[Block]]  # by name: "figure-3", "table-1"


def run_figures(numbers: Sequence[int], size: Size, runner: Runner) -> Exhibits:
    results = run_setups((s for n in numbers for s in size.setups(n)), size.seeds, runner)
    if results and runner.folder:
        write_csv([run for runs in results.values() for run in runs], Path(runner.folder))
    return {
        f"figure-{number}": [
            Heading(f"Figure {number}. {figures.TITLES[number]}"),
            *figures.figure(number, {setup: results[setup] for setup in size.setups(number)}),
        ]
        for number in numbers
    }


def run_tables(numbers: Sequence[int], dataset: Dataset, size: Size, runner: Runner) -> Exhibits:
    if len(dataset.ratings) != 100_000:
        raise InputError(f"the tables are about MovieLens 100K, which {dataset.name} is not")
    wanted = (fit for number in numbers for fit in preferences.fits(number))
    outcomes = preferences.run_fits(wanted, dataset, size.table_seeds, runner)
    return {
        f"table-{number}": [
            Heading(f"Table {number}. {preferences.TITLES[number]}"),
            Table(*preferences.table(number, outcomes)),
        ]
        for number in numbers
    }


def write_exhibits(exhibits: Exhibits, size: Size, folder: Path) -> Path:
    """A PNG file for each picture, a CSV file for each table, and index.html with them all."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, blocks in exhibits.items():
        for block in blocks:
            if isinstance(block, Picture):
                block.save(folder / f"{name}.png", "png")
            elif isinstance(block, Table):
                write_table(folder / f"{name}.csv", block.columns, block.rows)
    return write_page(folder / "index.html", "The papers' experiments", _page(exhibits, size))


def _page(exhibits: Exhibits, size: Size) -> Iterator[Block]:
    yield (
        "The figures repeat Gabor and Altmann, “Benchmarking Surrogate-Assisted Genetic "
        "Recommender Systems”. The tables repeat Valero, Argente and Botti, “Capturing User’s "
        "Preferences Using a Genetic Algorithm”."
    )
    yield (
        f"Figures: {size.seeds} seeds, and {size.cycles} cycles unless shown. LSM is the "
        "polynomial, and “random” the random recommender. A box holds the quartiles and the "
        f"median; its whiskers reach the extremes. Tables: the median of {size.table_seeds} "
        "seeds, on held-out ratings scaled from 0 to 1, beside the exact optimum of the same "
        "model and a constant rating."
    )
    for name in sorted(exhibits):
        yield from exhibits[name]
