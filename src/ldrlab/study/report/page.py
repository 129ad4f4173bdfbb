"""Write report.html, summary.txt and provenance.json."""

import json
from pathlib import Path

from ldrlab.reporting.csv_file import grouped, read_csv, select
from ldrlab.reporting.html import data_uri, environment
from ldrlab.reporting.maths import with_dollars
from ldrlab.study import paths
from ldrlab.study.labels import Names
from ldrlab.study.paths import ResultPaths
from ldrlab.study.populations import load_population
from ldrlab.study.report.cautions import cautions
from ldrlab.study.report.provenance import outdated_lines, provenance_record
from ldrlab.study.report.scorecard import (
    NO_ERROR_RATE,
    paper_lines,
    scorecard,
    simulation_line,
    theorem_line,
    values_line,
)
from ldrlab.study.report.summary import best_lines, rank_lines, target_lines, unbeaten_lines
from ldrlab.study.results.agreement import published_lines
from ldrlab.study.results.claims import SAME
from ldrlab.study.results.headline import Pairs, headline_rows, podiums
from ldrlab.study.study import Study
from ldrlab.utils.storage import write_text

MOST_BYTES = 9_500_000


def _number(text: str, places: int = 3) -> str:
    """Format a table's value for a reader. Tiny and huge ones get an exponent."""
    if not text:
        return ""
    value = float(text)
    return f"{value:.2e}" if abs(value) >= 1e6 else f"{round(value, places) + 0:.{places}f}"


def _images(files: list[Path], budget: int) -> dict[str, str]:
    """Return all figures at full size; failing that, as many as fit at half size."""
    images: dict[str, str] = {}
    for small in (False, True):
        images, left = {}, budget
        for file in files:
            uri = data_uri(file.read_bytes(), small)
            if (left := left - len(uri)) < 0:
                break
            images[file.stem] = uri
        else:
            break
    return images


def render(
    templates: dict[str, str],
    figures: list[Path],
    captions: dict[str, str],
    names: Names,
    **context: object,
) -> str:
    """Fill the page.

    The most important figures come first. `captions` names each one's file in `templates`.
    """
    filters = {"number": _number, "where": select, "grouped": grouped}
    filters |= {
        "method": names.method,
        "population": names.population,
        "classifier": names.classifier,
    }
    template = environment(templates, filters).get_template("report.html.j2")
    context |= {
        "captions": {name: templates[f"{file}.rst"].strip() for name, file in captions.items()},
        "paths": paths,
        "names": names,
        "same_error": SAME,
    }
    for detail in (True, False):  # a study of thousands of cells leaves its tables to the CSV files
        size = len(template.render(context, images={}, detail=detail).encode())
        if size < MOST_BYTES / 2:
            break
    images = _images(figures, MOST_BYTES - size - 1000 * len(figures))
    return template.render(context, images=images, detail=detail)


def write_report(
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
    record, folder = provenance_record(study, cells, populations, fetched), Path(page).parent
    warnings = [*outdated_lines(study, record), *cautions(rows, study)]
    headline = headline_rows(rows["epmc"], rows.get("choice_of_r", []), study)
    by_population = podiums(headline, Pairs(rows["paired"]))
    unbeaten, published = (
        unbeaten_lines(by_population, study),
        published_lines(rows.get("published", [])),
    )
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
        ranks=rank_lines(headline, study),
        results=ResultPaths(str(folder)),
        paper=scorecard(rows, study.names, study.population_names),
        no_error_rate=NO_ERROR_RATE,
        values_line=values_line,
        theorem_line=theorem_line,
        simulation_line=simulation_line,
        standings=by_population,
        cautions=[*unbeaten, *warnings],
        targets=target_lines(rows, study),
        published=published,
        provenance=record,
    )
    write_text(page, with_dollars(text))
    write_text(provenance, json.dumps(record, indent=1) + "\n")
    where = f"Open {page}. Its tables and figures are in {folder}/tables and {folder}/figures."
    lines = [
        *fetched,
        *best_lines(by_population, study),
        *unbeaten,
        *target_lines(rows, study),
        *published,
        *paper_lines(rows, study.names) * (study.is_only_the_papers and not published),
        *warnings,
        where,
    ]
    write_text(summary, with_dollars("\n".join(lines)) + "\n")
