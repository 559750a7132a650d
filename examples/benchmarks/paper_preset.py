"""The paper's preset and its two baselines, at the authors' chosen settings, over 21 seeds.

python examples/benchmarks/paper_preset.py [FOLDER to keep and resume the runs in]
"""

import sys

from sagrs.experiments.journal import Runner
from sagrs.experiments.papers.setups import CHOSEN, run_setups
from sagrs.experiments.scores import quartiles_and_mean

rows = [(setup, setup.random_recommender, setup.ga) for setup in CHOSEN]
results = run_setups((setup for row in rows for setup in row), 21, Runner(*sys.argv[1:]))
for row in rows:
    system, random, ga = (quartiles_and_mean(results[setup])["median"] for setup in row)
    print(f"{row[0].objective:12}{row[0].model}  {system:.2g}; random {random:.2g}; GA {ga:.2g}")
