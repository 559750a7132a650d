"""What a DEAP script sees of a run: its population, logbook and hall of fame."""

from typing import Any

from deap import tools

from sagrs.algorithms.objective import SUM, VARIABLE, ToolboxObjective
from sagrs.trial import Trial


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
        measured = self._objective.breeder.measured
        if trial.feasible and (genome := trial.setting[VARIABLE]) not in measured:
            self._members.append(individual := self._objective.measured(trial))
            measured[genome] = individual.fitness.values
            if self._halloffame is not None:
                self._halloffame.update([individual])
        self._spent += trial.origin != "imported"
        if self._spent * self._generations >= (len(self.logbook) + 1) * self._budget:
            self._record()

    def close(self, choice: Trial | None) -> list[Any]:
        """Record any evaluations that are left over, and return the population, best first.

        `choice` is the best trial, where that is not the one with the best reading.
        """
        if self._spent > self._recorded:
            self._record()
        return self._led_by(choice, self._survivors()) if choice else self._survivors()

    def _led_by(self, choice: Trial, population: list[Any]) -> list[Any]:
        """Put the model's choice first. This run's luckier readings leave the hall of fame."""
        breeder, hall = self._objective.breeder, self._halloffame
        leader, genome = self._objective.measured(choice), choice.setting[VARIABLE]
        others = [one for one in population if breeder.genome(one) != genome]
        if hall is not None:
            for place, one in reversed(list(enumerate(hall))):
                own = breeder.genome(one)
                if own == genome or (own in breeder.measured and one.fitness >= leader.fitness):
                    hall.remove(place)
            hall.update([leader, *(one for one in others if one.fitness < leader.fitness)])
        return [leader, *others][: self._size]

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
