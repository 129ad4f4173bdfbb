# `ldrlab compare --profile` runs this in a new folder, once it has put its tasks there.


rule all:
    input:
        expand("results/{part}.pickle", part=range(config["submissions"])),


rule folds:
    """Fit the models in a share of the folds, and keep their scores for the held-out rows."""
    input:
        "tasks.pickle",
    output:
        "results/{part}.pickle",
    log:
        "logs/{part}.log",
    resources:
        mem_mb=config["mem_mb"],
        runtime=config["runtime"],
    params:
        python=sys.executable,
        parts=config["submissions"],
    shell:
        "{params.python:q} -P -m ldrlab.analysis.evaluation.cluster run {wildcards.part} {params.parts} > {log} 2>&1"
