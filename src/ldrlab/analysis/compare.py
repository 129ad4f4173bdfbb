"""From a table to an honest error, the evidence for it, and a model."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from ldrlab.analysis.data.dataset import as_source, read_dataset, source_name
from ldrlab.analysis.evaluation.cluster import Cluster
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.evaluation.plan import make_plan, run_plan
from ldrlab.analysis.evaluation.summarise import summarise
from ldrlab.analysis.evaluation.workers import Workers
from ldrlab.analysis.models.contenders import contenders
from ldrlab.analysis.options import FilePath, Options, with_keywords_of
from ldrlab.analysis.report.folder import result_folder
from ldrlab.analysis.report.lines import opening
from ldrlab.analysis.results import Comparison, warn_of
from ldrlab.tables.formats import Source
from ldrlab.tables.reading import COMPARE, naming


def _writer() -> Callable[[Findings], dict[str, bytes]]:
    import matplotlib.backends.backend_pdf  # noqa: F401

    from ldrlab.analysis.report.page import result_files

    return result_files


def run_comparison(
    source: Source, options: Options, workers: Workers, say: Callable[[str], object] = str
) -> ComparisonFindings:
    """Read the table, plan the experiments, run them, summarise them, and write the files.

    What cannot be done is refused before any model is fitted. `say` gets the lines on what was
    read, before the long part starts.
    """
    models = contenders(options)
    with threadpool_limits(1):  # as in the workers, so that no result depends on the cores
        with naming(source_name(source)):
            data, columns = read_dataset(source, options)
            plan = make_plan(data, columns, models)
            del columns  # their text is large, and only the checks read it
        folder = result_folder(options.folder, COMPARE) if options.folder else None
        with folder.claimed() if folder else nullcontext():
            for line in opening(plan.data):
                say(line)
            run_tasks = workers.run
            if options.profile:
                scratch = folder.scratch if folder else Path()
                shape = data.cohort.values.shape
                run_tasks = Cluster(options.profile, options.cores, scratch, shape).run
            with workers, ThreadPoolExecutor(1) as beside:
                # Its imports are slow, and best done while the workers are busy.
                writer = beside.submit(_writer) if folder else None
                findings = summarise(plan, run_plan(plan, run_tasks))
            if folder and writer:
                folder.publish(writer.result()(findings))
    return findings


@with_keywords_of(COMPARE)
def compare(table: pd.DataFrame | FilePath, label: Any, **keywords: Any) -> Comparison:
    """Score classifiers on a labelled table, check whether the error can be believed, and fit one.

    `table` is a data frame or the path of a data file, and `label` is its column of classes. Each
    keyword is the flag of that name in `ldrlab compare`; see docs/compare.md. Nothing is written
    unless `out` or `name` is given, or the result's `write` is called.
    """
    options = Options.of(COMPARE, {"label": label, **keywords})
    findings = run_comparison(as_source(table), options, Workers(options.cores, options.models))
    warn_of(findings)
    return Comparison(findings)
