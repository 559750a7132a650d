"""What a DEAP script sees of a run: its population, logbook and hall of fame."""

from collections.abc import Callable
from typing import Any

from deap import tools

from sagrs.algorithms.objective import SUM, VARIABLE, ToolboxObjective
from sagrs.results.trial import Trial


class Records:
    """Keeps the best `size` individuals, and fills the logbook and the hall of fame.

    The budget is split evenly into generations 0 to `ngen`. Every fitness here was measured.
    """

    def __init__(
        self,
        objective: ToolboxObjective,
        size: int,
        budget: int,
        ngen: int,
        stats: Any,
        halloffame: Any,
        verbose: bool,
    ) -> None:
        self._objective, self._size, self._budget = objective, size, budget
        self._generations = min(ngen + 1, budget)
        self._stats, self._halloffame, self._verbose = stats, halloffame, verbose
        self._members: list[Any] = []
        self._spent = self._recorded = 0
        self.logbook = tools.Logbook()
        self.logbook.header = ["gen", "nevals", *(stats.fields if stats else [])]

    def add(self, *trials: Trial) -> None:
        for trial in trials:
            if trial.finished:
                self._add(trial)

    def _add(self, trial: Trial) -> None:
        if trial.feasible:
            self._admit(trial)
        self._spent += trial.origin != "imported"
        if self._spent * self._generations >= (len(self.logbook) + 1) * self._budget:
            self._record()

    def _admit(self, trial: Trial) -> None:
        """Add a trial's individual. Genes that were measured before keep their better reading."""
        breeder, genome = self._objective.breeder, trial.setting[VARIABLE]
        individual = self._objective.measured(trial)
        if genome in breeder.measured:
            if not individual.fitness.dominates(type(individual.fitness)(breeder.measured[genome])):
                return
            self._members = [one for one in self._members if breeder.genome(one) != genome]
            self._drop_from_hall(lambda one: breeder.genome(one) == genome)
        self._members.append(individual)
        breeder.measured[genome] = individual.fitness.values
        if self._halloffame is not None:
            self._halloffame.update([individual])

    def close(self, choices: list[Trial]) -> list[Any]:
        """Record any evaluations that are left over, and return the population, best first.

        `choices` are the best trial or the front, where a model judges that and not the readings.
        """
        if self._spent > self._recorded:
            self._record()
        return self._led_by(choices, self._survivors()) if choices else self._survivors()

    def _led_by(self, choices: list[Trial], population: list[Any]) -> list[Any]:
        """Put the model's choices first. This run's luckier readings leave the hall of fame."""
        breeder, hall = self._objective.breeder, self._halloffame
        chosen = {trial.setting[VARIABLE]: self._objective.measured(trial) for trial in choices}
        leaders = list(chosen.values())
        others = [one for one in population if breeder.genome(one) not in chosen]
        if isinstance(hall, tools.ParetoFront):
            self._drop_from_hall(lambda one: True)
            for leader in leaders:  # `update` would judge them by their readings
                hall.insert(leader)
        elif hall is not None:
            first = max(leaders, key=lambda one: one.fitness)
            self._drop_from_hall(
                lambda one: one.fitness >= first.fitness or breeder.genome(one) in chosen
            )
            hall.update([first, *leaders, *(one for one in others if one.fitness < first.fitness)])
        return [*leaders, *others][: self._size]

    def _drop_from_hall(self, unwanted: Callable[[Any], bool]) -> None:
        """Remove members that this run measured. What the script put there before stays."""
        breeder = self._objective.breeder
        for place, one in reversed(list(enumerate(self._halloffame or ()))):
            if breeder.genome(one) in breeder.measured and unwanted(one):
                self._halloffame.remove(place)

    def _survivors(self) -> list[Any]:
        if self._objective.has_a_front:
            self._members = self._objective.breeder.survivors(self._members, self._size)
        else:
            merit: Any = sum if SUM in self._objective.objectives else tuple
            self._members.sort(key=lambda one: merit(one.fitness.wvalues), reverse=True)
            del self._members[self._size :]
        return self._members

    def _record(self) -> None:
        if not self._members:  # statistics of nothing would raise
            return
        population = self._survivors()
        figures = self._stats.compile(population) if self._stats else {}
        self.logbook.record(gen=len(self.logbook), nevals=self._spent - self._recorded, **figures)
        self._recorded = self._spent
        if self._verbose:
            print(self.logbook.stream)
