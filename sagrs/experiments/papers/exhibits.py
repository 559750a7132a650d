"""The papers' exhibits, which are their figures and tables: running them, and writing them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sagrs.errors import SagrsError
from sagrs.experiments.folder import PAGE, Folder, run_files
from sagrs.experiments.journal import Runner
from sagrs.experiments.papers import figures, preferences, setups
from sagrs.experiments.papers.setups import Size, run_setups
from sagrs.experiments.runs import Run
from sagrs.recommend.data import Dataset, load
from sagrs.report.page import Block, Heading, Table, render
from sagrs.report.picture import Picture
from sagrs.tables import csv_bytes

logger = logging.getLogger(__name__)

Exhibits = dict[str, list[Block]]  # by name: "figure-3", "table-1"

TITLE = "The papers' experiments"


def repeat_papers(
    names: Sequence[str], quick: bool, seeds: int | None, data: str | None, runner: Runner
) -> tuple[Path, dict[str, Table]]:
    """Make exhibits and write them to the runner's folder. Returns the page, and the tables.

    Args:
        names: such as "figure-3" or "tables". With none, all are made.
        quick: use fewer seeds, cycles and settings.
        seeds: how many, if not the usual number.
        data: where MovieLens 100K is; by default it is downloaded.
        runner: where runs are made and kept.
    """
    pictures, tables = (
        [n for n in titles if not names or {f"{kind}s", f"{kind}-{n}"} & set(names)]
        for kind, titles in (("figure", figures.TITLES), ("table", preferences.TITLES))
    )
    size = setups.QUICK if quick else Size()
    size = replace(size, seeds=seeds, table_seeds=seeds) if seeds else size
    dataset = _movielens(data, needed=bool(data or names)) if tables else None
    wanted = [f"figure-{n}" for n in pictures] + [f"table-{n}" for n in tables if dataset]
    words = [*sorted(set(names)), "quick" if quick else "", f"seeds-{seeds}" if seeds else ""]
    spare = "_".join(filter(None, words)) or "figures"
    folder = choose_folder(Path(runner.folder or ""), wanted, size, spare)

    exhibits: Exhibits = {}
    if dataset:
        fits = {name: fit for n in tables for name, fit in preferences.fits(n).items()}
        outcomes = preferences.run_fits(fits, dataset, size.table_seeds, runner)
        for n in tables:
            heading = Heading(f"Table {n}. {preferences.TITLES[n]}")
            table = preferences.table(n, outcomes)
            exhibits[f"table-{n}"] = [heading, *preferences.EXPLANATIONS[n], table]
    results = run_setups((setup for n in pictures for setup in size.setups(n)), size.seeds, runner)
    for n in pictures:
        blocks = figures.figure(n, {setup: results[setup] for setup in size.setups(n)})
        exhibits[f"figure-{n}"] = [Heading(f"Figure {n}. {figures.TITLES[n]}"), *blocks]
    page = write_exhibits(exhibits, [run for own in results.values() for run in own], size, folder)
    return page, {n: b for n in sorted(exhibits) for b in exhibits[n] if isinstance(b, Table)}


def _movielens(path: str | None, needed: bool) -> Dataset | None:
    """The ratings. If they cannot be had and are not `needed`, None."""
    try:
        return load(path or "ml-100k")
    except (SagrsError, OSError) as error:
        if needed:
            raise
        advice = "The tables are left out. For them, give MovieLens 100K as --data."
        logger.warning("%s\n%s", error, advice)
        return None


def choose_folder(path: Path, names: Sequence[str], size: Size, spare: str) -> Folder:
    """The folder itself; or if it shows more than these exhibits will, its subfolder `spare`."""
    folder = Folder(path, TITLE)
    complete = len(names) == len(figures.TITLES) + len(preferences.TITLES) and size == Size()
    if folder.shows_more_than(_shown(names, size)) and not complete:
        folder = Folder(path / spare, TITLE)
        logger.warning("%s shows more than this run will, so it goes in %s.", path, folder.path)
    folder.check(f"{name}.{kind}" for name in names for kind in ("png", "csv"))
    return folder


def write_exhibits(exhibits: Exhibits, runs: Sequence[Run], size: Size, folder: Folder) -> Path:
    """Write a PNG file for each picture, a CSV file for each table, and a page with them all."""
    files = run_files(runs) if runs else {}
    for name, blocks in exhibits.items():
        for block in blocks:
            if isinstance(block, Picture):
                files[f"{name}.png"] = block.encoded("png")
            elif isinstance(block, Table):
                files[f"{name}.csv"] = csv_bytes(block.columns, block.rows)
    files[PAGE] = render(TITLE, _page(exhibits, size))
    return folder.write(files, _shown(exhibits, size))


def _shown(names: Iterable[str], size: Size) -> set[str]:
    """A label for each result that a page shows. A fuller page has all of these, and more."""
    return {
        f"{name}, {depth}, seed {seed + 1}"
        for name in names
        for depth in (["quick"] if size.is_quick else ["quick", "full"])
        for seed in range(size.seeds if name.startswith("figure") else size.table_seeds)
    }


def _page(exhibits: Exhibits, size: Size) -> Iterator[Block]:
    if size.is_quick:
        yield (
            "This is a quick run, with fewer seeds, cycles and settings than the papers have, so "
            "its results are rough. Leave out --quick for the full experiments."
        )
    if any(name.startswith("figure") for name in exhibits):
        yield (
            "The figures repeat Gabor and Altmann, “Benchmarking Surrogate-Assisted Genetic "
            f"Recommender Systems”, with {_seeds(size.seeds)}, and {size.cycles} cycles unless "
            "shown. LSM is the polynomial surrogate, RBF the network, and “random” the random "
            "recommender. The rate is the number of generations on the surrogate in a cycle, and "
            "with reset each cycle draws a new population. A box holds the quartiles and the "
            "median; its whiskers reach the extremes."
        )
    if any(name.startswith("table") for name in exhibits):
        yield (
            "The tables repeat Valero, Argente and Botti, “Capturing User’s Preferences Using a "
            f"Genetic Algorithm”. They give the median of {_seeds(size.table_seeds)}, on held-out "
            "ratings scaled from 0 to 1, beside the exact optimum of the same model and a constant "
            "rating. A prediction is right if it lies on the same side of 0.5 as the rating."
        )
    blocks = [block for name in sorted(exhibits) for block in exhibits[name]]
    for place, block in enumerate(blocks):
        if not isinstance(block, str) or block not in blocks[:place]:  # each is explained once
            yield block


def _seeds(count: int) -> str:
    return "one seed" if count == 1 else f"{count} seeds"
