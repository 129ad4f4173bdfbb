"""Make a population file of a data set, and say what is in it and how to run it."""

import re
import shutil
import textwrap
import unicodedata
from dataclasses import replace
from pathlib import Path

import yaml

from ldrlab.study.paths import population_file, snapshot_file
from ldrlab.study.settings.names import NAME, NAME_RULE
from ldrlab.study.survey import Survey, survey
from ldrlab.study.uci import UnreachableError, download, read_roles, save_snapshot
from ldrlab.study.yamlfile import FORMAT
from ldrlab.tables.labelled import RowError
from ldrlab.tables.reading import TableOptions, naming, table_name
from ldrlab.utils.errors import InputError, listed
from ldrlab.utils.storage import checksum, replacing, write_text

HEADER = """\
# The first class is SY's reference. `priors: [...]` may follow the classes; they are equal without.
# evaluation: rows trains and tests on the real rows; normal, on normal samples with their moments.
"""
MOST_LISTED = 60  # features, in the account


def _name(file: Path | None, uci: int | None, name: str | None) -> str:
    if name is None:
        stem = table_name(file) if file else f"uci{uci}"
        plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
        name = re.sub(r"[^\w-]+", "_", plain).strip("_-")[:60] or "data"
    if not re.fullmatch(NAME, name):
        raise InputError(f"--name {name!r}: {NAME_RULE}")
    if population_file(name).exists():
        raise InputError(f"{population_file(name)} exists; choose another name with --name")
    return name


def _survey_uci(uci: int, options: TableOptions) -> Survey:
    """Survey the snapshot of a UCI data set, downloading and keeping one if there is none."""
    source, snapshot = Path(f"UCI data set {uci}"), snapshot_file(uci)
    if (roles := read_roles(snapshot)) is None:
        try:
            table, roles = download(uci)
        except UnreachableError as error:
            if not snapshot.exists():
                raise
            if not (options.label and options.features):
                raise InputError(
                    f"{error}, and its snapshot does not say which columns are features; "
                    "give both --label and --features"
                ) from error
            roles = {}
        else:
            snapshot = snapshot if snapshot.exists() else Path(f"data/uci/{uci}.csv")
            save_snapshot(snapshot, table, roles)
    targets = [name for name, role in roles.items() if role == "Target"]
    if not options.label and len(targets) != 1:
        raise InputError(f"{source} has the targets {targets}; name the label with --label")
    label = options.label or targets[0]
    others = [name for name, role in roles.items() if role != "Feature"]
    others = [name for name in others if name != label and name not in options.features]
    try:
        with naming(source):
            return survey(
                snapshot, replace(options, label=label, exclude=(*options.exclude, *others))
            )
    except RowError as error:
        # Editing the snapshot would fail the fetch's check against UCI.
        raise InputError(f"{error}. To mend rows, copy {snapshot} and add the copy") from error


def _command(name: str, found: Survey) -> str:
    """Return a command with sample sizes below the smallest class, and if possible above p."""
    p, smallest = found.keep or found.columns, min(found.counts.values())
    sizes = [n for n in (25, 50) if p < n <= 0.8 * smallest]
    least = p + 1 if smallest > p + 1 else 2
    sizes = sizes or [min(max(least, 2 * smallest // 3), 2 * p + 10, smallest - 1)]
    settings = f"'populations=[{name}]' 'sample_sizes=[{','.join(map(str, sizes))}]'"
    if sizes[0] <= p or found.categories:  # an indicator is often constant in a small sample
        settings += " 'methods=[sy_shrunk,pca]' 'classifiers=[quadratic,shrunk_linear]'"
    rows = sum(found.counts.values())
    if rows > 5_000 or p > 50 or found.keep or found.has_gaps:  # a replicate is then slow
        settings += f" replicates={1000 if rows < 100_000 else 100}"
    return f"snakemake --cores 8 --config {settings}"


def _account(path: Path, found: Survey, copies: list[str]) -> str:
    classes = ", ".join(f"{name!r} {rows:,}" for name, rows in found.counts.items())
    features = listed([feature.name for feature in found.features], MOST_LISTED)
    lines = [
        *found.notes,
        f"Rows per class: {classes}",
        f"Features ({len(found.features):,}): {features}",
        *(f"Left out: {what}" for what in found.left_out or ["nothing"]),
    ]
    setup = [] if Path("Snakefile").exists() else ["    ldrlab init ."]
    return "\n".join(
        [
            *(textwrap.fill(line, 100, subsequent_indent="    ") for line in lines),
            *copies,
            f"Wrote {path}. To run it, set these in config.yaml, or give them like this:",
            *setup,
            f"    {_command(path.stem, found)}",
        ]
    )


def _within_study(file: Path, population: str, copies: list[str]) -> str:
    """Return its path from the study's folder.

    One from outside is copied in, so the folder can move.
    """
    if file.resolve().is_relative_to(study := Path.cwd().resolve()):
        return str(file.resolve().relative_to(study))
    copy = Path("data/files", population, file.name)
    if copy.exists() and checksum(copy) != checksum(file):
        raise InputError(f"{copy} exists, and is not {file}; rename one, or give another --name")
    with replacing(copy) as scratch:
        shutil.copyfile(file, scratch)
    copies.append(f"Copied {file} to {copy}. The study reads the copy from now on.")
    return str(copy)


def add(file: Path | None, uci: int | None, name: str | None, options: TableOptions) -> str:
    """Write the population file of a data file or a UCI data set, and return an account of it."""
    path, copies = Path(f"data/populations/{_name(file, uci, name)}.yaml"), list[str]()
    dataset: dict[str, object]
    if file is None:
        dataset, surveyed = {"uci": uci}, _survey_uci(uci or 0, options)
    elif not options.label:
        raise InputError(f"{file}: name the column of classes with --label")
    else:
        with naming(file):
            surveyed = survey(file, options)
        dataset = {"file": _within_study(file, path.stem, copies)}
    needs = {"categories": surveyed.categories, "fill": surveyed.has_gaps, "keep": surveyed.keep}
    dataset |= {"label": surveyed.label, "classes": list(surveyed.counts)}
    reading = vars(options.reading) | {"missing": surveyed.missing}
    dataset |= {key: value for key, value in (needs | reading).items() if value}
    if options.reading.labels:
        dataset["labels"] = _within_study(Path(options.reading.labels), path.stem, copies)
    dataset["features"] = [feature.name for feature in surveyed.features]  # last, as it may be long
    content = {"format": FORMAT, "dataset": dataset, "evaluation": "rows"}
    text = yaml.safe_dump(content, default_flow_style=None, sort_keys=False, allow_unicode=True)
    write_text(path, HEADER + text)
    return _account(path, surveyed, copies)
