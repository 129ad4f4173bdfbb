"""Set error rates that others have published beside ours. They are for comparison only."""

from collections.abc import Iterator
from pathlib import Path

from ldrlab.reporting.csv_file import Row, grouped, read_csv
from ldrlab.reporting.typeset import write_typeset
from ldrlab.study.keys import FULL
from ldrlab.study.results.agreement import MOST_Z, NOT_COMPARABLE, NOTABLE, Agreement
from ldrlab.study.results.headline import CELL
from ldrlab.study.results.table_layout import TableRow, write_table
from ldrlab.study.settings.stated_rates import COLUMNS, read_stated_rates
from ldrlab.study.study import Study

CAPTION = (
    f"Published error rates and ours, with standard errors. Two differ if z is beyond ±{MOST_Z}. "
    f"They agree only if a difference of {NOTABLE} would have shown."
)


def _cell(row: Row) -> tuple[str, ...]:
    """Return the key of a row's cell. The full dimension has one r, which need not be given."""
    return tuple("" if name == "r" and row["method"] == FULL else row[name] for name in CELL)


def _judged(stated: list[Row], results: list[Row]) -> Iterator[list[object]]:
    by_cell = {_cell(row): row for row in results}
    for theirs in stated:
        given = [theirs[name] for name in COLUMNS]
        if ours := by_cell.get(_cell(theirs)):
            agreement = Agreement.of(ours, theirs, int(ours["replicates"]))
            yield [*given, ours["epmc"], ours["se"], agreement.z, agreement.verdict]
        else:
            yield [*given, None, None, None, NOT_COMPARABLE]


def _typeset_row(row: Row, study: Study) -> list[str]:
    def rate(value: str, se: str) -> str:
        return f"{float(value):.3f} ({float(se):.4f})" if value else "not run"

    names = study.names.population(row["population"]), row["n"], TableRow.of(row).text(study)
    z = f"{float(row['z']):.1f}" if row["z"] else "none"
    return [
        *names,
        rate(row["epmc"], row["se"]),
        rate(row["ours"], row["ours_se"]),
        z,
        row["verdict"],
    ]


def write_published(
    stated: str,
    epmc: str,
    choice_of_r: list[str],
    published: str,
    published_table: list[str],
    study: Study,
) -> None:
    """Write each stated row with our error rate, its z-score and a verdict."""
    picks = [row | {"r": row["criterion"]} for file in choice_of_r for row in read_csv(file)]
    rows = _judged(read_stated_rates(Path(stated), study), [*read_csv(epmc), *picks])
    write_table(published, [*COLUMNS, "ours", "ours_se", "z", "verdict"], rows, study.names)
    judged, header = (
        read_csv(published),
        ["Population", "n", "Rule", "Published", "Ours", "z", "Verdict"],
    )
    caption = f"{CAPTION} They are from {'; '.join(grouped(judged, 'source'))}."
    write_typeset(published_table, caption, header, [_typeset_row(x, study) for x in judged], 3)
