"""What a reader of a study's results must be told: what is missing, and what may mislead."""

from collections.abc import Iterator

from ldrlab.reporting.csv_file import Row, column, grouped, select
from ldrlab.study.keys import FULL
from ldrlab.study.labels import Names
from ldrlab.study.study import Study
from ldrlab.utils.errors import counted


def _missing_results(epmc: list[Row], skipped: list[Row], names: Names) -> Iterator[str]:
    run = {(row["population"], row["n"]) for row in epmc}
    empty = [
        row for row in select(skipped, method=FULL) if (row["population"], row["n"]) not in run
    ]
    for name, rows in grouped(empty, "population").items():
        sizes = ", ".join(row["n"] for row in rows)
        yield f"{names.population(name)} has no result at n = {sizes}: {rows[0]['reason']}."
    unchosen = [row for row in skipped if not row["r"].isdecimal()]
    for (criterion, reason), rows in grouped(unchosen, "r", "reason").items():
        yield f"{criterion} chose no r in {counted(len(rows), 'case')} (see skipped.csv): {reason}."


def _singular_samples(epmc: list[Row]) -> Iterator[str]:
    if singular := [int(row["singular"]) for row in epmc if row["singular"] != "0"]:
        yield (
            f"{len(singular)} cells have numerically singular replicates, up to {max(singular):,} "
            "each. In those training samples a covariance had no inverse: a method gave a zero or "
            "dependent direction, which adds nothing to its rule, or a feature was constant within "
            "a class or a mix of others. They are kept, with a tiny ridge, and their rules may be "
            "poor. If the features are the cause, a shrunk classifier or a larger n avoids it."
        )


def _failures(failures: list[Row], names: Names) -> Iterator[str]:
    for (method, classifier), rows in grouped(failures, "method", "classifier").items():
        samples = len(grouped(rows, "population", "n", "replicate"))
        yield (
            f"{names.classifier(classifier) if method == FULL else names.method(method)} failed on "
            f"{counted(samples, 'training sample')}, first with: {rows[0]['message'][:200]}. Its "
            "results leave those out, which may flatter it. failures.csv lists them, and "
            "`ldrlab.training_sample` gives each one back."
        )


def _real_rows(study: Study) -> Iterator[str]:
    real = []
    for facts in study.populations:
        name = study.names.population(facts.population)
        real += [name] if facts.evaluation == "rows" or facts.file else []
        if facts.other_rows:
            yield f"{name} leaves out {facts.other_rows} rows of unlisted classes."
        if facts.duplicates:
            effect = "No rule is tested on a copy of a row that it was trained on"
            effect = effect if facts.evaluation == "rows" else "They count in its moments"
            yield f"{name} has exact duplicates: {facts.duplicates:,} of its rows. {effect}."
    if real:
        yield (
            f"For {', '.join(real)}, the standard error (se) is Monte Carlo error for these rows "
            "only. The error on new rows is far less certain, and another sample may have another "
            "winner. `ldrlab compare` gives an interval for new rows."
        )


def _wrong_models(normality: list[Row], names: Names) -> Iterator[str]:
    for row in select(normality, verdict="differs"):
        yield (
            f"Warning: the real rows of {names.population(row['population'])} disagree with "
            f"`evaluation: normal`. At n = {row['n']} the full dimension errs "
            f"{float(row['normal']):.2g} on normal classes and {float(row['rows']):.2g} on the "
            "rows. Use `evaluation: rows`, or `ldrlab compare`."
        )


def imprecise_lines(epmc: list[Row], precision: float | None) -> list[str]:
    if not precision or not (short := [se for se in column(epmc, "se") if se > precision]):
        return []
    return [
        f"{counted(len(short), 'cell')} reached `replicates` before the precision of "
        f"{precision:g}; the largest standard error is {max(short):.2g}."
    ]


def cautions(tables: dict[str, list[Row]], study: Study) -> list[str]:
    return [
        *_missing_results(tables["epmc"], tables["skipped"], study.names),
        *dict.fromkeys(_failures(tables["failures"], study.names)),
        *(
            f"No criterion in `choose_r` chose r for {study.names.method(method)}, so it is "
            "left out of the headline and the ranks. `cv` suits any method."
            for method in study.unchosen_methods
        ),
        *_singular_samples(tables["epmc"]),
        *_real_rows(study),
        *_wrong_models(tables.get("normality", []), study.names),
        *imprecise_lines(tables["epmc"], study.precision),
    ]
