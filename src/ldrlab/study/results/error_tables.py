"""Write the tables of errors, of failures, of distances from the true subspace, and of sizes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, product
from typing import Any

import numpy as np

from ldrlab.reduction.classifiers import CLASSIFIERS, quadratic, shrunk_quadratic
from ldrlab.reporting.csv_file import Row, grouped, read_csv
from ldrlab.study.keys import QUADRATIC, CellKey, ChoiceKey, Key, Plugin
from ldrlab.study.populations import load_population
from ldrlab.study.results.error_rates import QUANTILES, Errors, failed_count, mean_and_se
from ldrlab.study.results.table_layout import Entry, what_was_run, write_error_table, write_table
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.simulation.sizes import Size, class_sizes
from ldrlab.study.study import Names, PopulationFacts, Study
from ldrlab.utils.storage import Archive

Rows = list[tuple[tuple[Any, ...], list[Any]]]  # each with the fields of its CellKey
ERRORS = (
    "Expected error, with its Monte Carlo standard error. In bold: each column's least error{}, "
    "and those within two paired standard errors of it. {}"
)
AT_FIXED_R = "", "These are picked with hindsight, from the test errors, which flatters them."
AT_CHOSEN_R = (
    " among the fair contenders",
    "Those are the full dimension, and each method with the first criterion that it can use. Where "
    "r names a criterion, each training sample chose its own; the best fixed r could only be "
    "picked with hindsight.",
)
HINDSIGHT = "with hindsight"
DISTANCES = (
    "Mean distance from the true subspace, with its standard error: the Frobenius norm of the "
    "difference between the two projections."
)
NO_SUBSPACE = "No population's classes differ in fewer directions than it has features."


def _write(
    path: str, columns: list[str], rows: Rows, names: Names, after: Sequence[str] = ()
) -> None:
    """Write each cell's key and `columns`, then its classifier, and then the columns `after`."""
    *first, last = CellKey._fields
    cut = len(columns)
    lines = ([*key[:4], *row[:cut], key[4], *row[cut:]] for key, row in rows)
    write_table(path, [*first, *columns, last, *after], lines, names)


def _summary(errors: Errors, cell: CellKey) -> list[object]:
    each, singular = errors.of(cell), int(Archive(errors.files[cell])["singular"].sum())
    each = each[~np.isnan(each)]
    sd, quantiles = each.std(ddof=1), np.quantile(each, list(QUANTILES.values()))
    return [*mean_and_se(each), len(each), sd, *quantiles, singular]


def _pair(errors: Errors, a: Key, b: Key) -> list[object]:
    each = errors.differences(a, b)
    failed = failed_count(each)
    shared = errors.of(a)[: len(each)][~np.isnan(each)].mean()
    return [b.method, b.r, *mean_and_se(each), b.classifier, len(each) - failed, failed, shared]


def _write_distances(
    table: str, typeset: list[str], errors: Errors, study: Study, skipped: dict[Entry, str]
) -> None:
    """Write the distances from the true subspace.

    Directions do not depend on the classifier, so the first that ran stands for all.
    """
    rows: dict[CellKey, list[float]] = {}
    run = what_was_run(errors.settings, study)
    for cell, file in errors.files.items():
        if "subspace" in (archive := Archive(file)):
            (true_r, mean, sd), failed = archive["subspace"], failed_count(errors.of(cell))
            count = len(errors.of(cell)) - failed
            row = [mean, sd / np.sqrt(count), count, int(true_r), failed]
            rows.setdefault(CellKey(*cell[:4]), row)
    columns = [*CellKey._fields[:4], "distance", "se", "replicates", "true_r", "failed", "assumes"]
    lines = ([*cell[:4], *row, study.facts[cell.population].assumes] for cell, row in rows.items())
    write_table(table, columns, lines, study.names)
    true = {cell.population: row[3] for cell, row in rows.items()}
    listed = "; ".join(f"{r} for {study.names.population(name)}" for name, r in true.items())
    caption = f"{DISTANCES} The true dimension is {listed}." if rows else NO_SUBSPACE
    if any(study.facts[name].assumes for name in true):
        caption += (
            " For classes that are not normal, it is that of normal ones with the same moments."
        )
    study = replace(study, classifiers=(Plugin.of(CLASSIFIERS, QUADRATIC),), baselines=())
    values = {Entry.of(cell): (row[0], row[1]) for cell, row in rows.items()}
    counts = {Entry.of(cell): int(row[4]) for cell, row in rows.items()}
    caption = f"{caption} {run}" if rows else caption
    write_error_table(typeset, caption, values, study, (), counts, skipped)


def write_error_tables(
    cells: list[str],
    choices: list[str],
    epmc: str,
    paired: str,
    best: str,
    skipped: str,
    failures: str,
    subspace: list[str],
    error_table: list[str],
    subspace_table: list[str],
    cell_keys: tuple[CellKey, ...],
    choice_groups: tuple[tuple[ChoiceKey, ...], ...],
    undefined: tuple[tuple[CellKey, str], ...],
    undefined_choices: tuple[tuple[ChoiceKey, str], ...],
    facts: tuple[PopulationFacts, ...],
    study: Study,
) -> None:
    chosen = {key: file for keys, file in zip(choice_groups, choices, strict=True) for key in keys}
    errors = Errors(dict(zip(cell_keys, cells, strict=True)), chosen)
    evaluation = {p.population: p.evaluation for p in facts}
    means: Rows = []
    pairs: Rows = []
    contenders: Rows = []
    failed: Rows = []
    values: dict[Entry, tuple[float, float]] = {}
    counts: dict[Entry, int] = {}
    samples: dict[Entry, int] = {}
    leaders: set[Entry] = set()
    for setting, group in groupby(cell_keys, key=lambda cell: cell[:2]):
        fixed, picked = list(group), [key for key in chosen if key[:2] == setting]
        every: list[Key] = [*fixed, *picked]
        for key in every:
            values[Entry.of(key)] = mean_and_se(errors.of(key))
            counts[Entry.of(key)] = failed_count(errors.of(key))
            samples[Entry.of(key)] = len(errors.of(key))
            failed += [(key, [*failure]) for failure in errors.failures(key).items()]
        for cell in fixed:
            rest = evaluation[cell.population], counts[Entry.of(cell)]
            means.append((cell, [*_summary(errors, cell), *rest]))
        if fair := [key for key in every if study.is_headline(key.method, key.r)]:
            leaders.update(map(Entry.of, errors.leaders(fair)))
        compared: list[tuple[Key, Key]] = [*errors.pairs(fixed), *product(picked, fixed)]
        compared += [(b, a) for a, b in combinations(picked, 2)]
        pairs += [(a, _pair(errors, a, b)) for a, b in compared]
        for cell, standing, behind in errors.contenders(fixed):
            rest = HINDSIGHT, counts[Entry.of(cell)]
            contenders.append((cell, [standing, errors.epmc(cell), *behind, *rest]))
    names, spread = study.names, ["epmc", "se", "replicates", "sd", *QUANTILES]
    _write(epmc, [*spread, "singular", "evaluation"], means, names, ["failed"])
    others = ["other_method", "other_r", "difference", "se", "other_classifier"]
    _write(paired, others, pairs, names, ["replicates", "failed", "shared_epmc"])
    _write(best, ["standing", "epmc", "difference", "se"], contenders, names, ["picked", "failed"])
    _write(failures, ["replicate", "message"], failed, names)
    reasons: list[tuple[Key, str]] = [*undefined, *undefined_choices]
    _write(skipped, ["reason"], [(key, [why]) for key, why in reasons], names)

    why_blank = {Entry.of(key): why for key, why in reasons}
    caption = ERRORS.format(*(AT_CHOSEN_R if chosen else AT_FIXED_R))
    caption += f" {what_was_run(errors.settings, study)}"
    write_error_table(error_table, caption, values, study, leaders, counts, why_blank, samples)
    for table in subspace:
        _write_distances(table, subspace_table, errors, study, why_blank)


# Error against sample size, and the n that reaches a stated error.

EQUAL = "equal"
KEYS = ("population", "ratio", "method", "r", "classifier")
COLUMNS = [*KEYS[:4], "target_error", "n", "epmc", "interpolated_n", "classifier"]


def _sizes(n: str) -> list[int]:
    return [*map(int, n.split("+"))]


def ratio_of(n: str) -> str:
    """Return the ratio of the classes' sizes.

    Only sample sizes with the same ratio between classes lie on one curve.
    """
    sizes = _sizes(n)
    return (
        "classes as " + ":".join(str(k // math.gcd(*sizes)) for k in sizes) if sizes[1:] else EQUAL
    )


def place_of(n: str) -> int:
    """Count the observations per class; or in all, if the classes are unequal."""
    return sum(_sizes(n))


def with_ratios(epmc: list[Row]) -> list[Row]:
    return [row | {"ratio": ratio_of(row["n"])} for row in epmc]


def _between(above: Row, below: Row, target: float) -> str:
    """Return where the error crosses the target, if it is linear in log n between the two."""
    share = (float(above["epmc"]) - target) / (float(above["epmc"]) - float(below["epmc"]))
    pairs = zip(_sizes(above["n"]), _sizes(below["n"]), strict=True)
    return "+".join(str(math.ceil(a * (b / a) ** share - 1e-9)) for a, b in pairs)


def needed(epmc: list[Row], target: float) -> Iterator[Row]:
    """Find, for each curve, the least n of the study that reaches the target, if any does."""
    for key, rows in grouped(with_ratios(epmc), *KEYS).items():
        i = next((i for i, row in enumerate(rows) if float(row["epmc"]) <= target), None)
        yield dict(zip(KEYS, key, strict=True)) | {
            "target_error": f"{target:.12g}",
            "n": "" if i is None else rows[i]["n"],
            "epmc": "" if i is None else rows[i]["epmc"],
            "interpolated_n": _between(rows[i - 1], rows[i], target) if i else "",
        }


def soonest(rows: list[Row]) -> Row | None:
    reached = [row for row in rows if row["n"]]
    return min(
        reached,
        key=lambda row: (place_of(row["interpolated_n"] or row["n"]), float(row["epmc"])),
        default=None,
    )


# Write sample_size.csv.


def write_sample_size(epmc: str, sample_size: str, target_error: float, names: Names) -> None:
    rows = needed(read_csv(epmc), target_error)
    write_table(sample_size, COLUMNS, ([row[key] for key in COLUMNS] for row in rows), names)


# Write normality.csv: do a data set's real rows agree with the normal model of them?


TESTED_ROWS = 10**6  # over all replicates
LEAST_GAP = 0.02


def write_normality(
    populations: list[str],
    normality: str,
    facts: tuple[PopulationFacts, ...],
    sample_sizes: tuple[Size, ...],
    seed: int,
    names: Names,
) -> None:
    """Compare normal classes with the real rows, at the study's largest n, or as near it as the
    rows allow.
    """
    lines = []
    for population in map(load_population, populations):
        counts = np.array([*map(len, population.members)])
        (its_facts,) = (f for f in facts if f.population == population.name)
        largest = max(class_sizes(n, len(counts)).min() for n in sample_sizes)
        n = int(min(largest, *(its_facts.trainable or counts - 1), 2000))
        if n < 2:
            continue
        fit = (quadratic if n > len(population.features) else shrunk_quadratic).fit
        errors = []
        for kind in ("normal", "rows"):
            replicates = int(np.clip(TESTED_ROWS // counts.sum(), 5, 200))
            simulation = Simulation(replace(population, kind=kind), n, seed, replicates)
            errors.append(simulation.errors(simulation.draw(0), fit, None)[0].mean())
        normal, rows = errors
        worst, priors = max(errors), population.truth.priors
        luck = np.sqrt(worst * (1 - worst) * (priors**2 / counts).sum())  # of having these rows
        differs = abs(rows - normal) > max(LEAST_GAP, 2 * luck)
        lines.append([population.name, n, normal, rows, "differs" if differs else "agrees"])
    write_table(normality, ["population", "n", "normal", "rows", "verdict"], lines, names)
