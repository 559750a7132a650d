"""The paper's preset and its two baselines, beside the authors' own program, over 21 seeds.

python examples/benchmarks/paper_preset.py [FOLDER to keep and resume the runs in]
"""

import sys

from sagrs.experiments.journal import Runner
from sagrs.experiments.papers.setups import CHOSEN, run_setups
from sagrs.experiments.scores import quartiles_and_mean

# Measured with github.com/philippaltmann/SAGRS over 21 runs, in the order of CHOSEN: the system's
# median and upper quartile, then the medians of the random recommender and the GA.
AUTHORS = [
    (8.8e-6, 2.8e-5, 1.9, 120),
    (0.41, 6, 38, 68),
    (1.1, 1.4, 3.6, 15),
    (5.5, 10, 11, 16),
    (3.0, 4.6, 2.2, 120),
    (13, 37, 8.9, 89),
]

rows = [(setup, setup.random_recommender, setup.ga) for setup in CHOSEN]
results = run_setups((setup for row in rows for setup in row), 21, Runner(*sys.argv[1:]))
print("Medians, with the authors' in brackets")
for row, (median, upper, *their_baselines) in zip(rows, AUTHORS, strict=True):
    ours, *baselines = (quartiles_and_mean(results[setup])["median"] for setup in row)
    line = f"{row[0].objective:12}{row[0].model}  {ours:.2g} ({median:g}, upper quartile {upper:g})"
    line += " ok" if ours <= upper else " MISSED"
    for name, own, theirs in zip(("random", "GA"), baselines, their_baselines, strict=True):
        missed = median < theirs and ours >= own
        line += f"; {name} {own:.2g} ({theirs:g}){' MISSED' * missed}"
    print(line)
