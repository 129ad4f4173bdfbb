# Gather everything into one page, and end the run with a few lines.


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
    if not workflow.non_local_exec:
        # The limiter spares a cluster's queue, and no option turns it off. Here it would only
        # wake the scheduler once a second for every job that has ended.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    logger.info(plan.closing_lines(), extra={"closing": True})
