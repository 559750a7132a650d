"""The time of a keystroke's search among 100,000 titles, and of importing 5,000 rows.

    python examples/benchmarks/titles.py [--titles N] [--rows N]

The titles are made up, with words as unevenly common as real ones. Times are CPU time.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from sagrs.recommend import Recommender
from sagrs.recommend.app.controller import Controller
from sagrs.recommend.app.store import AnswerStore
from sagrs.tables import write_table

SYLLABLES = [a + b + c for a in "bcdfghlmnprstvw" for b in "aeiou" for c in ("", "n", "r", "st")]


def made_up(count, rng):
    """Names, years and directors."""
    words = ["".join(rng.choice(SYLLABLES, rng.integers(2, 5))).title() for _ in range(count)]
    shares = 1 / (np.arange(count) + 10)
    drawn = rng.choice(words, (count, 7), p=shares / shares.sum())
    forms = ["{}", "{} {}", "The {} {}", "{} of the {}", "{} {}: The {} {}", "A {} {} {}"]
    names = [forms[row % len(forms)].format(*drawn[row]) for row in range(count)]
    return names, rng.integers(1930, 2026, count), [" ".join(row[5:]) for row in drawn]


def misspelt(name, rng):
    place = rng.integers(1, len(name))
    return name[:place] + name[place + 1 :]


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure(folder, titles, rows):
    rng = np.random.default_rng(0)
    names, years, directors = made_up(titles + rows, rng)
    items = zip(range(titles), names, years, directors, strict=False)
    write_table(folder / "films.csv", ["id", "title", "year", "director"], items)
    recommender = Recommender.from_path(folder / "films.csv")
    with closing(AnswerStore(recommender.dataset, folder / "saved.db")) as store:
        controller = Controller(recommender, store)
        print(f"{titles:,} titles are indexed in {timed(controller.search, 'a')[1]:.1f} s")

        times, found = [], 0
        for row in rng.choice(titles, 60):
            typed = misspelt(names[row], rng).lower()
            for end in range(1, len(typed) + 1):
                listed, seconds = timed(controller.search, typed[:end])
                times.append(1e3 * seconds)
            found += any(item.title.startswith(names[row]) for item in listed)
        print(
            f"{len(times):,} keystrokes: median {np.median(times):.0f} ms, slowest "
            f"{max(times):.0f} ms; {found} of 60 titles found with a letter missing"
        )

        # A third of the rows are of films that the catalogue lacks, which cost the most.
        chosen = [*rng.choice(titles, rows - rows // 3, False), *range(titles, titles + rows // 3)]
        export = [("2024-01-01", names[row], years[row], "", 1 + row % 5) for row in chosen]
        write_table(
            folder / "mine.csv", ["Date", "Name", "Year", "Letterboxd URI", "Rating"], export
        )
        own, matching = timed(recommender.read_ratings, folder / "mine.csv")
        merged, saving = timed(controller.import_ratings, own.ratings, controller.open_window())
        print(f"{rows:,} rows: matching {matching:.1f} s, saving {saving:.1f} s")
        print(merged.summary(own))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--titles", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=5_000)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), size.titles, size.rows)
