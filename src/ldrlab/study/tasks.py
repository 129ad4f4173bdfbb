"""Divide a study's simulation into tasks, and a slow task into parts that can run side by side."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from ldrlab.core.moments import is_wide
from ldrlab.layout import PACKAGE
from ldrlab.reduction.criteria import CRITERIA
from ldrlab.study.keys import FULL, STORED_DIMENSIONS, CellKey, ChoiceKey, Plugin, Task
from ldrlab.study.paths import ResultPaths
from ldrlab.study.resources import SHORT_SECONDS, simulation_seconds
from ldrlab.study.sizes import FEWEST_REPLICATES, block_size, class_sizes
from ldrlab.study.study import Study
from ldrlab.utils.code_digest import code_digest

# The first two stages store only the replicates that fit these sizes.
STORED_DRAWS_BYTES, STORED_DIRECTIONS_BYTES = 12 * 10**6, 48 * 10**6
FEWEST_PER_PART = 5  # replicates
FORCING = ("-F", "--forceall", "-R", "--forcerun")


def _whole_blocks(replicates: int, size: int) -> int:
    return size * math.ceil(replicates / size)


class Tasks:
    """A study's tasks, by name. A name is its file's path in the results, less the suffix."""

    def __init__(self, study: Study, arguments: Sequence[str] = ()) -> None:
        """If Snakemake's `arguments` force jobs to run, those jobs use no earlier replicate."""
        self._study, self._paths = study, ResultPaths(study.results)
        self._since = time.time() if {*arguments} & {*FORCING} else 0
        self._engine = code_digest(PACKAGE / "study/simulation/jobs.py")
        self._tasks: dict[str, Task] = {}
        self._directions: dict[str, list[str]] = {}  # the names of those that a task reads
        self.cell_keys = {self._add_cell(cell): cell for cell in study.cells}
        self.choices = [*map(self._add_choice, study.choice_groups)]

    def __getitem__(self, name: str) -> Task:
        return self._tasks[name]

    def __contains__(self, name: str) -> bool:
        return name in self._tasks

    def _block_size(self, population: str) -> int:
        return block_size(self._study.facts[population].m, self._study.facts[population].p)

    def _sure_replicates(self, population: str, replicates: int) -> int:
        """Return how many will be needed, even if a cell stops at its precision."""
        fewest = _whole_blocks(FEWEST_REPLICATES, self._block_size(population))
        return min(replicates, fewest) if self._study.precision else replicates

    def _task(self, stage: str, key: CellKey | ChoiceKey, *rest: str) -> Task:
        study, name = self._study, "/".join([stage, key.population, f"n{key.n}", *rest])
        shared = study.seed, study.replicates, self._engine
        return Task(name, key.population, key.n, *shared, since=self._since)

    def _add(self, task: Task) -> str:
        self._tasks[task.name] = task
        return task.name

    def _add_draws(self, key: CellKey | ChoiceKey) -> None:
        facts, size = self._study.facts[key.population], self._block_size(key.population)
        sizes = class_sizes(key.n, facts.m)
        numbers = facts.m * facts.p * (facts.p + 3) // 2 + sizes.sum() * (
            facts.evaluation == "rows"
        )
        # The rows of a wide sample are as quick to draw again as to read.
        most = (
            0 if is_wide(sizes, facts.p) else size * int(STORED_DRAWS_BYTES // (8 * numbers * size))
        )
        wanted = _whole_blocks(self._sure_replicates(key.population, self._study.replicates), size)
        self._add(replace(self._task("draws", key), replicates=min(wanted, most)))

    def _add_directions(self, cell: CellKey) -> str:
        study, r = self._study, cell.r if cell.method in self._study.each_r else None
        task = self._task("directions", cell, cell.method, *[f"r{r}"] * bool(r))
        numbers = study.facts[cell.population].p * (1 + (r or STORED_DIMENSIONS))
        most = _whole_blocks(
            STORED_DIRECTIONS_BYTES // (8 * numbers), self._block_size(cell.population)
        )
        replicates = min(self._sure_replicates(cell.population, study.replicates), most)
        return self._add(
            replace(task, replicates=replicates, method=study.method(cell.method), r=r)
        )

    def _add_cell(self, cell: CellKey) -> str:
        study = self._study
        self._add_draws(cell)
        task = replace(
            self._task("cells", cell, cell.method, f"r{cell.stem}"),
            replicates=study.replicates_of(cell.classifier),
            precision=study.precision,
            method=study.method(cell.method),
            r=cell.r,
            classifiers=(study.classifier(cell.classifier),),
        )
        if cell.method not in (FULL, *study.tuned):
            self._directions[task.name] = [self._add_directions(cell)]
        return self._add(task)

    def _add_choice(self, keys: tuple[ChoiceKey, ...]) -> str:
        study, first = self._study, keys[0]
        self._add_draws(first)
        task = replace(
            self._task("choices", first, first.method, study.choice_stem(first)),
            replicates=study.replicates_of(first.classifier),
            precision=study.precision,
            method=study.method(first.method),
            classifiers=tuple(dict.fromkeys(study.classifier(key.classifier) for key in keys)),
            criteria=tuple(dict.fromkeys(Plugin.of(CRITERIA, key.criterion) for key in keys)),
            choices=keys,
        )
        if first.method in study.each_r:  # which a criterion then need not fit again
            cells = (cell for cell in study.cells if cell[:3] == first[:3])
            self._directions[task.name] = [*dict.fromkeys(map(self._add_directions, cells))]
        return self._add(task)

    def file(self, name: str) -> str:
        return f"{self._paths.folder}/{name}.npz"

    def nested_directions(self) -> list[str]:
        """Return the files of the methods that fit all r at once, and so may have a spectrum."""
        return [
            self.file(x.name) for x in self._tasks.values() if x.stage == "directions" and not x.r
        ]

    def directions(self, name: str) -> list[str]:
        return [*map(self.file, self._directions.get(name, ()))]

    def seconds(self, name: str) -> float:
        return simulation_seconds(
            self._study.facts[self[name].population], self[name], self._fits(name)
        )

    def _fits(self, name: str) -> bool:
        """Say whether the task fits its method, and does not only read the directions."""
        task, stored = self[name], [self[x] for x in self._directions.get(name, ())]
        if task.stage != "cells" or not stored:
            return bool(task.method)
        return stored[0].replicates < task.replicates or (task.r or 0) > (
            stored[0].r or STORED_DIMENSIONS
        )

    def _part_count(self, name: str) -> int:
        """Split a task that is known to be slow, or that runs code of unknown speed."""
        task = self[name]
        plugins = [*task.classifiers, *[task.method] * self._fits(name)]
        is_slow = any(x and x.is_users for x in plugins) or self.seconds(name) > SHORT_SECONDS
        replicates = self._sure_replicates(task.population, task.replicates)
        count = min(self._study.parts, math.ceil(replicates / FEWEST_PER_PART))
        return count if is_slow and task.stage != "draws" else 0

    def parts(self, name: str) -> list[str]:
        return [self._paths.part.format(task=name, part=i) for i in range(self._part_count(name))]

    def part(self, name: str, number: int) -> Task:
        task = self[name]
        replicates = self._sure_replicates(task.population, task.replicates)
        return replace(task, replicates=replicates, part=(number, self._part_count(name)))

    def group(self, name: str) -> str | None:
        """Return the group of short jobs with which it shares a cluster's submission, if any."""
        if self._part_count(name) or self.seconds(name) > SHORT_SECONDS:
            return None
        return "cells" if self[name].stage == "cells" else "samples"
