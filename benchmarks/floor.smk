# The study's DAG with jobs that do nothing: what Snakemake itself costs.

import json

JOBS = json.loads(Path("jobs.json").read_text())  # written by speed.py from a real run
INPUTS = {file: job["input"] for job in JOBS for file in job["output"]}


rule all:
    input:
        "results/report.html",


for pattern in (
    "populations/{a}",
    "draws/{a}/{b}",
    "directions/{a}/{b}/{c}",
    "cells/{a}/{b}/{c}/{d}",
):

    rule:
        input:
            lambda wildcards, pattern=pattern: INPUTS[f"results/{pattern}.npz".format(**wildcards)],
        output:
            f"results/{pattern}.npz",
        shell:
            "touch {output}"


for job in JOBS:
    if not job["output"][0].endswith(".npz"):

        rule:
            input:
                job["input"],
            output:
                job["output"],
            shell:
                "touch {output}"
