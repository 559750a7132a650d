"""`sagrs report`: one page about a study."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from sagrs.cli import options, output, studies

PAUSE = 10  # seconds between two looks at a watched study, and two loads of its page


@click.command()
@studies.study
@click.option(
    "--output", "-o", "page", type=options.FILE, help="The HTML file.  [default: beside the study]"
)
@options.surrogate
@click.option(
    "--details", is_flag=True, help="Show the whole command and errors' text, which may be private."
)
@options.flag("--watch", help="Keep the page current, until Ctrl-C.")
@options.as_json
def report(
    study: Path, page: Path | None, surrogate: str | None, details: bool, watch: bool, as_json: bool
) -> None:
    """Write one self-contained page about a study.

    It shows the best trials or the front, progress, every output, which variables matter, slices
    of a surrogate, and failures. It replaces no file but an earlier report that is unedited.
    """
    if not watch:
        studies.stated(study)  # which says at once if there is none

    from sagrs.report import write_report

    page = page or study.with_suffix(".html")
    write = partial(write_report, study, page, surrogate, details=details)
    if watch:
        output.note(f"Keeping {page} current. Open it in a browser, and press Ctrl-C to stop.")
        if not study.exists():
            output.note(f"Waiting for {study}, which does not exist yet.")
        _watch(study, partial(write, refresh=PAUSE))
    write()
    if as_json:
        output.print_json({"page": page})
    else:
        output.note(f"Wrote {page}.")


def _watch(study: Path, write: Callable[[], object]) -> None:
    """Write whenever the study has changed, until Ctrl-C. It rests for longer than it works."""
    written = None
    with suppress(KeyboardInterrupt):
        while True:
            began = time.monotonic()
            with suppress(FileNotFoundError):  # the run has not begun, or is starting over
                file = study.stat()
                if file.st_size and (version := (file.st_mtime_ns, file.st_size)) != written:
                    write()
                    written = version
            time.sleep(max(PAUSE, 2 * (time.monotonic() - began)))
