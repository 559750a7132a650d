"""Draw the README's picture: where one run looked, and its error beside other optimisers'.

python examples/draw_search.py docs/images/search.png     # needs the extras `report` and `peers`
"""

import sys

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

import sagrs
from sagrs.experiments import Method, Problem, bench

OBJECTIVE = "ackley"
SOLVED = 1e-8  # the error at which sagrs bench stops a run
OURS = "#d55e00"
ORIGINS = {  # a trial's origin: its label, marker and colour
    "design": ("first design", "s", "#23272e"),
    "local": ("trust region", "o", OURS),
    "global": ("whole space", "^", "white"),
}
PEERS = {  # a peer's name in sagrs bench: its label and colour
    "tpe": ("Optuna TPE", "#858c96"),
    "cobyqa": ("scipy COBYQA", "#cc79a7"),
    "lq-cma-es": ("lq-CMA-ES", "#009e73"),
    "pybads": ("PyBADS", "#0072b2"),
}


def draw_evaluations(ax, budget):
    objective = sagrs.load_objective(OBJECTIVE)
    across, up = (np.linspace(low, high, 300) for low, high in objective.space)
    heights = [[objective(np.array([x, y])) for x in across] for y in up]
    shades = LinearSegmentedColormap.from_list("depth", ["#0b3c5d", "#3f8fc0", "#eef5fa"])
    extent = np.ravel(objective.space)
    ax.imshow(heights, origin="lower", extent=extent, cmap=shades, interpolation="bicubic")

    trials = sagrs.minimize(objective, budget=budget, seed=1).history
    for origin, (label, marker, colour) in ORIGINS.items():
        points = np.reshape([trial.x for trial in trials if trial.origin == origin], (-1, 2))
        edge = "#23272e" if colour == "white" else "white"
        ax.scatter(
            *points.T,
            s=32,
            c=colour,
            marker=marker,
            edgecolors=edge,
            lw=0.7,
            label=label,
            clip_on=False,
            zorder=3,
        )
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.07),
        ncols=3,
        frameon=False,
        handletextpad=0,
        columnspacing=0.8,
    )
    ax.set_title(f"{budget} evaluations of Ackley", loc="left", weight="bold")


def draw_errors(ax, budget, seeds, peers):
    problem = Problem(OBJECTIVE, budget=budget, precision=SOLVED)
    runs = bench([problem], [Method("sagrs", {}), *peers], seeds, baseline="sagrs").runs
    evaluations = np.arange(1, budget + 1)
    for name, (label, colour) in (peers | {"sagrs": ("sagrs", OURS)}).items():
        curves = [run.curve(evaluations) for run in runs if run.method == name]
        median = np.median(curves, axis=0)
        ax.plot(evaluations, median, color=colour, lw=2.8 if name == "sagrs" else 1.6, label=label)
    ax.set(yscale="log", xlim=(0, budget), ylim=(SOLVED, 50), xlabel="evaluations")
    ax.grid(color="#e7e9ed")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower left", frameon=False)
    ax.set_title(f"Error so far: the median of {seeds} seeds", loc="left", weight="bold")


def draw(path, budget=100, seeds=11, peers=PEERS):
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, w_pad=0.1)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    draw_evaluations(left, budget)
    draw_errors(right, budget, seeds, peers)
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    draw(sys.argv[1] if len(sys.argv) > 1 else "search.png")
