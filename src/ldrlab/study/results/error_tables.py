"""Write the tables of errors, of failures, and of distances from the true subspace."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, groupby, product
from typing import Any

import numpy as np

from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.study.keys import QUADRATIC, CellKey, ChoiceKey, Key, Plugin
from ldrlab.study.labels import Names
from ldrlab.study.results.error_rates import QUANTILES, Errors, failed_count, mean_and_se
from ldrlab.study.results.table_layout import Entry, what_was_run, write_error_table, write_table
from ldrlab.study.study import PopulationFacts, Study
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
