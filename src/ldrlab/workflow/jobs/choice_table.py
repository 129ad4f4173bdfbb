"""Write choice_of_r.csv, and its shares in typeset form."""

from collections.abc import Mapping

import numpy as np

from ldrlab.storage.archive import Archive
from ldrlab.study.keys import ChoiceKey
from ldrlab.study.results.error_rates import mean_and_se
from ldrlab.study.results.error_table import (
    Contender,
    headings,
    in_order,
    what_was_run,
    write_by_setting,
)
from ldrlab.study.results.table_file import write_table
from ldrlab.study.study import Design

COLUMNS = [
    *("population", "n", "method", "criterion", "r", "share", "share_se", "error_given_r"),
    *("epmc", "se", "replicates", "classifier", "failed"),
]
CAPTION = "The share of training samples in which each criterion picks each r."


def _write_typeset(
    files: list[str], shares: Mapping[tuple[ChoiceKey, int], float], caption: str, design: Design
) -> None:
    contenders = {key: Contender(key.method, key.criterion, key.classifier) for key, _ in shares}
    picks = {
        contender: sorted({r for k, r in shares if contenders[k] == contender})
        for contender in {*contenders.values()}
    }
    texts = {
        (
            (*contender.words(design), str(r)),
            key.population,
            str(key.n),
        ): f"{shares.get((key, r), 0):.1%}"
        for key, contender in contenders.items()
        for r in picks[contender]
    }
    rows = (
        (*contender.words(design), str(r))
        for contender in in_order(contenders.values(), design)
        for r in picks[contender]
    )
    header = ["Method", "Criterion", *headings(design)[2:], "r"]
    write_by_setting(files, caption, header, rows, texts, design)


def write(
    choices: list[str],
    choice_of_r: str,
    choice_table: list[str],
    choice_keys: tuple[ChoiceKey, ...],
    choice_groups: tuple[tuple[ChoiceKey, ...], ...],
    design: Design,
) -> None:
    """Each group of keys shares a file of `choices`."""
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
    write_table(choice_of_r, COLUMNS, rows, design.names, late=1)
    caption = f"{CAPTION} {what_was_run(Archive(choices[0]).settings, design)}"
    _write_typeset(choice_table, shares, caption, design)
