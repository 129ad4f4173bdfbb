# Compare linear dimension reductions for quadratic classification; see README.md.


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/populations.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/comparisons.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        results.report,
        TIMINGS,


rule populations:
    input:
        POPULATIONS,
        FETCHES,


rule cells:
    input:
        CELLS,
        FETCHES,


rule tables:
    input:
        TABLES,
        ON_REQUEST["tables"],
        TIMINGS,
        FETCHES,


rule checks:
    input:
        CHECKS,
        ON_REQUEST["checks"],
        FETCHES,


rule figures:
    input:
        FIGURES,
        ON_REQUEST["figures"],
        FETCHES,
