"""What `bench` and `paper` share: where their runs are made and kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from sagrs.cli import options, output


def run_options(usual_folder: str) -> Callable[[Any], Any]:
    """The options --output, --workers, --scheduler and --json."""
    folder = click.option(
        "--output",
        "-o",
        "folder",
        type=click.Path(file_okay=False, path_type=Path),
        default=usual_folder,
        show_default=True,
        help="For the page and the other files. Runs that it holds are not repeated.",
    )
    return options.together(folder, options.workers, options.scheduler, options.as_json)


@contextmanager
def running(folder: Path, workers: int | None, scheduler: str | None) -> Iterator[dict[str, Any]]:
    """Show progress, and yield the arguments that say where runs are made and kept."""
    with output.logging_as_notes(), output.stdout_to_stderr(), output.progress("Running") as update:
        yield {
            "folder": folder,
            "workers": workers,
            "executor": scheduler,
            "progress": lambda done, total: update(done, total=total),
        }
