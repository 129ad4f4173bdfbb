"""Write the tables of what the training samples chose: an r, a tuned value, or features."""

import json
from collections.abc import Iterator, Mapping

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.study.keys import CellKey, ChoiceKey, Plugin
from ldrlab.study.results.error_rates import mean_and_se
from ldrlab.study.results.table_layout import (
    Entry,
    TableRow,
    headings,
    in_order,
    what_was_run,
    write_by_setting,
    write_table,
)
from ldrlab.study.study import Study
from ldrlab.utils.storage import Archive

CHOICE_COLUMNS = [
    *("population", "n", "method", "criterion", "r", "share", "share_se", "error_given_r"),
    *("epmc", "se", "replicates", "classifier", "failed"),
]
CHOICE_CAPTION = "The share of training samples in which each criterion picks each r."


def _write_typeset(
    files: list[str], shares: Mapping[tuple[ChoiceKey, int], float], caption: str, study: Study
) -> None:
    contenders = {key: TableRow(key.method, key.criterion, key.classifier) for key, _ in shares}
    picks = {
        contender: sorted({r for k, r in shares if contenders[k] == contender})
        for contender in {*contenders.values()}
    }
    texts = {
        (
            (*contender.words(study), str(r)),
            key.population,
            str(key.n),
        ): f"{shares.get((key, r), 0):.1%}"
        for key, contender in contenders.items()
        for r in picks[contender]
    }
    rows = (
        (*contender.words(study), str(r))
        for contender in in_order(contenders.values(), study)
        for r in picks[contender]
    )
    header = ["Method", "Criterion", *headings(study)[2:], "r"]
    write_by_setting(files, caption, header, rows, texts, study)


def write_choice_table(
    choices: list[str],
    choice_of_r: str,
    choice_table: list[str],
    choice_keys: tuple[ChoiceKey, ...],
    choice_groups: tuple[tuple[ChoiceKey, ...], ...],
    study: Study,
) -> None:
    """Write how often each r was chosen. Each group of keys shares a file of `choices`."""
    files = {key: file for keys, file in zip(choice_groups, choices, strict=True) for key in keys}
    rows, shares = [], {}
    for key in choice_keys:
        archive = Archive(files[key])
        chosen, errors = archive[key.array("r")], archive[key.array("error")]
        has_failed = np.isnan(errors)
        chosen, errors = chosen[~has_failed], errors[~has_failed]
        overall = [*mean_and_se(errors), len(errors), key.classifier, int(has_failed.sum())]
        for r in np.unique(chosen).tolist():
            shares[key, r], se = mean_and_se(chosen == r)
            rows.append([*key[:4], r, shares[key, r], se, errors[chosen == r].mean(), *overall])
    write_table(choice_of_r, CHOICE_COLUMNS, rows, study.names)
    caption = f"{CHOICE_CAPTION} {what_was_run([Archive(x).settings for x in choices], study)}"
    _write_typeset(choice_table, shares, caption, study)


COUNTS = ("true_selections", "false_selections", "size")
SELECTION_COLUMNS = [
    *CellKey._fields[:4],
    *(column for count in COUNTS for column in (count, f"{count}_se")),
    *("true_size", "replicates", "classifier", "assumes"),
]


def write_selection_table(
    cells: list[str], selection: str, cell_keys: tuple[CellKey, ...], study: Study
) -> None:
    rows = []
    for cell, archive in zip(cell_keys, map(Archive, cells), strict=True):
        if "size" in archive:
            has_finished = ~np.isnan(archive["error"])
            true, size = archive["true_selections"][has_finished], archive["size"][has_finished]
            counts = (x for each in (true, size - true, size) for x in mean_and_se(each))
            rest = int(archive["true_size"]), len(size), cell.classifier
            rows.append([*cell[:4], *counts, *rest, study.facts[cell.population].assumes])
    write_table(selection, SELECTION_COLUMNS, rows, study.names)


TUNING_COLUMNS = [
    "population",
    "n",
    "method",
    "r",
    "parameter",
    "value",
    "share",
    "share_se",
    "classifier",
]
TUNING_CAPTION = "The share of training samples in which cross-validation picks each value."


def _shares(method: Plugin, picks: Array) -> Iterator[tuple[str, str, float, float]]:
    """Yield each parameter and value, whatever was picked for the other parameters."""
    candidates = method.combinations
    for name in candidates[0]:
        spelt = np.array([json.dumps(candidate[name]).strip('"') for candidate in candidates])
        for value in dict.fromkeys(spelt.tolist()):
            yield name, value, *mean_and_se(spelt[picks] == value)


def write_tuning_table(
    cells: list[str],
    tuning: str,
    tuning_table: list[str],
    cell_keys: tuple[CellKey, ...],
    study: Study,
) -> None:
    rows, texts = [], {}
    for cell, file in zip(cell_keys, cells, strict=True):
        words = Entry.of(cell).contender.words(study)
        archive = Archive(file)
        plugins = study.method(cell.method), study.classifier(cell.classifier)
        tuned = (plugin for plugin in plugins if plugin and plugin.combinations[1:])
        for plugin, array in zip(tuned, ("pick", "classifier_pick"), strict=False):
            for name, value, share, se in _shares(
                plugin, archive[array][~np.isnan(archive["error"])]
            ):
                rows.append([*cell[:4], name, value, share, se, cell.classifier])
                texts[(*words, f"{name} = {value}"), cell.population, str(cell.n)] = f"{share:.1%}"
    write_table(tuning, TUNING_COLUMNS, rows, study.names)
    caption = f"{TUNING_CAPTION} {what_was_run([Archive(x).settings for x in cells], study)}"
    order = dict.fromkeys(key[0] for key in texts)
    write_by_setting(tuning_table, caption, [*headings(study), "Value"], order, texts, study)
