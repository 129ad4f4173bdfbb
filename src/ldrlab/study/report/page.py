"""Write report.html, summary.txt and provenance.json."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ldrlab.reporting.csv_file import grouped, read_csv, select
from ldrlab.reporting.html import data_uri, environment
from ldrlab.reporting.maths import with_dollars
from ldrlab.study import paths
from ldrlab.study.keys import Plugin
from ldrlab.study.paths import ResultPaths
from ldrlab.study.populations import load_population
from ldrlab.study.report.summary import (
    NO_ERROR_RATE,
    best_lines,
    cautions,
    paper_lines,
    rank_lines,
    scorecard,
    simulation_line,
    target_lines,
    theorem_line,
    unbeaten_lines,
    values_line,
)
from ldrlab.study.results.agreement import published_lines
from ldrlab.study.results.error_rates import Pairs, headline_rows, podiums
from ldrlab.study.results.paper import SAME
from ldrlab.study.study import Names, PopulationFacts, Study
from ldrlab.utils.storage import FORMAT, Archive, write_text

# What made a study's results. It is read from the cells, which `--touch` can leave behind.

PACKAGES = ("snakemake", "scipy", "pandas", "matplotlib", "ucimlrepo")
OF_CELLS = ("seed", "replicates", "precision")
OF_CONFIG = ("sample_sizes", "dimensions", "choose_r", "target_error", "offline", "reference")


def _agreed(values: Iterable[Any]) -> Any:
    """Return the one value that all have, or else a list of the different ones."""
    distinct = list({repr(value): value for value in values}.values())
    return distinct[0] if len(distinct) == 1 else distinct


def _population_record(facts: PopulationFacts, stored: dict[str, Any]) -> dict[str, object]:
    record = asdict(facts)
    record.update(recipe=facts.recipe._asdict(), evaluation=facts.evaluation)
    if "sources" in stored:
        record["digest"], record["data_sha256"] = stored["sources"][:2]
    else:
        record["digest"] = stored.get("digest")
    if facts.point:  # with the factor that figures put on the axis
        number, value = facts.point.factors[0]
        record["point"] |= {"number": number, "value": value, "digest": record["digest"]}
    return record


def _as_listed(plugin: Plugin) -> str:
    return plugin.entry + plugin.name.removeprefix(Path(plugin.entry).stem)


def provenance_record(
    study: Study, cell_files: list[str], population_files: list[str], fetches: list[str]
) -> dict[str, Any]:
    cells = [(archive.settings, archive.versions) for archive in map(Archive, cell_files)]
    methods = []
    for method in study.methods:
        made = [settings for settings, _ in cells if settings["method"] == method.name]
        digests = [settings["method_digest"] for settings in made]
        parameters = [settings.get("method_parameters") for settings in made]
        methods.append(
            {
                "method": method.name,
                "method_entry": method.entry,
                "method_digest": _agreed(digests or [method.digest]),
                "parameters": _agreed(parameters or [dict(method.parameters)]),
            }
        )
    # A method that sets `standardize` itself has it in its name.
    of_plain_methods = [
        bool((settings.get("method_parameters") or {}).get("standardize"))
        for settings, _ in cells
        if settings.get("method_digest") and "+standardize=" not in settings["method"]
    ]
    config = {
        "populations": study.population_names,
        "methods": [*map(_as_listed, study.methods)],
        "classifiers": study.classifier_names,
        "baselines": [*map(_as_listed, study.baselines)],
        **{key: _agreed(settings.get(key) for settings, _ in cells) for key in OF_CELLS},
        "replicates": _agreed(
            x["replicates"] for x, _ in cells if x["classifier"] not in study.capped
        )
        or study.replicates,
        "standardize": _agreed(of_plain_methods or [study.standardize]),
        **{key: getattr(study, key) for key in OF_CONFIG},
        "teaching": study.teaching and asdict(study.teaching),
    }
    versions = {name: _agreed(versions[name] for _, versions in cells) for name in cells[0][1]}
    stored = (Archive(file).settings for file in population_files)
    return {
        "format": FORMAT,
        "config": config,
        "versions": versions | {name: version(name) for name in PACKAGES},
        "fetches": fetches,
        "populations": [*map(_population_record, study.populations, stored)],
        "methods": methods,
    }


def outdated_lines(study: Study, record: dict[str, Any]) -> list[str]:
    return [
        f"The cells were made with {key} = {made}, and the config says {getattr(study, key)}; "
        "`--touch` kept them. To make them again, run `snakemake --forcerun draws`."
        for key in (*OF_CELLS, "standardize")
        if (made := record["config"][key]) != getattr(study, key)
    ]


# Fill the template of report.html, and keep the page small enough to mail.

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
