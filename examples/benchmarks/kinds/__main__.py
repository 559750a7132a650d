"""Compare sagrs with the hardest known peer on each kind of problem, or on those named.

\b
    pip install -r examples/benchmarks/kinds/requirements.txt
    python examples/benchmarks/kinds --workers 2 --picture docs/images/kinds.png
    python examples/benchmarks/kinds --time 4 pybads lab nets trees

Finished runs are kept. A peer runs again when its version changes, and sagrs when its source does.
After changing a problem or how it is solved, delete that kind's folder of runs.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.metadata import PackageNotFoundError
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import calibration
import chart
import constraints
import fronts
import functions
import genomes
import lab
import tuning
from results import Comparison, Summary, markdown
from runs import Run, make, version

USUAL = [
    *functions.KINDS,
    constraints.KIND,
    calibration.KIND,
    *genomes.KINDS,
    fronts.KIND,
    lab.KIND,
    *tuning.KINDS,
]
KINDS = {kind.name: kind for kind in [*USUAL, functions.PYBADS]}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

COUNT = click.IntRange(min=1)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
note = partial(click.echo, err=True)


@click.command(
    help=__doc__, epilog=f"Kinds: {', '.join(KINDS)}.", context_settings={"show_default": True}
)
@click.argument("names", nargs=-1, type=click.Choice(list(KINDS)), metavar="[KIND]...")
@click.option("--data", type=FOLDER, default="build/data", help="Holds clones of the data.")
@click.option("--out", type=FOLDER, default="build/kinds", help="Keeps the finished runs.")
@click.option("--workers", type=COUNT, default=1, help="Runs at a time.")
@click.option("--seeds", type=COUNT, help="Seeds for each problem, not the kind's own number.")
@click.option("--only", type=click.Choice(["sagrs", "peers"]), help="Make no runs of the other.")
@click.option("--time", "timed", type=COUNT, help="Run both anew, on this many problems a kind.")
@click.option("--picture", type=FILE, help="Draw the speed-ups in this image file.")
def main(names, data, out, workers, seeds, only, timed, picture):
    kinds = [KINDS[name] for name in dict.fromkeys(names)] or USUAL
    kinds = [kind for kind in kinds if is_ready(kind, data)]
    if timed:
        kinds = [kind.sample(timed) for kind in kinds]
        out = Path(click.get_current_context().with_resource(TemporaryDirectory()))
    if seeds:
        kinds = [replace(kind, seeds=seeds) for kind in kinds]
    sides = {"sagrs": [0], "peers": [1], None: [0, 1]}[only]
    runs = [pair[side] for kind in kinds for pair in pairs_of(kind) for side in sides]
    make_missing(runs, out, data, workers)
    comparisons = [comparison for kind in kinds if (comparison := compare(kind, out))]
    if comparisons:
        click.echo(markdown(comparisons))
        if picture:
            chart.draw(comparisons, picture)


def is_ready(kind, data):
    """Whether the kind's peer and data are there. If not, it says how to get them."""
    steps = [
        f"git clone --depth 1 https://github.com/{repository} {folder}"
        for repository, folder in zip(kind.repositories, kind.folders(data), strict=True)
        if not folder.is_dir()
    ]
    try:
        version(kind.peer.package)
    except PackageNotFoundError:
        steps.append(f"pip install {kind.peer.package}")
    if steps:
        note(f"Skipping {kind.name}, which needs: {' && '.join(steps)}")
    return not steps


def pairs_of(kind):
    """Our run and the peer's, for each problem and seed."""
    return [
        (Run(kind, kind.ours, name, seed), Run(kind, kind.peer, name, seed))
        for seed in range(1, kind.seeds + 1)
        for name in kind.names
    ]


def make_missing(runs, out, data, workers):
    """Seed by seed, so that an interrupted command has covered every kind."""
    runs = sorted((run for run in runs if not run.path(out).exists()), key=lambda run: run.seed)
    os.environ.update(ONE_THREAD)  # for the workers: idle threads would add to the CPU time
    with (
        ProcessPoolExecutor(workers, get_context("spawn")) as pool,
        click.progressbar(length=len(runs), label="Runs", show_pos=True, file=sys.stderr) as bar,
    ):
        for _ in pool.map(partial(make, data=data), runs, [run.path(out) for run in runs]):
            bar.update(1)


def compare(kind, out):
    """The comparison on the pairs whose runs are both finished, if there are any."""
    finished = [pair for pair in pairs_of(kind) if all(run.path(out).exists() for run in pair)]
    if not finished:
        note(f"Leaving out {kind.name}: no problem has runs of both this sagrs and its peer")
        return None
    sides = zip(*finished, strict=True)
    ours, theirs = (Summary([run.read(out) for run in side]) for side in sides)
    return Comparison(kind, ours, theirs, len(finished))


if __name__ == "__main__":
    main()
