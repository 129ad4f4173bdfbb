"""Write tuning.csv, and its typeset form: how often each value of a tuned parameter is picked."""

import json
from collections.abc import Iterator

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.storage.archive import Archive
from ldrlab.study.keys import CellKey, Plugin
from ldrlab.study.results.error_rates import mean_and_se
from ldrlab.study.results.error_table import Entry, headings, what_was_run, write_by_setting
from ldrlab.study.results.table_file import write_table
from ldrlab.study.study import Design
from ldrlab.tuning.tuned import combinations

COLUMNS = [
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
CAPTION = "The share of training samples in which cross-validation picks each value."


def _shares(method: Plugin, picks: Array) -> Iterator[tuple[str, str, float, float]]:
    """Each parameter and value, whatever was picked for the other parameters."""
    candidates = combinations(dict(method.parameters))
    for name in candidates[0]:
        spelt = np.array([json.dumps(candidate[name]).strip('"') for candidate in candidates])
        for value in dict.fromkeys(spelt.tolist()):
            yield name, value, *mean_and_se(spelt[picks] == value)


def write(
    cells: list[str],
    tuning: str,
    tuning_table: list[str],
    cell_keys: tuple[CellKey, ...],
    methods: tuple[Plugin, ...],
    design: Design,
) -> None:
    plugins, rows, texts = {method.name: method for method in methods}, [], {}
    for cell, file in zip(cell_keys, cells, strict=True):
        words = Entry.of(cell).contender.words(design)
        archive = Archive(file)
        picks = archive["pick"][~np.isnan(archive["error"])]
        for name, value, share, se in _shares(plugins[cell.method], picks):
            rows.append([*cell[:4], name, value, share, se, cell.classifier])
            texts[(*words, f"{name} = {value}"), cell.population, str(cell.n)] = f"{share:.1%}"
    write_table(tuning, COLUMNS, rows, design.names)
    caption = f"{CAPTION} {what_was_run(Archive(cells[0]).settings, design)}"
    order = dict.fromkeys(key[0] for key in texts)
    write_by_setting(tuning_table, caption, [*headings(design), "Value"], order, texts, design)
