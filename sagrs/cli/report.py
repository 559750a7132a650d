"""`sagrs report`: one page about a study."""

from pathlib import Path

import click

from sagrs.cli import options, output, studies


@click.command()
@studies.study
@click.option(
    "--output", "-o", "page", type=options.FILE, help="The HTML file.  [default: beside the study]"
)
@options.surrogate
@click.option(
    "--details", is_flag=True, help="Show the whole command and errors' text, which may be private."
)
@options.as_json
def report(
    study: Path, page: Path | None, surrogate: str | None, details: bool, as_json: bool
) -> None:
    """Write one self-contained page about a study.

    It shows the best trials or the front, progress, every output, which variables matter, slices
    of a surrogate, and failures. It replaces no file but an earlier report that is unedited.
    """
    result = studies.open_study(study).result()

    from sagrs.report import write_report

    page = page or study.with_suffix(".html")
    write_report(result, page, surrogate, details=details)
    if as_json:
        output.print_json({"page": page})
    else:
        output.note(f"Wrote {page}.")
