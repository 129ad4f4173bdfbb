"""Gather everything into one page, and end the run with a few lines."""


rule write_report:
    """The report, the summary and the provenance."""
    input:
        TABLES,
        CHECKS,
        FIGURES,
        plan.files("population"),
        plan.fetch_records,
        plan.stamps("write_report"),
    output:
        reported(outputs.REPORT, "report", "Report"),
        outputs.SUMMARY,
        outputs.PROVENANCE,
    log:
        "results/logs/write_report.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("write_report"),
    params:
        recipe=plan.recipe("write_report"),
    shell:
        JOB


onstart:
    plan.start(wanted=[*TABLES, *CHECKS, *FIGURES])


onsuccess:
    logger.info(plan.closing_lines(), extra={"closing": True})
