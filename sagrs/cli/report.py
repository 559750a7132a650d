"""`sagrs report`: one page about a study."""

from pathlib import Path

import click

from sagrs.cli import by_hand, options, output


@click.command()
@by_hand.study
@click.option(
    "--output", "-o", "page", type=by_hand.FILE, help="The page.  [default: beside the study]"
)
@options.surrogate
@options.as_json
def report(study: Path, page: Path | None, surrogate: str | None, as_json: bool) -> None:
    """Write one self-contained page about a study.

    It shows progress, the best trials, which variables matter, slices of a surrogate through the
    best setting, predicted against measured values, and failures.
    """
    result = by_hand.open_study(study).result()

    from sagrs.report import write_report

    page = page or study.with_suffix(".html")
    write_report(result, page, **options.given(surrogate=surrogate))
    if as_json:
        output.print_json({"page": page})
    else:
        output.note(f"Wrote {page}.")
