# Make each population: from its parameters, or from a data set.


# A cluster's nodes may have no network.
localrules:
    fetch,


rule fetch:
    """Download a UCI data set and check it against its snapshot."""
    input:
        plan.stamps("fetch"),
    output:
        FETCHED_ROWS,
        FETCHED_RECORD,
    log:
        "results/logs/fetch/{uci}.log",
    priority: 2  # rows that differ should stop the run at its start
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("fetch"),
    params:
        recipe=plan.recipe("fetch"),
    shell:
        JOB


rule estimate:
    """Estimate a population from the rows of a data set."""
    input:
        plan.fetched_rows,
        plan.stamps("estimate"),
    output:
        STAGE_FILES["population"],
    log:
        "results/logs/populations/{population}.log",
    wildcard_constraints:
        population=plan.names(from_data=True),
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("estimate"),
    params:
        recipe=plan.recipe("estimate"),
    shell:
        JOB


rule generate:
    """Build a population from the parameters in its file."""
    input:
        plan.stamps("generate"),
    output:
        STAGE_FILES["population"],
    log:
        "results/logs/populations/{population}.log",
    wildcard_constraints:
        population=plan.names(from_data=False),
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("generate"),
    params:
        recipe=plan.recipe("generate"),
    shell:
        JOB
