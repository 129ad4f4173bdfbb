"""What made a study's results. It is read from the cells, which `--touch` can leave behind."""

from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ldrlab.study.keys import Plugin
from ldrlab.study.study import PopulationFacts, Study
from ldrlab.utils.storage import FORMAT, Archive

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
