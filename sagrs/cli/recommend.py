"""`sagrs recommend`: rate items and get recommendations."""

import threading
import webbrowser
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sagrs.cli import options
from sagrs.cli.output import logging_as_notes
from sagrs.errors import InputError

if TYPE_CHECKING:
    from sagrs.recommend.app.controller import Controller


@click.command(
    cls=options.Command,
    sections={
        "The list of what to try next": "--list --top --tag --years --json",
        "The data": "--ratings --scale --user",
        "The page": "--port --no-browser",
    },
)
@options.catalogue
@click.option("--web", is_flag=True, help="Rate in the browser, not the terminal.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The page's port.  [default: the same each time, if it is free]",
)
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
@click.option("--thumbs", is_flag=True, help="Answer with yes or no, whatever the data's scale.")
@click.option("--list", "only_list", is_flag=True, help="Print what to try next, and ask nothing.")
@click.option(
    "--top",
    type=options.POSITIVE,
    default=10,
    metavar="N",
    help="The length of that list.  [default: 10]",
)
@click.option("--tag", "tags", multiple=True, metavar="NAME", help="List only items that have it.")
@click.option(
    "--years", metavar="RANGE", help="List only these years: 1994, 90-99, 1990- or -1999."
)
@click.option(
    "--saved",
    type=options.FILE,
    help="Where your ratings are kept.  [default: in your settings folder]",
)
@click.option(
    "--import",
    "imported",
    type=options.FILE,
    multiple=True,
    help="Add your export from Letterboxd, IMDb, MovieLens or Goodreads, or a table of your own.",
)
@click.option("--reimport", is_flag=True, help="Import even what you have changed or undone since.")
@click.option(
    "--export", type=options.FILE, help="Write your ratings as CSV or .xlsx; ask nothing."
)
@click.option(
    "--user", metavar="ID", help="Start as this user in the data. Kept only with --saved."
)
@click.option(
    "--surrogate", metavar="NAME", help="A plugin that learns your taste from attributes."
)
@options.seed
@options.as_json
def recommend(
    source: str,
    web: bool,
    port: int | None,
    no_browser: bool,
    thumbs: bool,
    only_list: bool,
    top: int,
    tags: tuple[str, ...],
    years: str | None,
    saved: Path | None,
    imported: tuple[Path, ...],
    reimport: bool,
    export: Path | None,
    user: str | None,
    ratings: str | None,
    scale: tuple[float, float] | None,
    surrogate: str | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Rate items and get recommendations. Each rating is saved as you give it.

    DATA is a MovieLens folder or zip, a folder with items.csv and ratings.csv, a table of items,
    a name to download such as ml-latest-small, or "example".

    \b
      sagrs recommend example --web
      sagrs recommend ml-latest-small --import letterboxd.zip --list --tag comedy
    """
    if web and (only_list or as_json or export):
        raise click.UsageError("--web cannot go with --list, --json or --export")
    if not web and (port is not None or no_browser):
        raise click.UsageError("--port and --no-browser need --web")
    if reimport and not imported:
        raise click.UsageError("--reimport needs --import FILE")
    if web and (tags or years):
        raise click.UsageError("the page has its own filters; leave out --tag and --years")

    from sagrs.cli import rating_output as output
    from sagrs.cli.dialogue import Dialogue
    from sagrs.recommend import Recommender
    from sagrs.recommend.app.controller import Controller
    from sagrs.recommend.app.store import AnswerStore, default_path
    from sagrs.recommend.app.transfer import export_ratings
    from sagrs.recommend.data.catalogue import year_range
    from sagrs.recommend.importing import OwnRatings

    span = year_range(years)
    with logging_as_notes():
        recommender = Recommender.from_path(source, surrogate, ratings=ratings, scale=scale)
    dataset = recommender.dataset
    dataset.catalogue.select(tags)  # a misspelt tag is refused before anything is saved
    existing = None if user is None else dataset.ratings_of(user)
    files = [recommender.read_ratings(file) for file in imported]
    if saved is None and user is None:
        saved = default_path(dataset)
    with closing(AnswerStore(dataset, saved)) as store:
        controller = Controller(recommender, store, seed or 0, thumbs)
        window = controller.open_window()
        if existing:
            merged = controller.import_ratings(existing, window)
            if saved and merged.taken:
                output.note_import(controller, OwnRatings(existing, f"user {user}"), merged)
        for own in files:
            output.note_import(
                controller, own, controller.import_ratings(own.ratings, window, reimport)
            )
        output.note_store(controller)
        if export:
            export_ratings(export, store, dataset.catalogue)
        if web:
            _serve(controller, port, top, no_browser)
        elif as_json:
            output.print_as_json(controller, controller.recommendations(top, tags, span), files)
        elif only_list:
            output.print_recommendations(controller, top, tags, span)
        elif not export:
            Dialogue(controller, top, tags, span).run()
            output.print_recommendations(controller, top, tags, span)


def _serve(controller: "Controller", port: int | None, top: int, no_browser: bool) -> None:
    try:
        from sagrs.recommend.web.server import LOOPBACK, open_server
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing: install sagrs with its `web` extra") from None

    server = open_server(controller, port, top)
    address = f"http://{LOOPBACK}:{server.port}/"
    click.echo(f"Rate at {address} (Ctrl-C stops the server)")
    if not no_browser:
        # A browser in the terminal would block until the page loads.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve_forever()
