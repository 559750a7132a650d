"""Lab tables: published experiments, of which 40 may be looked up in search of the best.

The arylation was measured by Shields and others. Olympus credits the authors of each other table.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import sagrs
from sagrs.experiments import Problem

MAXIMISED = ["buchwald_a", "suzuki_edbo", "crossed_barrel", "hplc"]
MINIMISED = ["perovskites", "photo_pce10", "oer_plate_3496"]


def lab(data="data"):
    """`data` holds clones of GitHub's b-shields/edbo and aspuru-guzik-group/olympus."""
    path = Path(data, "edbo/experiments/data/direct_arylation/experiment_index.csv")
    yield problem("arylation", pd.read_csv(path, index_col="entry"), maximize=True)
    for name in MAXIMISED + MINIMISED:
        path = Path(data, f"olympus/src/olympus/datasets/dataset_{name}/data.csv")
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
