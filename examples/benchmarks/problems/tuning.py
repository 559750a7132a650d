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
NETS = {
    3945: (90.07192, 99.65794),
    34539: (84.18620, 99.14641),
    126026: (93.18492, 99.74808),
    167104: (83.14449, 96.78210),
    167152: (76.94758, 98.70451),
    167168: (45.22462, 89.42349),
    167190: (73.34691, 90.02211),
    168329: (5.01034, 54.71731),
    168868: (97.03959, 99.75645),
    189354: (58.45529, 95.52839),
    189865: (85.11669, 99.01224),
    189906: (55.01184, 95.00507),
}
TREES = {
    3: (0.7313157, 0.9999828),
    12: (0.8499695, 1),
    14: (0.4051464, 1),
    16: (0.6885548, 1),
    18: (0.4497812, 1),
    22: (0.5880323, 1),
    28: (0.8383184, 1),
    54: (0.4850894, 0.9719157),
    182: (0.7571200, 1),
    188: (0.3517424, 0.8538815),
    300: (0.6143004, 1),
    375: (0.6204690, 1),
    377: (0.4851525, 0.9998856),
    1468: (0.1111859, 0.9961526),
    1501: (0.1805366, 1),
    40499: (0.7080619, 1),
    40975: (0.6805537, 0.9998608),
    41143: (0.7492033, 0.9163468),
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
