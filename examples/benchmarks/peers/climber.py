"""The (1+1) hill climber, on a toolbox: a mutant replaces its parent unless it is worse."""

PATIENCE = 300  # it restarts after this many known genomes in a row


def solve(task):
    toolbox, known = task.toolbox, {}

    def loss(individual):
        """Only a new genome costs an evaluation."""
        if (genes := tuple(individual)) not in known:
            known[genes] = task.evaluate(individual).loss
        return known[genes]

    while True:
        parent, stalled = toolbox.population()[0], 0
        while stalled < PATIENCE:
            (child,) = toolbox.mutate(toolbox.clone(parent))
            stalled = stalled + 1 if tuple(child) in known else 0
            parent = min(child, parent, key=loss)
