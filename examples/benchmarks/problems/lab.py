"""Lab tables: published experiments, of which 40 may be looked up in search of the best.

Olympus, which collects the tables, credits the authors of each.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import sagrs
from sagrs.experiments import Problem

MAXIMISED = ["agnp", "alkox", "buchwald_b", "fullerenes", "p3ht"]
MINIMISED = ["colors_bob", "oer_plate_3851", "photo_wf3"]


def lab(data="data/olympus"):
    """`data` is a clone of https://github.com/aspuru-guzik-group/olympus."""
    for name in MAXIMISED + MINIMISED:
        path = Path(data, f"src/olympus/datasets/dataset_{name}/data.csv")
        yield problem(name, pd.read_csv(path, header=None).add_prefix("x"), name in MAXIMISED)


def look_up(readings, x):
    return readings[int(x["experiment"]["index"])]


def problem(name, table, maximize):
    """The last column is the reading. The targets are the best fifth of the rows, by rank."""
    *factors, reading = table.columns
    # Replicates are averaged, and rows shuffled so that their order is no hint.
    table = table.groupby(factors, as_index=False, sort=False).mean()
    table = table.sample(frac=1, random_state=0, ignore_index=True)
    ranked = table[reading].sort_values(ascending=not maximize).to_numpy()
    ranks = np.geomspace(len(table) / 5, 1, 101).astype(int)
    return Problem(
        partial(look_up, table[reading].tolist()),
        bounds={"experiment": sagrs.Rows(table[factors].reset_index(), features=factors)},
        budget=40,
        maximize=maximize,
        name=name,
        targets=ranked[ranks - 1],
    )
