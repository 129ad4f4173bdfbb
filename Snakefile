# Compare linear dimension reductions for quadratic classification; see README.md.

from ldrlab.layout import FETCHED_RECORD, FETCHED_ROWS, STAGE_FILES
from ldrlab.plan import outputs
from ldrlab.plan.workflow import JOB, load_plan

# Checks config.yaml, --configfile, --config and every file that they name, before any job runs.
plan = load_plan(workflow.config_settings.configfiles, workflow.config_settings.config)


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/populations.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        outputs.REPORT,


rule populations:
    input:
        plan.files("population"),
        plan.fetch_records,


rule cells:
    input:
        plan.files("cell"),
        plan.fetch_records,


rule tables:
    input:
        TABLES,
        plan.fetch_records,


rule checks:
    input:
        CHECKS,
        plan.fetch_records,


rule figures:
    input:
        FIGURES,
        plan.fetch_records,
