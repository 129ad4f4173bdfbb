"""Write report.html, summary.txt and provenance.json."""

import json
from pathlib import Path

from ldrlab.maths import with_dollars
from ldrlab.storage.atomic import write_text
from ldrlab.storage.csv_file import read_csv
from ldrlab.study.paths import Results
from ldrlab.study.populations import load_population
from ldrlab.study.report import provenance as origins
from ldrlab.study.report import scorecard
from ldrlab.study.report.cautions import cautions
from ldrlab.study.report.page import render
from ldrlab.study.report.summary import (
    best_lines,
    rank_lines,
    standings,
    target_lines,
    unbeaten_lines,
)
from ldrlab.study.results.headline import headline_rows, headline_standings
from ldrlab.study.study import Study


def write(
    tables: list[str],
    figures: list[str],
    populations: list[str],
    cells: list[str],
    fetches: list[str],
    templates: list[str],
    page: str,
    summary: str,
    provenance: str,
    study: Study,
    captions: tuple[tuple[str, str], ...],
) -> None:
    rows = {Path(file).stem: read_csv(file) for file in tables if file.endswith(".csv")}
    fetched = [json.loads(Path(record).read_bytes())["message"] for record in fetches]
    record, folder = origins.provenance(study, cells, populations, fetched), Path(page).parent
    warnings = [*origins.outdated_lines(study, record), *cautions(rows, study)]
    headline = headline_rows(rows["epmc"], rows.get("choice_of_r", []), study.design)
    best = headline_standings(headline, rows["paired"]) if study.choices else rows["best"]
    unbeaten = unbeaten_lines(best, study.design)
    text = render(
        {Path(file).name: Path(file).read_text(encoding="utf-8") for file in templates},
        [Path(file) for file in figures if file.endswith(".png")],
        dict(captions),
        study.names,
        study=study,
        tables=rows,
        populations={
            loaded_population.name: loaded_population
            for loaded_population in map(load_population, populations)
        },
        ranks=rank_lines(headline, study.design),
        results=Results(str(folder)),
        paper=scorecard.scorecard(rows, study.names, study.population_names),
        scorecard=scorecard,
        standings=standings(best),
        cautions=[*unbeaten, *warnings],
        targets=target_lines(rows, study.design),
        provenance=record,
    )
    write_text(page, with_dollars(text))
    write_text(provenance, json.dumps(record, indent=1) + "\n")
    where = f"Open {page}. Its tables and figures are in {folder}/tables and {folder}/figures."
    lines = [
        *fetched,
        *best_lines(best, study.design),
        *unbeaten,
        *target_lines(rows, study.design),
        *scorecard.paper_lines(rows, study.names),
        *warnings,
        where,
    ]
    write_text(summary, with_dollars("\n".join(lines)) + "\n")
