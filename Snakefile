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
        results.summary,
        results.provenance,
        *CELLS,
        *CHOICES,
        *TABLES,
        *CHECKS,
        *FIGURES,
        *TIMINGS,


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
        CELLS,
        TABLES,
        EXTRAS["tables"],
        TIMINGS,
        FETCHES,


rule checks:
    input:
        CHECKS,
        EXTRAS["checks"],
        FETCHES,


rule figures:
    input:
        FIGURES,
        EXTRAS["figures"],
        FETCHES,
