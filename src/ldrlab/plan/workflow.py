"""A checked study, in the shapes that the Snakefile's rules take."""

import json
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ldrlab.atomic import write_text
from ldrlab.errors import InputError
from ldrlab.inputs.config import read_config
from ldrlab.layout import FETCHED_ROWS, STAGE_FILES, STAMPS
from ldrlab.method import FULL
from ldrlab.plan import outputs, resources
from ldrlab.plan.grid import Cell, cell_settings, defined_cells
from ldrlab.plan.recipes import GATHER_SETTINGS, SIMULATION_RULES, gather_recipe
from ldrlab.plan.sources import digest, job_digest
from ldrlab.plan.study import describe_population, describe_study
from ldrlab.plan.tidy import remove_leftovers
from ldrlab.store import Recipe, settings_of

# -P: a user's file called random.py must not shadow the standard library.
JOB = "python -P -m ldrlab.jobs <<< {params.recipe:q} > {log} 2>&1"
Wildcards = Any  # Snakemake's; the values are strings


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True)


@cache
def _stamp(name: str, settings: str) -> str:
    """A file that is rewritten only when `settings` change.

    Snakemake sees a changed parameter only if .snakemake/ remembers the old one.
    As an input, a stamp makes a job rerun even in a folder that was copied without it.
    """
    path = STAMPS / name
    if not path.is_file() or path.read_bytes() != digest(settings).encode():
        write_text(path, digest(settings))
    return str(path)


class Plan:
    def __init__(self, config_files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
        config = read_config(config_files, overrides)
        self.study = study = describe_study(config, str(config_files[-1]))
        self.populations = {p["population"]: p for p in study["populations"]}
        self.has_paper = bool(outputs.paper_populations(study))
        study["example"] = None
        if self.has_paper:
            study["example"] = describe_population(outputs.EXAMPLE, config.offline)
            self.populations[outputs.EXAMPLE] = study["example"]
        self.cells = defined_cells(study)
        self.figures = outputs.figures(study)
        self.typeset_tables = outputs.typeset_tables(study)
        self._settings = {cell: cell_settings(study, cell) for cell in self.cells}
        # A draws or directions job takes its settings from any cell that needs it.
        self._any_cell = {cell[:size]: cell for cell in self.cells for size in (2, 3, 4)}
        self._gather = {rule: gather_recipe(rule, study) for rule in GATHER_SETTINGS}

    def _cell(self, wildcards: Wildcards) -> Cell:
        given = dict(wildcards.items())
        key = tuple(
            int(given[name]) if name in ("n", "r") else given[name]
            for name in Cell._fields
            if name in given
        )
        if key not in self._any_cell:
            sys.exit(f"ldrlab: {given} is not in this study, or is one of its skipped cells")
        return self._any_cell[key]

    def _recipe(self, rule: str, wildcards: Wildcards) -> Recipe:
        if rule in self._gather:
            return self._gather[rule]
        if rule == "fetch":
            uci = int(wildcards.uci)
            snapshot = next(p["data_sha256"] for p in self.populations.values() if p["uci"] == uci)
            offline, code = self.study["offline"], job_digest(rule)
            return {
                "uci": uci,
                "snapshot_sha256": snapshot,
                "offline": offline,
                "code_digest": code,
            }
        if rule in ("generate", "estimate"):
            return settings_of("population", self.populations[wildcards.population])
        return settings_of(rule, self._settings[self._cell(wildcards)])

    def recipe(self, rule: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: _json({"rule": rule, **self._recipe(rule, wildcards)})

    def stamps(self, rule: str) -> Callable[[Wildcards], list[str]]:
        def paths(wildcards: Wildcards) -> list[str]:
            recipe = self._recipe(rule, wildcards)
            if rule not in SIMULATION_RULES:
                return [_stamp(".".join([rule, *wildcards]), _json(recipe))]
            # The simulation's many jobs share their stamps.
            shared = [recipe[key] for key in ("seed", "replicates", "engine_digest")]
            found = [_stamp("simulation", _json(shared))]
            if recipe.get("method_digest"):
                found.append(_stamp(f"method.{recipe['method']}", recipe["method_digest"]))
            return found

        return paths

    def resources(self, rule: str) -> dict[str, Any]:
        if rule not in SIMULATION_RULES:
            seconds = resources.gather_seconds(self.study, len(self.cells))
            memory = resources.gather_memory_mb(self.study)
            return {"mem_mb": memory, "runtime": resources.minutes(seconds)}
        return {
            "mem_mb": lambda w: resources.simulation_memory_mb(self.populations[w.population]),
            "runtime": lambda w: resources.minutes(self._seconds(w)),
        }

    def _seconds(self, wildcards: Wildcards) -> float:
        population, r = self.populations[wildcards.population], int(wildcards.get("r", 1))
        return resources.simulation_seconds(self.study, population, int(wildcards.n), r)

    def group(self, name: str) -> Callable[[Wildcards], str | None]:
        """Short jobs share a cluster submission; a long one has its own."""
        return lambda w: name if self._seconds(w) < resources.SHORT_SECONDS else None

    def names(self, *, from_data: bool) -> str:
        """A pattern that matches the populations with, or without, a data set."""
        names = [n for n, p in self.populations.items() if bool(p["file"] or p["uci"]) == from_data]
        return f"(?:{'|'.join(names)})" if names else "(?!)"

    def fetched_rows(self, wildcards: Wildcards) -> list[str]:
        """The download, for a population that has no snapshot.

        A fetch can only confirm a snapshot or stop the run, so switching `offline` must rerun no
        cell. ancient() would not do: Snakemake then misses changed settings further down.
        """
        population = self.populations[wildcards.population]
        wanted = population["uci"] and not population["data_sha256"]
        return [FETCHED_ROWS.format_map(population)] if wanted else []

    @property
    def fetch_records(self) -> list[str]:
        return outputs.fetch_records(self.populations.values())

    def directions_for(self, wildcards: Wildcards) -> list[str]:
        return [] if wildcards.method == FULL else [STAGE_FILES["directions"].format(**wildcards)]

    def files(self, stage: str) -> list[str]:
        """All of the study's files of one stage."""
        if stage == "population":
            return [STAGE_FILES[stage].format_map(p) for p in self.study["populations"]]
        cells = [cell for cell in self.cells if stage != "directions" or cell.method != FULL]
        return list(dict.fromkeys(STAGE_FILES[stage].format(**cell._asdict()) for cell in cells))

    def start(self, wanted: Collection[str]) -> None:
        remove_leftovers(wanted)
        self._earlier_summary = _summary_time()

    def closing_lines(self) -> str:
        """The summary, if this run wrote it: an earlier one may be of other settings."""
        if _summary_time() in (None, self._earlier_summary):
            return "The results are in results/."
        return "\n" + Path(outputs.SUMMARY).read_text(encoding="utf-8").rstrip()


def _summary_time() -> float | None:
    summary = Path(outputs.SUMMARY)
    return summary.stat().st_mtime if summary.exists() else None


def load_plan(config_files: Sequence[Path], overrides: Mapping[str, Any]) -> Plan:
    """The plan, or an exit with one message: Snakemake would dress an exception in a traceback."""
    # Jobs run `python`, which must be this one even if its environment is not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    try:
        return Plan(
            [Path("config.yaml"), *map(Path, map(os.path.relpath, config_files))], overrides
        )
    except InputError as error:
        sys.exit(f"ldrlab: {error}")
