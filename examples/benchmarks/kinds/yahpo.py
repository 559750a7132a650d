"""YAHPO Gym's models of real training runs (Pfisterer, Schneider and others), as objectives."""

import json

import numpy as np
import onnxruntime

from scoring import Problem, log_score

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


class Tuning(Problem):
    """Takes a dict of hyperparameters; the loss is minus the accuracy.

    A subclass names the model's inputs, in order, and its `accuracy` among the outputs.
    """

    def __init__(self, seed, folder, fixed, landmarks):
        super().__init__(seed, budget=50)
        self.fixed, (self.typical, self.best) = fixed, landmarks
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.model = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self.codes = json.loads((folder / "encoding.json").read_bytes())
        space = json.loads((folder / "config_space.json").read_bytes())
        self.variables = {v["name"]: v for v in space["hyperparameters"] if v["name"] not in fixed}
        self.boosters = {  # those to which a variable applies, unless it applies to all
            condition["child"]: condition.get("values") or [condition["value"]]
            for condition in space["conditions"]
        }

    def evaluate(self, x):
        inputs = self.fixed | x
        categories = [self.codes[name][inputs[name]] for name in self.categorical]
        numbers = [inputs.get(name, 0) for name in self.numeric]
        feed = {"x_cat": np.int32([categories]), "x_cont": np.float32([numbers])}
        loss = -float(self.model.run(None, feed)[0][0, self.accuracy])
        return loss, loss

    def score(self, loss):
        regret = (self.best + loss) / (self.best - self.typical)
        return log_score(regret, zero_at=1, one_at=0.01)


class Nets(Tuning):
    categorical = ("OpenML_task_id",)
    numeric = (
        *("epoch", "batch_size", "learning_rate", "momentum", "weight_decay"),
        *("num_layers", "max_units", "max_dropout"),
    )
    accuracy = 1

    def __init__(self, task, seed, yahpo):
        fixed = {"OpenML_task_id": str(task), "epoch": EPOCHS}
        super().__init__(seed, yahpo / "lcbench", fixed, NETS[task])


class Epochs(Nets):
    """Each epoch is one evaluation, and the budget pays for 12 whole trainings."""

    def __init__(self, task, seed, yahpo):
        super().__init__(task, seed, yahpo)
        self.budget = self.limit = 12 * EPOCHS

    def train(self, x):
        for epoch in range(1, EPOCHS + 1):
            yield self(x | {"epoch": epoch})


class Trees(Tuning):
    categorical = ("task_id", "booster", "num.impute.selected.cpo")
    numeric = (
        *("nrounds", "eta", "gamma", "lambda", "alpha", "subsample", "max_depth"),
        *("min_child_weight", "colsample_bytree", "colsample_bylevel", "rate_drop", "skip_drop"),
        *("trainsize", "repl"),
    )
    accuracy = 0

    def __init__(self, task, seed, yahpo):
        fixed = {"task_id": str(task), "trainsize": 1, "repl": 10}
        super().__init__(seed, yahpo / "rbv2_xgboost", fixed, TREES[task])
