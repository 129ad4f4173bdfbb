# `ldrlab compare` runs this in DIR/.ldrlab, once it has put the cleaned table there.

from ldrlab.io.archive import Archive
from ldrlab.layout import BUNDLE
from ldrlab.study import comparison as paths
from ldrlab.workflow.resources import comparing
from ldrlab.workflow.runner import Runner

runner = Runner(rules, workflow.is_main_process)
call, if_stale = runner.call, runner.if_stale

TABLE = ancient(paths.TABLE)
NEEDS = comparing(*Archive(paths.TABLE)["values"].shape)
MODELS = (paths.SAVED, *paths.RIVALS)


localrules:
    folds,


rule all:
    input:
        paths.CLOSING,
        paths.PUBLISHED.values(),


rule folds:
    """Deal the rows into the folds that all models share."""
    input:
        if_stale("folds"),
        table=TABLE,
    output:
        folds=paths.FOLDS,
    log:
        "results/logs/folds.log",
    run:
        call("compare_scores.write_folds", input, output, params, log)


rule scores:
    """One model's prediction for each row, while that row is held out."""
    input:
        if_stale("scores"),
        table=TABLE,
        folds=paths.FOLDS,
    output:
        scores=paths.SCORES,
    log:
        "results/logs/scores/{model}.log",
    priority: 1
    resources:
        **NEEDS,
    params:
        model=lambda wildcards: paths.model(wildcards.model),
    run:
        call("compare_scores.write_scores", input, output, params, log)


rule learning:
    """The blend's predictions from a share of each fold's training rows."""
    input:
        if_stale("learning"),
        table=TABLE,
        folds=paths.FOLDS,
    output:
        scores=paths.LEARNING,
    log:
        "results/logs/learning/{share}.log",
    resources:
        **NEEDS,
    params:
        share=lambda wildcards: int(wildcards.share) / 100,
    run:
        call("compare_scores.write_learning", input, output, params, log)


rule model:
    """Fit the blend to all rows, and write those rows as the models see them."""
    input:
        if_stale("model"),
        table=TABLE,
    output:
        model=paths.PUBLISHED["model.npz"],
        fit="results/fit.npz",
        cleaned=paths.PUBLISHED["rows.csv"],
    log:
        "results/logs/model.log",
    resources:
        **NEEDS,
    run:
        call("compare_model.write", input, output, params, log)


rule write_report:
    """The comparison, the summary, the page and the closing lines."""
    input:
        if_stale("write_report"),
        table=TABLE,
        about=ancient(paths.ABOUT),
        folds=paths.FOLDS,
        scores=expand(paths.SCORES, model=MODELS),
        learning=expand(paths.LEARNING, share=paths.SHARES),
        fit=rules.model.output.fit,
        templates=[ancient(str(f)) for f in sorted((BUNDLE / "workflow/report").iterdir())],
    output:
        comparison=paths.PUBLISHED["comparison.csv"],
        summary=paths.PUBLISHED["summary.json"],
        page=paths.PUBLISHED["report.html"],
        closing=paths.CLOSING,
    log:
        "results/logs/write_report.log",
    resources:
        **NEEDS,
    run:
        call("compare_report.write", input, output, params, log)
