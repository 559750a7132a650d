"""Tuning neural networks and boosted trees, and stopping poor trainings early.

The objectives are YAHPO Gym's models of real training runs (Pfisterer, Schneider and others).
`data` is a clone of https://github.com/slds-lmu/yahpo_data.
"""

import json
from pathlib import Path

import numpy as np
import onnxruntime

import sagrs
from sagrs.experiments import Problem

DATA = "data/yahpo_data"
EPOCHS = 52  # of a whole training

# By OpenML task: the median accuracy of 4,000 random settings, and the best of a search from them.
# The engine was tuned on other tasks of the same two models.
NETS = {
    7593: (56.75745, 91.65487),
    126025: (78.58055, 99.46272),
    126029: (80.431, 99.23231),
    146212: (90.5387, 99.19597),
    167083: (51.54987, 80.9512),
    167149: (83.78972, 99.48435),
    167161: (67.07008, 88.57136),
    167181: (73.64079, 94.28371),
    167184: (59.96245, 88.16785),
    167185: (36.99179, 97.96404),
    167200: (59.60992, 90.24767),
    167201: (52.96115, 85.9623),
    168330: (54.21342, 76.71809),
    168331: (42.05673, 86.88077),
    168335: (83.51752, 99.69406),
    168908: (70.87188, 94.09257),
    168910: (35.37086, 88.77465),
    189862: (76.70258, 95.16648),
    189866: (61.03418, 94.59318),
    189873: (0.6616313, 99.23912),
    189905: (68.40036, 96.86299),
    189908: (81.22341, 95.5149),
    189909: (62.59643, 87.14996),
}
TREES = {
    15: (0.6603038, 0.9996434),
    334: (0.6417822, 0.993536),
    470: (0.658298, 0.7526171),
    1049: (0.8814993, 0.9875864),
    1053: (0.8084604, 0.9992221),
    1067: (0.8523894, 0.9325773),
    1476: (0.9166134, 1),
    1489: (0.7598217, 0.9943),
    4154: (0.9907127, 0.9981497),
    6332: (0.578365, 0.9191984),
    40536: (0.8314282, 0.9395457),
    40923: (0.6541539, 1),
    40979: (0.7363715, 1),
    40983: (0.9466735, 0.9996434),
    40994: (0.8573691, 0.9758909),
    41157: (0.5298505, 0.8860658),
    41159: (0.7113793, 1),
    41163: (0.7546273, 1),
}


class Accuracy:
    """One task's accuracy, for a dict of hyperparameters.

    A subclass names the model's inputs, in order, and the accuracy's place among its outputs.
    """

    maximize = True
    model = None  # loaded at the first call, because it cannot be sent to a worker

    def __init__(self, folder, fixed):
        self.folder, self.fixed = folder, fixed
        self.codes = json.loads((folder / "encoding.json").read_bytes())
        space = json.loads((folder / "config_space.json").read_bytes())
        conditions = {
            condition["child"]: f"booster in {condition.get('values') or [condition['value']]}"
            for condition in space["conditions"]
        }
        self.space = {
            entry["name"]: variable(entry, conditions.get(entry["name"]))
            for entry in space["hyperparameters"]
            if entry["name"] not in fixed
        }

    def load(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.folder / "model.onnx", options)

    def __call__(self, x):
        self.model = self.model or self.load()
        inputs = self.fixed | x
        categories = [self.codes[name][inputs[name]] for name in self.categorical]
        numbers = [inputs.get(name, 0) for name in self.numeric]
        feed = {"x_cat": np.int32([categories]), "x_cont": np.float32([numbers])}
        return float(self.model.run(None, feed)[0][0, self.place])


def variable(entry, when):
    if entry["type"] == "categorical":
        return sagrs.Choice(entry["choices"])
    number = sagrs.Integer if entry["type"] == "uniform_int" else sagrs.Real
    return number(entry["lower"], entry["upper"], log=entry["log"], when=when)


class Net(Accuracy):
    categorical = ("OpenML_task_id",)
    numeric = (
        *("epoch", "batch_size", "learning_rate", "momentum", "weight_decay"),
        *("num_layers", "max_units", "max_dropout"),
    )
    place = 1

    def __init__(self, data, task):
        super().__init__(Path(data, "lcbench"), {"OpenML_task_id": str(task), "epoch": EPOCHS})


class Training(Net):
    def __call__(self, x):
        for epoch in range(1, EPOCHS + 1):
            yield super().__call__(x | {"epoch": epoch})


class Trees(Accuracy):
    categorical = ("task_id", "booster", "num.impute.selected.cpo")
    numeric = (
        *("nrounds", "eta", "gamma", "lambda", "alpha", "subsample", "max_depth"),
        *("min_child_weight", "colsample_bytree", "colsample_bylevel", "rate_drop", "skip_drop"),
        *("trainsize", "repl"),
    )
    place = 0

    def __init__(self, data, task):
        fixed = {"task_id": str(task), "trainsize": 1, "repl": 10}
        super().__init__(Path(data, "rbv2_xgboost"), fixed)


def problems(kind, data, tasks, **terms):
    """The targets shrink a typical setting's regret by up to two decades."""
    for task, (typical, best) in tasks.items():
        targets = best - (best - typical) * np.geomspace(1, 0.01, 101)
        yield Problem(kind(data, task), name=f"task {task}", targets=targets, **terms)


def nets(data=DATA):
    return problems(Net, data, NETS, budget=50)


def trees(data=DATA):
    return problems(Trees, data, TREES, budget=50)


def epochs(data=DATA):
    """Each epoch is one evaluation, and the budget pays for 12 whole trainings."""
    return problems(Training, data, NETS, budget=12 * EPOCHS, counts_steps=True)
