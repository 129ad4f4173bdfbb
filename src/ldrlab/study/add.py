"""Make a population file of a data set, and say what is in it and how to run it."""

import re
import shutil
import textwrap
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from ldrlab.core.parameters import check_class_sizes, split_moments
from ldrlab.study.paths import population_file, snapshot_file
from ldrlab.study.settings.names import NAME, NAME_RULE
from ldrlab.study.settings.yamlfile import FORMAT
from ldrlab.study.uci import UnreachableError, download, read_roles, save_snapshot
from ldrlab.tables.columns import Column, censored_notes, check_numbers, stack
from ldrlab.tables.features import (
    Feature,
    MixedColumnError,
    code_notes,
)
from ldrlab.tables.labelled import RowError, Table, open_labelled, read_table
from ldrlab.tables.preprocessing import with_medians
from ldrlab.tables.reading import TableOptions, naming, table_name
from ldrlab.tables.schema import FEATURE, LABEL, SubjectRule, decide_schema, may_identify
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed
from ldrlab.utils.storage import checksum, replacing, write_text

# Look through a table for `add`: which columns are features, and what they need.

KEPT = 50  # features of a wide table, in each training sample


@dataclass(frozen=True)
class Survey:
    label: str
    counts: dict[str, int]  # rows per class
    features: list[Feature]
    has_gaps: bool
    left_out: list[str]  # what, and why
    notes: list[str]
    missing: tuple[str, ...]  # the codes for a missing value

    @property
    def categories(self) -> dict[str, list[str]]:
        return {feature.name: list(feature.levels) for feature in self.features if feature.levels}

    @property
    def columns(self) -> int:
        """Count the columns, with categories coded."""
        return sum(max(1, len(feature.levels) - 1) for feature in self.features)

    @property
    def keep(self) -> int | None:
        return KEPT if self.columns > limits.DATASET_FEATURES else None


def _read(file: Path, options: TableOptions) -> Table:
    """Read the table.

    Text takes far more memory than numbers, so only the columns that need it keep theirs.
    """

    def read(with_text: Collection[str]) -> Table:
        raw = open_labelled(file, options.label, options.reading, limits.DATA)
        return read_table(raw, options.label, list(options.classes) or None, {}, with_text)

    table = read(())
    wordy = {name for name, x in table.columns.items() if x.stray or x.is_category}
    wordy |= {name for name, column in table.columns.items() if not column.measured_rows}
    wordy |= set(filter(may_identify, table.columns))
    return read(wordy) if wordy else table


def _redundant(columns: list[Column], table: Table) -> dict[str, str]:
    """Return the measurements that would make a class's covariance singular in every sample."""
    values, m = with_medians(stack(columns, len(table.labels))), len(table.classes)
    _, faults = split_moments(values, table.labels, table.classes, np.full(m, 1 / m))
    return {columns[j].name: fault for j, fault in faults.items()}


def _has_gaps(feature: Feature, column: Column) -> bool:
    return (
        None in feature.levels_in(column)
        if feature.levels
        else not np.isfinite(column.values).all()
    )


def _notes(survey: Survey, subjects: SubjectRule | None) -> list[str]:
    notes = []
    if survey.has_gaps:
        notes.append(
            "Missing values are imputed within each training sample, from its other values."
        )
    if survey.categories:
        notes.append(f"Coded the categories of {listed([*survey.categories])} as indicators.")
    if survey.keep:
        notes.append(
            f"A study takes up to {limits.DATASET_FEATURES} columns of a data set, so each "
            f"training sample keeps the {survey.keep} of these {survey.columns:,} that part its "
            "classes best. `keep` in the "
            "population file sets that number."
        )
    if subjects:
        notes.append(
            f"Warning: rows that {subjects.rows_that} may be of one subject. A study takes rows as "
            "independent, so its errors would be too low; `ldrlab compare` keeps them together."
        )
    return notes


def _missing_codes(features: list[Feature], table: Table) -> tuple[str, ...]:
    """Return those that the features have. A population file has one list for all its columns."""
    codes = sorted({code for feature in features for code in feature.missing_codes})
    for feature in features:
        values = table.columns[feature.name].values
        for code in (
            x for x in codes if x not in feature.missing_codes and (values == x).sum() > 1
        ):
            raise InputError(
                f"{code:.0f} seems to mean a missing value in one column, and to be measured in "
                f"{feature.name!r}. Empty the cells where it is a code, or give --missing NA"
            )
    return tuple(f"{code:.0f}" for code in codes)


def survey(file: Path, options: TableOptions) -> Survey:
    """Find the features by the schema, and leave out those that a study could not use."""
    table = _read(file, options)
    try:
        schema = decide_schema(table, options, pools_rare_levels=False)
    except MixedColumnError as error:
        raise RowError(str(error)) from None
    unasked, features = table.unasked(options.features, options.exclude), schema.features
    if codes := _missing_codes(features, table):
        found = survey(file, replace(options, reading=replace(options.reading, missing=codes)))
        found.notes.extend(code_notes(features))
        return found
    reasons = {
        spec.column: spec.reason
        for spec in schema.columns
        if spec.role not in (LABEL, FEATURE) and spec.column not in unasked
    }
    gappy = {
        feature.name for feature in features if _has_gaps(feature, table.columns[feature.name])
    }
    numeric = [table.columns[feature.name] for feature in features if not feature.levels]
    check_numbers(numeric, table.delimiter, options.reading.decimal)
    warnings = map(" ".join, filter(None, (column.rising_warning() for column in numeric)))
    notes = [*table.notes, *censored_notes(numeric), *(f"Warning: {text}" for text in warnings)]
    counts = np.bincount(table.labels)
    try:
        if 0 < len(numeric) <= limits.DATASET_FEATURES:
            reasons |= _redundant(numeric, table)
        else:
            check_class_sizes(counts, table.classes, 3, "training on some and testing on others")
    except InputError as error:
        raise InputError(f"{error}. Choose other --classes") from None
    left_out = [f"column {name!r} {why}" for name, why in reasons.items()]
    left_out += [f"{listed([*unasked], 30)} (not asked for)"] if unasked else []
    if not (features := [feature for feature in features if feature.name not in reasons]):
        raise InputError(f"has no usable feature: {'; '.join(left_out[:5]) or 'only the label'}")
    if len(left_out) > 12:
        left_out[10:] = [f"{counted(len(left_out) - 10, 'more column')}, for such reasons"]
    rows = dict(zip(table.classes, counts.tolist(), strict=True))
    result = Survey(
        options.label,
        rows,
        features,
        bool(gappy - reasons.keys()),
        left_out,
        notes,
        options.reading.missing,
    )
    notes += _notes(result, schema.subjects)
    return result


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
