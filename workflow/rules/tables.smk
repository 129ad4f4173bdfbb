# Gather the tables, and check them against the paper.


rule error_tables:
    """Error rates, their paired differences, and the best reductions."""
    input:
        plan.files("cell"),
        plan.stamps("error_tables"),
    output:
        tables("epmc", "paired", "best", "skipped"),
    log:
        "results/logs/error_tables.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("error_tables"),
    params:
        recipe=plan.recipe("error_tables"),
    shell:
        JOB


rule spectrum_tables:
    """Ranks and singular values: the paper's Tables 1-7."""
    input:
        plan.files("population"),
        plan.files("directions"),
        plan.stamps("spectrum_tables"),
    output:
        tables("singular_values", "ranks"),
        tables(*plan.typeset_tables, formats=outputs.TABLE_FORMATS, caption="typeset"),
    log:
        "results/logs/spectrum_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("spectrum_tables"),
    params:
        recipe=plan.recipe("spectrum_tables"),
    shell:
        JOB


rule separability_tables:
    """How far apart the classes are, before and after each reduction."""
    input:
        plan.files("population"),
        plan.stamps("separability_tables"),
    output:
        tables("separability", "feature_roc", "roc", "roc_curves", category="Separability"),
    log:
        "results/logs/separability_tables.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("separability_tables"),
    params:
        recipe=plan.recipe("separability_tables"),
    shell:
        JOB


rule theorem:
    """Does SY's projection keep the Bayes rule?"""
    input:
        plan.files("population"),
        plan.stamps("theorem"),
    output:
        tables("theorem", category="Checks"),
    log:
        "results/logs/theorem.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("theorem"),
    params:
        recipe=plan.recipe("theorem"),
    shell:
        JOB


TABLES = [
    *rules.error_tables.output,
    *rules.spectrum_tables.output,
    *rules.separability_tables.output,
]
CHECKS = [*rules.theorem.output]


if plan.has_paper:

    rule check:
        """Set the paper's numbers and claims beside ours."""
        input:
            plan.files("population"),
            plan.files("cell"),
            outputs.table("epmc"),
            outputs.table("singular_values"),
            outputs.table("ranks"),
            plan.stamps("check"),
        output:
            tables("fidelity", "claims", "reference", category="Checks"),
        log:
            "results/logs/check.log",
        conda:
            ENVIRONMENT
        resources:
            **plan.resources("check"),
        params:
            recipe=plan.recipe("check"),
        shell:
            JOB

    CHECKS += rules.check.output
